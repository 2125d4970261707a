package history_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"testing"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/history"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// Only the export itself verifies, give or take the space between tokens.
func FuzzVerifyBundle(f *testing.F) {
	genuine, err := os.ReadFile("testdata/chain1.realm.json")
	var want bytes.Buffer
	if err != nil || json.Compact(&want, genuine) != nil {
		f.Fatal(err)
	}
	f.Add(want.Bytes())
	f.Fuzz(func(t *testing.T, text []byte) {
		var got bytes.Buffer
		same := json.Compact(&got, text) == nil && bytes.Equal(got.Bytes(), want.Bytes())
		if _, err := history.VerifyBundle(text); same != (err == nil) {
			t.Fatalf("unchanged: %v, and yet %v", same, err)
		}
	})
}

// Anybody can put right hashes on wrong facts. A run that folds has each step in one list, and can be reported on.
func FuzzChanges(f *testing.F) {
	stored, _ := jsonv.Parse(guarded)
	definition, err := workflow.FromStored(stored)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(`[{"facts":[{"created":{"id":"r","params":{"ok":true}}}]},{"facts":[{"claimed":{"step":"ask"}},{"evidence":{"step_id":"ask","status":"success"}},
		{"gate_opened":{"gate_id":"g","step_name":"ask"}},{"gate_queued":{"gate_id":"h"}},{"gate_closed":"g"},{"refused":{}},{"drive_failure":{}}]},
		{"facts":[{"settled":{"step":"check","state":"skipped","skip":{}}},{"reset":"check"},{"settled":{"step":"ask","state":"failed"}},
		{"finalizer":{"step":"ask","status":"pending"}},{"sealed":{"sealed_by":{"arm":"guard_abort","step":"check"}}}]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		var changes []record.Change
		if json.Unmarshal([]byte(text), &changes) != nil {
			return
		}
		run, err := record.Fold(changes)
		if err != nil {
			return
		}
		for state, list := range map[record.State][]string{record.Completed: run.Completed, record.Failed: run.Failed, record.Skipped: run.Skipped, record.InProgress: run.InProgress} {
			for _, step := range list {
				if run.State(step) != state {
					t.Fatalf("%q is listed as %s, but is %s", step, state, run.State(step))
				}
			}
		}
		run.Health(record.Checkup{})
		report.Attempts(io.Discard, run)
		report.RunDiff(io.Discard, run, record.New())
		report.Cause(run)
		if verdicts := engine.Replay(definition, run, nil); len(verdicts) != len(definition.Steps) || report.JSON(io.Discard, run) != nil {
			t.Fatalf("it cannot be replayed or printed: %+v", verdicts)
		}
	})
}
