package engine

import (
	"context"

	"github.com/palisade-dev/palisade/engine/record"
)

// Store keeps runs, and may be shared by several processes. A write is durable
// when it returns.
type Store interface {
	// Create starts a run at version 0. If another run owns the idempotency
	// key, it writes nothing and returns a *record.KeyTakenError.
	Create(ctx context.Context, creation record.Creation) error
	// Append takes the run summary.ID to summary.Version. Unless the stored run
	// is at the version before that, it writes nothing and returns
	// record.ErrConflict.
	Append(ctx context.Context, change record.Change, summary record.Summary) error
	// Changes returns a run's changes from a version on, so 0 gives them all.
	// An unknown run is record.ErrNotFound.
	Changes(ctx context.Context, runID string, from int) ([]record.Change, error)

	// DriverID names this process in claims. It is alive from the first call
	// until the store is closed or the process ends.
	DriverID(ctx context.Context) (string, error)
	// DriverAlive reports whether a driver may still be working.
	DriverAlive(ctx context.Context, driverID string) (bool, error)
}

// ReadRun returns a stored run as its changes leave it. An unknown run is record.ErrNotFound.
func ReadRun(ctx context.Context, store Store, runID string) (*record.Run, error) {
	changes, err := store.Changes(ctx, runID, 0)
	if err != nil {
		return nil, err
	}
	return record.Fold(changes)
}
