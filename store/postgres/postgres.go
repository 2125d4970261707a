// Package postgres keeps runs in PostgreSQL, for any number of hosts, with a River
// queue of the work that they are owed. Everything lies in the schema "realm".
package postgres

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

const (
	schema                = "realm"
	defaultConnections    = 10
	defaultConnectTimeout = 10 * time.Second
	closeTimeout          = 2 * time.Second
)

// Store implements store.Store. It needs sessions of its own, so it cannot work
// through a pooler that shares them between transactions.
type Store struct {
	shown   string
	url     string
	pool    *pgxpool.Pool
	session *session
	jobs    func() (*river.Client[pgx.Tx], error) // for inserts

	naming   sync.Mutex
	driverID string

	migrating sync.Mutex
	migrated  atomic.Bool
	working   atomic.Bool // see Work
	closing   sync.Once
}

// New returns the store at a postgres:// URL, which libpq's variables and password
// file complete. It connects, and creates or upgrades its tables, when first used.
// No error of the store's holds the password.
func New(url string) (*Store, error) {
	shown, err := withoutPassword(url)
	if err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx quotes the URL, so its words are taken from the one that is safe to quote.
		if _, err := pgxpool.ParseConfig(shown); err != nil && strings.Contains(shown, "@") {
			return nil, fmt.Errorf("The store's URL is not valid: %w", err)
		}
		return nil, errBadURL
	}
	if !strings.Contains(shown, "pool_max_conns=") {
		config.MaxConns = defaultConnections
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, defaultConnectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "realm")
	conn.RuntimeParams["default_transaction_isolation"] = "read committed"
	conn.RuntimeParams["jit"] = "off" // without statistics, as after a copy, compiling costs a lookup half a second
	s := &Store{shown: shown, url: url, session: newSession(conn.Copy())}
	if s.pool, err = pgxpool.NewWithConfig(context.Background(), config); err != nil {
		return nil, s.explain(err)
	}
	s.jobs = sync.OnceValues(func() (*river.Client[pgx.Tx], error) {
		return river.NewClient(riverpgxv5.New(s.pool), &river.Config{Schema: schema, FetchCooldown: fetchCooldown, Logger: slog.New(slog.DiscardHandler)})
	})
	return s, nil
}

// String returns the store's URL without its password.
func (s *Store) String() string { return s.shown }

// Close implements store.Store. It ends the operations in hand, and waits only briefly for a server that is silent.
func (s *Store) Close() {
	s.closing.Do(func() {
		closed, done := context.WithCancel(context.Background())
		s.session.end()
		go func() {
			defer done()
			s.session.close()
			s.pool.Close()
		}()
		pause(closed, closeTimeout)
	})
}

func (s *Store) explain(err error) error {
	return fmt.Errorf("Cannot use the store %s: %w", s.shown, err)
}

// get reads one value. If there is none, the error is missing.
func get[T any](ctx context.Context, s *Store, missing error, query string, args ...any) (value T, err error) {
	err = s.do(ctx, func(ctx context.Context, _ bool) error {
		return ifNoRows(s.pool.QueryRow(ctx, query, args...).Scan(&value), missing)
	})
	return value, err
}

func ifNoRows(err, missing error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return missing
	}
	return err
}

func digest(name string) []byte {
	sum := sha256.Sum256([]byte(name))
	return sum[:]
}

// asText makes an ID that someone typed fit for a text parameter. One that it changes is no run's.
func asText(id string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(id, "?"), "\x00", "?")
}
