package storecopy_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/storecopy"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) store.Store {
	s := store.NewFile(filepath.Join(t.TempDir(), "runs.bolt"), time.Minute)
	t.Cleanup(s.Close)
	return s
}

func start(t *testing.T, s store.Store, id string, facts ...record.Fact) *record.Run {
	definition := []byte(`{"id":"w"}`)
	origin := record.Origin{ID: id, WorkflowID: "w", DefinitionHash: record.HashDefinition(definition), Params: jsonv.Object()}
	run, change := record.New(), record.Change{At: record.At(time.Now()), Facts: append([]record.Fact{{Created: &origin}}, facts...)}
	must(t, run.Apply(change))
	must(t, s.Create(t.Context(), record.Creation{Origin: origin, Definition: definition, Change: change, Summary: run.Summary()}))
	return run
}

// twoParcels returns a store, and the run that fills its first parcel.
func twoParcels(t *testing.T) (store.Store, *record.Run) {
	s := newStore(t)
	start(t, s, "b")
	return s, start(t, s, "a", record.Fact{Policy: strings.Repeat("x", store.ParcelBytes)})
}

func TestACopyThatWasCutOffGoesOn(t *testing.T) {
	from, _ := twoParcels(t)
	to := newStore(t)
	ctx, cut := context.WithCancel(t.Context())
	defer cut()
	if tally, err := storecopy.Copy(ctx, from, to, func(storecopy.Tally) { cut() }); !errors.Is(err, context.Canceled) || tally.Written != 1 {
		t.Fatal(tally, err)
	}
	tally, err := storecopy.Copy(t.Context(), from, to, func(storecopy.Tally) {})
	if must(t, err); tally != (storecopy.Tally{Runs: 2, Unfinished: 2, Written: 1}) {
		t.Error(tally)
	}
}

func TestAChangeBehindTheCopyIsNoticed(t *testing.T) {
	ctx, change := t.Context(), record.Change{At: record.At(time.Now()), Facts: []record.Fact{{Policy: "p"}}}
	for name, write := range map[string]func(store.Store, *record.Run){
		"a step":     func(s store.Store, run *record.Run) { must(t, s.Append(ctx, change, run.SummaryAfter(change))) },
		"a new run":  func(s store.Store, _ *record.Run) { start(t, s, "0") },
		"a replay":   func(s store.Store, run *record.Run) { must(t, s.SaveReplay(ctx, run.ID, "replay", []byte("{}"))) },
		"a workflow": func(s store.Store, _ *record.Run) { must(t, s.Register(ctx, "w", []byte(`{"id":"w"}`))) },
		"a purge":    func(s store.Store, run *record.Run) { _, err := s.Delete(ctx, run); must(t, err) },
	} {
		from, run := twoParcels(t)
		to := newStore(t)
		if _, err := storecopy.Copy(ctx, from, to, func(tally storecopy.Tally) {
			if tally.Runs == 1 {
				write(from, run)
			}
		}); !errors.Is(err, storecopy.ErrChanged) {
			t.Errorf("%s: %v", name, err)
		}
		_, err := storecopy.Copy(ctx, from, to, func(storecopy.Tally) {})
		must(t, err)
	}
}

func TestOnlyTheHoldsOfDeadDriversAreCopied(t *testing.T) {
	for name, hold := range map[string]func(driver string) record.Fact{
		"pay": func(driver string) record.Fact {
			return record.Fact{Claimed: &record.StepClaim{Step: "pay", Claim: record.Claim{Driver: driver}}}
		},
		"tidy": func(driver string) record.Fact {
			return record.Fact{Finalizer: &record.StepFinalizer{Step: "tidy", Finalizer: record.Finalizer{Status: record.FinalizerPending, LeaseDriver: driver}}}
		},
	} {
		from, _ := twoParcels(t)
		to := newStore(t)
		driver, err := from.DriverID(t.Context())
		must(t, err)
		// First the hold comes during the copy, and then it is there from the start.
		for _, read := range []int{1, 0} {
			tally, err := storecopy.Copy(t.Context(), from, to, func(storecopy.Tally) { start(t, from, "c", hold(driver)) })
			if !strings.Contains(fmt.Sprint(err), "running step '"+name+"' of run 'c'") || tally.Runs != read {
				t.Fatal(tally, err)
			}
		}
		from.Close()
		tally, err := storecopy.Copy(t.Context(), from, to, func(storecopy.Tally) {})
		if must(t, err); tally.Written != 2 {
			t.Error(tally)
		}
	}
}
