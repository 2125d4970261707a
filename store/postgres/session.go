package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	checkSessionEvery = 500 * time.Millisecond
	sessionTimeout    = 10 * time.Second
	// With these the server notices within half a minute that a host has vanished.
	sessionSettings = `SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4; SET tcp_user_timeout = 30000`
)

// session is the connection that holds this process's advisory locks, which the
// server frees when the process ends. If the connection breaks, they are taken again.
type session struct {
	config *pgx.ConnConfig
	ended  context.Context
	end    func()

	mu   sync.Mutex
	conn *pgx.Conn
	held map[int64]*heldLock
}

type heldLock struct{ onServer bool }

var errClosed = errors.New("it has been closed")

func newSession(config *pgx.ConnConfig) *session {
	s := &session{config: config, held: map[int64]*heldLock{}}
	s.ended, s.end = context.WithCancel(context.Background())
	return s
}

func lockKey(names ...string) int64 {
	return int64(binary.BigEndian.Uint64(digest("realm\x00" + strings.Join(names, "\x00"))))
}

// use calls work on a live connection with the locks in place. It has a context of its
// own, since pgx closes a connection whose query is cancelled, and the locks would go too.
func (s *session) use(work func(context.Context) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(s.ended, sessionTimeout)
	defer cancel()
	if err := s.connect(ctx); err != nil {
		return err
	}
	for key, lock := range s.held {
		if !lock.onServer { // the server may not yet have dropped the connection that had it
			if err := s.conn.QueryRow(ctx, tryLock, key).Scan(&lock.onServer); err != nil {
				return err
			}
		}
	}
	return work(ctx)
}

const tryLock = `SELECT pg_try_advisory_lock($1)`

func (s *session) connect(ctx context.Context) error {
	if s.ended.Err() != nil {
		return errClosed
	}
	if s.conn != nil && !s.conn.IsClosed() {
		return nil
	}
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, sessionSettings); err != nil {
		hangUp(conn)
		return err
	}
	if s.conn == nil {
		go s.watch()
	}
	s.conn = conn
	for _, lock := range s.held {
		lock.onServer = false
	}
	return nil
}

func (s *session) watch() {
	for pause(s.ended, checkSessionEvery) {
		_ = s.use(func(ctx context.Context) error { return s.conn.Ping(ctx) }) // a failure closes it, and the next use connects
	}
}

// tryHold reports false if another process has the lock, or another caller in this one.
func (s *session) tryHold(key int64) (taken bool, err error) {
	err = s.use(func(ctx context.Context) error {
		if s.held[key] != nil {
			return nil
		}
		if err := s.conn.QueryRow(ctx, tryLock, key).Scan(&taken); err != nil || !taken {
			return err
		}
		s.held[key] = &heldLock{onServer: true}
		return nil
	})
	return taken, err
}

func (s *session) release(key int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.held, key)
	s.unlock(`SELECT pg_advisory_unlock($1)`, key)
}

// unlock falls back on closing the connection, which frees every lock.
func (s *session) unlock(query string, args ...any) {
	ctx, cancel := context.WithTimeout(context.Background(), sessionTimeout)
	defer cancel()
	if _, err := s.conn.Exec(ctx, query, args...); err != nil {
		hangUp(s.conn)
	}
}

func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		s.unlock(`SELECT pg_advisory_unlock_all()`) // hanging up does not wait for the server to do it
		hangUp(s.conn)
	}
}

func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), sessionTimeout)
	defer cancel()
	_ = conn.Close(ctx)
}
