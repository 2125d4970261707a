package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

const (
	// patience is how long an operation waits for a database that has answered before,
	// so that a restart does not cost a step its result.
	patience   = time.Minute
	retryPause = 100 * time.Millisecond
)

// do runs an operation, and again while the connection is at fault. After that, it
// is told that an earlier try may have been committed with its reply lost.
func (s *Store) do(ctx context.Context, operation func(ctx context.Context, again bool) error) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	defer context.AfterFunc(s.session.ended, func() { end(s.explain(errClosed)) })()
	if err := s.migrate(ctx); err != nil {
		return s.explain(err)
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for again := false; ; again = true {
		err := operation(limited, again)
		switch {
		case err == nil || isAnswer(err):
			return err
		case transient(err) && pause(limited, retryPause):
		case ctx.Err() != nil:
			return context.Cause(ctx)
		default:
			return s.explain(err)
		}
	}
}

// isAnswer reports whether err is one of the contract's, and not a fault.
func isAnswer(err error) bool {
	answers := []error{record.ErrNotFound, record.ErrConflict, store.ErrNotRegistered, store.ErrNoReplay}
	return slices.Contains(answers, err) || errors.As(err, new(*record.KeyTakenError)) || errors.As(err, new(*store.DiffersError))
}

func transient(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		const connectionFault, shuttingDown, rolledBack, tooManyConnections = "08", "57P0", "40", "53300"
		return slices.ContainsFunc([]string{connectionFault, shuttingDown, rolledBack, tooManyConnections}, func(prefix string) bool {
			return strings.HasPrefix(refusal.Code, prefix)
		})
	}
	return errors.As(err, new(net.Error)) || errors.As(err, new(*pgconn.ConnectError)) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) || pgconn.SafeToRetry(err)
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
