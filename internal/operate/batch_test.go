package operate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/store"
)

// A batch changes the listings that it pages through.
func TestBatchesReachEveryPage(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "workflow.yaml")
	must(os.WriteFile(path, []byte("id: w\nname: W\nversion: 1\nsteps:\n  s: { description: S., execution: agent }\n"), 0o600))
	definition, err := workflow.Load(path, workflow.Options{ReadFile: os.ReadFile, TrustRoot: dir})
	must(err)
	runs := store.NewFile(filepath.Join(dir, "runs.bolt"), store.DefaultPatience)
	defer runs.Close()
	scheduler := engine.New(engine.Config{Store: runs, Definition: definition})
	for range pageSize + 50 {
		_, err := scheduler.Start(t.Context(), engine.StartOptions{})
		must(err)
	}

	var out strings.Builder
	desk := Desk{Runs: runs, Out: &out, Err: &out}
	must(desk.Cleanup(t.Context(), Selection{}, false))
	must(desk.PurgeAll(t.Context(), Selection{}, true))
	page, err := runs.List(t.Context(), store.Query{Limit: 1})
	must(err)
	if len(page.Runs) > 0 || !strings.Contains(out.String(), "Marked 250 run(s)") || !strings.Contains(out.String(), "Purged 250/250 run(s)") {
		t.Errorf("%d runs are left after:\n%s", len(page.Runs), &out)
	}
}
