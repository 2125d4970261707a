// Package sample writes small runs for the tests of stores.
package sample

import (
	"fmt"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// Moment returns a fixed time, so many seconds in.
func Moment(seconds int) record.Time {
	return record.At(time.Date(2027, 1, 1, 0, 0, seconds, 0, time.UTC))
}

// Creation returns what starts a run, and the run as that leaves it.
func Creation(t testing.TB, origin record.Origin, at record.Time) (record.Creation, *record.Run) {
	definition := fmt.Appendf(nil, `{"id":%q}`, origin.WorkflowID)
	origin.DefinitionHash, origin.Params = record.HashDefinition(definition), origin.Params.Or(jsonv.Object())
	run, change := record.New(), record.Change{At: at, Facts: []record.Fact{{Created: &origin}}}
	must(t, run.Apply(change))
	return record.Creation{Origin: origin, Definition: definition, Change: change, Summary: run.Summary()}, run
}

// Start stores a new run.
func Start(t testing.TB, s engine.Store, origin record.Origin, at record.Time) *record.Run {
	creation, run := Creation(t, origin, at)
	must(t, s.Create(t.Context(), creation))
	return run
}

// Write applies one change to run, and tries to store it.
func Write(t testing.TB, s engine.Store, run *record.Run, at record.Time, facts ...record.Fact) error {
	change := record.Change{At: at, Facts: facts}
	if err := run.Apply(change); err != nil {
		return err
	}
	return s.Append(t.Context(), change, run.Summary())
}

// Completion is the fact that a step has completed.
func Completion(step string) record.Fact {
	return record.Fact{Settled: &record.StepSettlement{Step: step, State: record.Completed}}
}

// Ending is the fact that a run has completed.
func Ending() record.Fact {
	return record.Fact{Sealed: &record.Ending{SealedBy: record.Seal{Arm: record.ArmComplete}}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
