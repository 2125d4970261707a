package postgres

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A restart frees every lock, so for this long after one, the drivers from before it count as alive.
const restartGrace = 10 * time.Second

// DriverID implements engine.Store. The name stands for an advisory lock, and
// starts with the server's time, which tells whether a restart has come since.
func (s *Store) DriverID(ctx context.Context) (string, error) {
	s.naming.Lock()
	defer s.naming.Unlock()
	if s.driverID != "" {
		return s.driverID, nil
	}
	now, err := get[time.Time](ctx, s, nil, `SELECT now()`)
	if err != nil {
		return "", err
	}
	id := fmt.Sprintf("%d-%s", now.UnixMicro(), rand.Text())
	if err := s.hold(ctx, lockKey("driver", id), func() {}); err != nil {
		return "", err
	}
	s.driverID = id
	return id, nil
}

// DriverAlive implements engine.Store.
func (s *Store) DriverAlive(ctx context.Context, driverID string) (bool, error) {
	prefix, _, _ := strings.Cut(driverID, "-")
	since, err := strconv.ParseInt(prefix, 10, 64)
	if err != nil {
		return false, nil //nolint:nilerr // a driver of the store that the run was copied from
	}
	return get[bool](ctx, s, nil, `SELECT NOT pg_try_advisory_xact_lock_shared($1)
		OR $2 < pg_postmaster_start_time() AND now() < pg_postmaster_start_time() + $3::interval`,
		lockKey("driver", driverID), time.UnixMicro(since), restartGrace)
}

// HoldQuestion implements store.Store.
func (s *Store) HoldQuestion(ctx context.Context, runID, step string, waiting func()) (release func(settled bool), err error) {
	key := lockKey("question", runID, step)
	if err := s.hold(ctx, key, waiting); err != nil {
		return nil, err
	}
	return func(bool) { s.session.release(key) }, nil
}

// hold polls, since one waiting query would block the session for every other lock.
func (s *Store) hold(ctx context.Context, key int64, waiting func()) error {
	for first := true; ; first = false {
		var taken bool
		if err := s.do(ctx, func(context.Context, bool) (err error) {
			taken, err = s.session.tryHold(key)
			return err
		}); err != nil || taken {
			return err
		}
		if first {
			waiting()
		}
		if !pause(ctx, retryPause) {
			return context.Cause(ctx)
		}
	}
}
