// Package store says what keeps runs and registered workflows, and holds the embedded store.
package store

import (
	"context"
	"errors"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
)

// Store is all that the commands ask of a store. It is safe for concurrent use, and
// several processes may share it. Package storetest checks an implementation.
type Store interface {
	engine.Store

	// Chain returns a run's changes as they were written, each with its record.ChainHash,
	// and the hash that the store holds as their head. An unknown run is record.ErrNotFound.
	Chain(ctx context.Context, runID string) (links []record.Link, head string, err error)
	// Definition returns the definition that a run started with, by the hash that the run records.
	Definition(ctx context.Context, hash string) ([]byte, error)
	// KeyOwner returns the ID of the run that owns an idempotency key, or "".
	KeyOwner(ctx context.Context, workflowID, key string) (string, error)
	// List returns a page of runs, at a cost that does not grow with the store.
	List(ctx context.Context, query Query) (Page, error)

	// Register keeps a workflow's definition in place of any earlier one. Runs that have started are not affected.
	// The definition is a JSON object whose "id" is the workflow's.
	Register(ctx context.Context, workflowID string, definition []byte) error
	// RegisterIfAbsent is Register for an ID that is free. It returns the definition that the ID then has.
	RegisterIfAbsent(ctx context.Context, workflowID string, definition []byte) (kept []byte, err error)
	// Registered returns what Register was last given, or ErrNotRegistered.
	Registered(ctx context.Context, workflowID string) ([]byte, error)
	// AllRegistered returns the definition of every registered workflow, in no order.
	AllRegistered(ctx context.Context) ([][]byte, error)

	// SaveReplay keeps the result of a replay for as long as its run is kept. An unknown run is record.ErrNotFound.
	SaveReplay(ctx context.Context, runID, id string, document []byte) error
	// Replay returns what SaveReplay was given, or ErrNoReplay.
	Replay(ctx context.Context, id string) ([]byte, error)

	// HoldQuestion waits until no other driver is getting an answer for a run's step, and keeps the
	// others out until release is called or the process ends. It calls waiting first if it must wait.
	HoldQuestion(ctx context.Context, runID, step string, waiting func()) (release func(settled bool), err error)

	// Size returns the bytes that a run's own entries take.
	Size(ctx context.Context, runID string) (int64, error)
	// Delete removes a run with its saved replays, its idempotency key, and its definition unless another run
	// uses that. It returns the run's Size. If the run has changed since it was read, the error is record.ErrConflict.
	Delete(ctx context.Context, run *record.Run) (size int64, err error)
	// Scrub clears away what Delete left behind, as far as the store can, and keeps nobody waiting for long.
	Scrub(ctx context.Context) error
	// Compact gives unused space back to the system, and returns the store's size before and after. Others wait for it.
	Compact(ctx context.Context) (before, after int64, err error)

	// Dump returns the parcel of runs at a cursor, as of one moment. The cursor of the first is empty, and so
	// is next after the last. Runs come in an order that never changes.
	Dump(ctx context.Context, from string) (parcel Parcel, next string, err error)
	// Load adds what the store lacks of a parcel (see StoredRun.Beyond), and counts the runs that gained changes.
	// A new run that owns its key takes it as in Create. If that fails, or the store holds something else under
	// one of the parcel's names, nothing is written, and the error is a *record.KeyTakenError or a *DiffersError.
	Load(ctx context.Context, parcel Parcel) (written int, err error)

	// String says where the store is, without any password.
	String() string
	// Close lets go of the store, and ends the life of its driver.
	Close()
}

// ErrNotRegistered means that no workflow has the ID.
var ErrNotRegistered = errors.New("workflow not found")

// ErrNoReplay means that no saved replay has the ID.
var ErrNoReplay = errors.New("replay not found")

// ErrBadCursor means that a Query's After did not come from a Page.
var ErrBadCursor = errors.New("not a place in the list of runs")

// Phases returns every phase, the open ones first.
func Phases() []record.Phase {
	return []record.Phase{
		record.PhaseRunning, record.PhaseGateWaiting,
		record.PhaseCompleted, record.PhaseFailed, record.PhaseAbandoned, record.PhaseAborted,
	}
}

// Query selects a page of runs. An empty field selects all.
type Query struct {
	WorkflowID string
	Phase      record.Phase
	// Unfinished selects, in place of a phase, the runs that are open or owe a finalizer.
	Unfinished bool
	After      string // the Next of the page before
	Limit      int    // the most runs on the page; it must be positive
}

// Page is some runs, latest change first.
type Page struct {
	Runs []record.Summary
	Next string // empty on the last page
}
