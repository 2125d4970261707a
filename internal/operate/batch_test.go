package operate

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/store"
)

// gatheredDeletes fails a deletion that does not come with a page of others, since each would cost a commit.
type gatheredDeletes struct {
	store.Store
	begun atomic.Int32
	full  chan struct{}
}

func (g *gatheredDeletes) Delete(ctx context.Context, run *record.Run) (int64, error) {
	if g.begun.Add(1) == pageSize {
		close(g.full)
	}
	select {
	case <-g.full:
		return g.Store.Delete(ctx, run)
	case <-time.After(time.Minute):
		panic("a deletion came alone")
	}
}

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
	deletes := &gatheredDeletes{Store: runs, full: make(chan struct{})}
	desk := Desk{Runs: deletes, Out: &out, Err: &out}
	must(desk.Cleanup(t.Context(), Selection{}, false))
	must(desk.PurgeAll(t.Context(), Selection{}, true))
	page, err := runs.List(t.Context(), store.Query{Limit: 1})
	must(err)
	if len(page.Runs) > 0 || !strings.Contains(out.String(), "Marked 250 run(s)") || !strings.Contains(out.String(), "Purged 250/250 run(s)") {
		t.Errorf("%d runs are left after:\n%s", len(page.Runs), &out)
	}
}
