package history_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/history"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/store"
)

const guarded = `{"id":"flow","name":"Flow <&>","version":1,"schema_version":1,"steps":{` +
	`"check":{"description":"d","execution":"guard","abort_unless":["run.params.ok"]},"ask":{"description":"d","execution":"agent"}}}`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *store.File {
	runs := store.NewFile(filepath.Join(t.TempDir(), "runs.bolt"), time.Minute)
	t.Cleanup(runs.Close)
	return runs
}

// add stores a run that last changed some hours ago.
func add(t *testing.T, runs *store.File, id, definition string, hours int, facts ...record.Fact) {
	t.Helper()
	at := record.At(time.Now().Add(-time.Duration(hours) * time.Hour))
	origin := record.Origin{ID: id, WorkflowID: "flow", DefinitionHash: record.HashDefinition([]byte(definition)), Params: jsonv.Object()}
	run, first, second := record.New(), record.Change{At: at, Facts: []record.Fact{{Created: &origin}}}, record.Change{At: at, Facts: facts}
	check(t, run.Apply(first))
	check(t, runs.Create(t.Context(), record.Creation{Origin: origin, Definition: []byte(definition), Change: first, Summary: run.Summary()}))
	check(t, runs.Append(t.Context(), second, run.SummaryAfter(second)))
}

func stuck(t *testing.T, runs *store.File, limit int) string {
	t.Helper()
	var found []string
	for query := (store.Query{Limit: limit}); ; {
		page, next, err := history.NewReader(runs).Stuck(t.Context(), query, record.DefaultIdle)
		check(t, err)
		for _, run := range page {
			found = append(found, run.ID+":"+run.Findings[0].Kind)
		}
		if query.After = next; next == "" {
			return fmt.Sprint(found)
		}
	}
}

func TestStuckFindsEachKindOnAnyPageSize(t *testing.T) {
	runs := newStore(t)
	claim := func(step string) record.Fact {
		return record.Fact{Claimed: &record.StepClaim{Step: step, Claim: record.Claim{Driver: "gone"}}}
	}
	gate := func(expires time.Duration) record.Fact {
		return record.Fact{GateOpened: &record.Gate{ID: "g", Step: "ask", ExpiresAt: record.At(time.Now().Add(expires))}}
	}
	ledger := func(status record.FinalizerStatus) record.Fact {
		return record.Fact{Finalizer: &record.StepFinalizer{Step: "tidy", Finalizer: record.Finalizer{Status: status}}}
	}
	ended := record.Fact{Sealed: &record.Ending{SealedBy: record.Seal{Arm: record.ArmComplete}}}
	add(t, runs, "fresh", guarded, 1)
	add(t, runs, "unreadable", `{"id":"flow"}`, 2)
	add(t, runs, "killed", guarded, 3, claim("ask"))
	add(t, runs, "failing", guarded, 4, record.Fact{DriveFailure: &record.DriveFailure{Step: "ask"}})
	add(t, runs, "expired", guarded, 5, claim("ask"), gate(-time.Hour))
	add(t, runs, "wedged", guarded, 6, claim("ask"), claim("other"), gate(time.Hour))
	add(t, runs, "idle", guarded, 30)
	add(t, runs, "waiting", guarded, 31, claim("ask"), gate(time.Hour))
	add(t, runs, "done", guarded, 32, ended)
	add(t, runs, "owing", guarded, 33, ended, ledger(record.FinalizerPending))

	const want = "[unreadable:definition_unresolvable killed:stale_claim failing:drive_failing expired:gate_expired_awaiting_drive " +
		"wedged:wedged_gate_sibling idle:never_claimed_idle owing:terminal_pending_finalizer]"
	for _, limit := range []int{1, 3, 50} {
		if got := stuck(t, runs, limit); got != want {
			t.Errorf("pages of %d:\n got %s\nwant %s", limit, got, want)
		}
	}

	owing, err := engine.ReadRun(t.Context(), runs, "owing")
	check(t, err)
	drained := record.Change{At: record.At(time.Now()), Facts: []record.Fact{ledger(record.FinalizerCompleted)}}
	check(t, runs.Append(t.Context(), drained, owing.SummaryAfter(drained)))
	page, err := runs.List(t.Context(), store.Query{Unfinished: true, Limit: 50})
	if check(t, err); len(page.Runs) != 8 {
		t.Errorf("%d runs are unfinished after the drain, want the 8 open ones", len(page.Runs))
	}
}

func TestFindingsThatNeedTheDefinition(t *testing.T) {
	runs := newStore(t)
	add(t, runs, "idle", guarded, 30)
	reader := history.NewReader(runs)
	run, err := engine.ReadRun(t.Context(), runs, "idle")
	check(t, err)
	health := reader.Examine(t.Context(), run, record.DefaultIdle).Health
	if len(health) != 2 || health[0].Evidence.Get("eligible_steps").String() != `["ask"]` ||
		health[1].Kind != "guard_awaiting_settlement" || health[1].Step != "check" || health[1].Stuck {
		t.Errorf("got %+v", health)
	}
}

func TestBundleCanBeCheckedWithoutTheStore(t *testing.T) {
	runs := newStore(t)
	add(t, runs, "run", guarded, 1, record.Fact{Evidence: &record.Evidence{Step: "ask", Input: jsonv.Object(), Output: jsonv.String("<é>")}})
	bundle, err := history.NewReader(runs).Export(t.Context(), "run")
	check(t, err)
	text, err := json.Marshal(bundle)
	check(t, err)

	var read struct {
		Run        json.RawMessage
		Definition jsonv.Value
		Changes    []record.Link
	}
	check(t, json.Unmarshal(text, &read))
	changes, err := record.DecodeLinks(read.Changes)
	check(t, err)
	folded, err := record.Fold(changes)
	check(t, err)
	again, err := json.Marshal(folded)
	if check(t, err); string(again) != string(read.Run) {
		t.Errorf("the changes give\n%s\nand the bundle holds\n%s", again, read.Run)
	}
	if read.Definition.Hash() != folded.DefinitionHash {
		t.Error("the definition does not match the run's hash of it")
	}
}
