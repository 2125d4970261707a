package pool

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/teststore"
	"github.com/palisade-dev/palisade/loader/workflow"
)

func TestAWorkerReadsEachChangeOfAWaitingRunOnce(t *testing.T) {
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const rounds = 20
	source, path := "id: w\nname: W\nversion: 1\nsteps:\n", filepath.Join(t.TempDir(), "workflow.yaml")
	for i := range rounds {
		source += fmt.Sprintf("  ask%d: { description: Ask., execution: agent }\n  do%[1]d: { description: Do., execution: auto, depends_on: [ask%[1]d] }\n", i)
	}
	must(nil, os.WriteFile(path, []byte(source), 0o600))
	definition, err := workflow.Load(path, workflow.Options{ReadFile: os.ReadFile})
	must(nil, err)
	runs := teststore.Counting(t)
	assistant, err := engine.New(engine.Config{Store: runs.Store, Definition: definition, HandOver: true}).Start(t.Context(), engine.StartOptions{})
	must(nil, err)
	worker := NewWorker(Config{Store: runs, Slots: 1, Log: slog.Default(), Load: func(context.Context, string) (*Code, error) {
		return &Code{Engine: engine.New(engine.Config{Store: runs, Definition: definition}), Close: func() {}, Drive: func(ctx context.Context, driver *engine.Driver) error {
			_, err := driver.Advance(ctx)
			return err
		}}, nil
	}})
	defer worker.Stop(t.Context())
	for i := range rounds {
		must(assistant.Execute(t.Context(), fmt.Sprint("ask", i), engine.Answer{}))
		worker.Drive(assistant.Record().ID, 0)
	}
	must(nil, assistant.Refresh(t.Context()))
	if run := assistant.Record(); run.Phase != record.PhaseCompleted || runs.Read != rounds+1 {
		t.Errorf("the run is %s, and the worker read %d changes where others wrote %d", run.Phase, runs.Read, rounds+1)
	}
}
