// Package storetest is the contract that every store must keep. To test one of your own:
//
//	func TestContract(t *testing.T) {
//		storetest.Run(t, func(t *testing.T) func() store.Store {
//			address := newEmptyDatabase(t)
//			return func() store.Store { return mystore.New(address) }
//		})
//	}
package storetest

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

// Run checks the whole contract. Each call of empty must make a new, empty store, and return a function that
// connects to it as another process would. Run closes each handle, and may do so twice.
func Run(t *testing.T, empty func(t *testing.T) (connect func() store.Store)) {
	RunEngine(t, func(t *testing.T) func() EngineStore {
		connect := empty(t)
		return func() EngineStore { return connect() }
	})
	runEach(t, empty, map[string]func(*testing.T, func() store.Store){
		"an empty store": emptyStore, "the hash chain": chain, "definitions remain": definitions, "key owners": keyOwners,
		"registration": registration, "racing registrations": racingRegistrations, "replays": replays, "questions": questions,
		"listing": listing, "listing ties": listingTies, "unfinished runs": unfinished,
		"deleting": deleting, "deleting what is shared": deletingShared, "scrubbing and compacting": housekeeping,
	})
	for name, check := range map[string]func(t *testing.T, from, to store.Store){
		"a copy is whole": copying, "a copy mends nothing": copyingAltered, "a copy catches up": copyingAgain,
		"a copy replaces nothing": copyingOverOthers, "parcels are bounded": parcels,
	} {
		t.Run(name, func(t *testing.T) { check(t, closing(t, empty(t))(), closing(t, empty(t))()) })
	}
}

// EngineStore is a store that only drives runs.
type EngineStore interface {
	engine.Store
	Close()
}

// RunEngine is Run for the part of the contract that the engine relies on.
func RunEngine(t *testing.T, empty func(t *testing.T) (connect func() EngineStore)) {
	runEach(t, empty, map[string]func(*testing.T, func() EngineStore){
		"unknown runs": unknownRuns, "changes": changes, "racing writers": racingWriters,
		"idempotency keys": idempotencyKeys, "drivers' liveness": drivers,
	})
}

func runEach[S EngineStore](t *testing.T, empty func(*testing.T) func() S, checks map[string]func(*testing.T, func() S)) {
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		t.Run(name, func(t *testing.T) { checks[name](t, closing(t, empty(t))) })
	}
}

func closing[S EngineStore](t *testing.T, connect func() S) func() S {
	return func() S {
		s := connect()
		t.Cleanup(s.Close)
		return s
	}
}

func read(t *testing.T, s engine.Store, runID string) (*record.Run, error) {
	return engine.ReadRun(t.Context(), s, runID)
}

func must(t *testing.T, err error) {
	t.Helper()
	is(t, err, nil)
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// got returns a call's value, as in got(s.Size(ctx, id))(t).
func got[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		must(t, err)
		return value
	}
}

func failure[T any](_ T, err error) error { return err }

// oddName is as a project or a client may choose one.
func oddName() string { return "../wé\x00'" + strings.Repeat("long", 10_000) }
