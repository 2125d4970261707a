// Package palisade runs Realm workflows inside a Go program. A step's handler is
// either a Go function or the project's JavaScript or TypeScript, which runs in a
// sandbox and can do only what the policy grants.
//
// [Load] a workflow once, [Workflow.Start] a run of it, and [Run.Drive] that until
// it ends or needs an answer. Nothing runs in the background.
//
// To compile TypeScript, the package starts the program's own executable as a
// child process. That child runs package initialisers, and never reaches main.
package palisade

import (
	"context"
	"fmt"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// Workflow is a workflow with its code loaded. It is safe for concurrent use, and each run gets a sandbox of its own.
type Workflow struct {
	host       *host
	project    *loader.Project
	extensions *jsbridge.Extensions
	engine     *engine.Engine
	hash       string // of its definition
}

// Load reads the workflow at path, a YAML file or a folder that holds workflow.yaml,
// and loads its code in the sandbox. It fails if a step's handler or adapter is
// missing. A fault in the file is a *workflow.Error. The caller closes the Workflow.
func Load(ctx context.Context, path string, opts Options) (*Workflow, error) {
	h, err := newHost(opts)
	if err != nil {
		return nil, err
	}
	project, err := loader.Open(assemble.WorkflowFile(path), h.loading)
	if err != nil {
		return nil, err
	}
	assemble.Warn(h.code.Log, project.Workflow.Diagnostics)
	w, err := h.load(ctx, project)
	if err != nil {
		return nil, err
	}
	if missing := w.engine.MissingCode(); len(missing) > 0 {
		w.Close()
		return nil, fmt.Errorf("step '%s' can never run: %s", missing[0].Step, missing[0].Why)
	}
	return w, nil
}

func (h *host) load(ctx context.Context, project *loader.Project) (*Workflow, error) {
	extensions, err := h.code.Load(ctx, project)
	assemble.Warn(h.code.Log, project.Warnings)
	if err != nil {
		return nil, err
	}
	both, err := withHandlers(extensions, h.handlers)
	if err != nil {
		extensions.Close()
		return nil, err
	}
	config := h.config
	config.Extensions = both
	return &Workflow{
		host: h, project: project, extensions: extensions, engine: assemble.Engine(project, config),
		hash: record.HashDefinition(project.Workflow.Stored().AppendJSON(nil)),
	}, nil
}

// Close frees the sandbox that no run has taken. It closes neither the runs nor the store.
func (w *Workflow) Close() { w.extensions.Close() }

// Start stores a new run, and runs nothing. Params is nil, or anything that encoding/json
// writes as an object. If it does not fit params_schema, the error is an *engine.Error.
func (w *Workflow) Start(ctx context.Context, params any) (*Run, error) {
	value, err := object("params", params)
	if err != nil {
		return nil, err
	}
	driver, err := w.engine.Start(ctx, engine.StartOptions{Params: value})
	if err != nil {
		return nil, err
	}
	return &Run{workflow: w, driver: driver}, nil
}

// Open returns a stored run of this workflow, which any process may have started.
// If the workflow has been edited since, the run keeps the one that it started with,
// and the code is loaded again for it. An unknown ID is record.ErrNotFound.
func (w *Workflow) Open(ctx context.Context, runID string) (*Run, error) {
	stored, err := engine.ReadRun(ctx, w.host.config.Store, runID)
	if err != nil {
		return nil, err
	}
	if id := w.project.Workflow.ID; stored.WorkflowID != id {
		return nil, fmt.Errorf("run %s is of workflow '%s', not '%s'", runID, stored.WorkflowID, id)
	}
	if stored.Recorded {
		return nil, fmt.Errorf("run %s was started with --record, and only the realm command records", runID)
	}
	run := &Run{workflow: w}
	if definitions, kept := w.host.config.Store.(assemble.Definitions); kept && stored.DefinitionHash != w.hash {
		if run.workflow, err = w.host.loadEarlier(ctx, definitions, stored); err != nil {
			return nil, err
		}
		run.ownsWorkflow = true
	}
	if run.driver, err = run.workflow.engine.Open(ctx, runID); err != nil {
		run.Close()
		return nil, err
	}
	assemble.WarnOfDrift(w.host.code.Log, run.driver, run.workflow.project)
	return run, nil
}

// loadEarlier loads the workflow that a run started with.
func (h *host) loadEarlier(ctx context.Context, definitions assemble.Definitions, run *record.Run) (*Workflow, error) {
	project, err := assemble.OpenRun(ctx, definitions, run, h.loading)
	if err != nil {
		return nil, err
	}
	w, err := h.load(ctx, project)
	if unnoted := assemble.NoteLoad(ctx, h.config.Store, run.ID, project); err == nil && unnoted != nil {
		w.Close()
		return nil, unnoted
	}
	return w, err
}

// object converts a Go value that must be a JSON object. Nil is an empty one.
func object(what string, v any) (jsonv.Value, error) {
	value, err := jsonv.From(v)
	switch {
	case err != nil:
		return value, fmt.Errorf("%s cannot be written as JSON: %w", what, err)
	case value.IsNullish():
		return jsonv.Object(), nil
	case value.Kind() != jsonv.KindObject:
		return value, fmt.Errorf("%s must be a JSON object, got %s", what, value.Kind())
	}
	return value, nil
}
