package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/store"
)

// rig is what a command drives runs with. It is put together in this order:
// newRig; openWorkflow or openRun; loadCode; then start or attach. Nothing
// before loadCode runs any of the project's code.
type rig struct {
	app     *app
	code    *codeOptions
	runs    store.Store
	program record.Program

	project    *loader.Project
	run        *record.Run          // as openRun read it; nil for a workflow
	definition *workflow.Definition // if set, the project's workflow as another host stored it
	extensions *jsbridge.Extensions
	borrowed   bool // the project and its extensions are another rig's
	engine     *engine.Engine
	driver     *engine.Driver
}

// newRig takes the command's name, for claims and evidence. The caller closes the rig.
func (a *app) newRig(channel string, code *codeOptions) (r *rig, err error) {
	r = &rig{app: a, code: code}
	if r.program, err = assemble.Program(channel); err != nil {
		return nil, err
	}
	r.runs, err = a.runs()
	return r, err
}

func (r *rig) close() {
	if r.driver != nil {
		r.driver.Close()
	}
	if r.extensions != nil && !r.borrowed {
		r.extensions.Close()
	}
}

// openWorkflow reads the workflow of a new run, and checks the run's params.
func (r *rig) openWorkflow(path string, params jsonv.Value) (err error) {
	if r.project, err = openWorkflow(path, r.code); err != nil {
		return err
	}
	r.app.warn(r.project.Workflow.Diagnostics)
	return engine.CheckParams(r.project.Workflow, params)
}

// openRun reads the project of a stored run, with the workflow that it started with.
func (r *rig) openRun(ctx context.Context, run *record.Run) (err error) {
	r.run = run
	r.project, err = assemble.OpenRun(ctx, r.runs, run, r.code.Options)
	return err
}

// findRun reads a run that the operator named.
func (r *rig) findRun(ctx context.Context, runID string) (*record.Run, error) {
	run, err := engine.ReadRun(ctx, r.runs, runID)
	if errors.Is(err, record.ErrNotFound) {
		return nil, fmt.Errorf("Run not found: %s", runID)
	}
	return run, err
}

// loadCode loads the project's code and makes the engine. A stored run is told
// what loading tried, whether or not it succeeded. The observer may be nil.
func (r *rig) loadCode(ctx context.Context, observer func(engine.Event)) (err error) {
	code := *r.code
	if r.run != nil {
		code.record = r.run.Recorded
	}
	r.extensions, err = r.app.loadCode(ctx, r.project, &code)
	r.app.warn(r.project.Warnings)
	if r.run != nil {
		if err := assemble.NoteLoad(ctx, r.runs, r.run.ID, r.project); err != nil {
			return err
		}
	}
	if err == nil {
		r.makeEngine(observer)
	}
	return err
}

func (r *rig) runDefinition() *workflow.Definition { return cmp.Or(r.definition, r.project.Workflow) }

func (r *rig) makeEngine(observer func(engine.Event)) {
	r.engine = assemble.Engine(r.project, engine.Config{
		Store: r.runs, Definition: r.definition, Extensions: r.extensions, Limits: r.code.Limits, Program: r.program, Observer: observer,
	})
}

// start stores a new run, and sets the rig's driver.
func (r *rig) start(ctx context.Context, opts engine.StartOptions) (err error) {
	r.driver, err = r.engine.Start(ctx, opts)
	return err
}

// startOnce is start for a run with an idempotency key. If a run owns the key,
// the rig is attached to it instead, with the workflow that it started with.
func (r *rig) startOnce(ctx context.Context, opts engine.StartOptions, observer func(engine.Event)) (matched bool, err error) {
	var existing *record.Run
	if r.driver, existing, err = r.engine.StartOnce(ctx, opts, engine.Match{}); existing == nil {
		return false, err
	}
	safetext.Linef(r.app.stderr, "Matched existing run '%s' (idempotent) in phase '%s'; no new run created.", existing.ID, existing.Phase)
	r.extensions.Close()
	r.extensions = nil
	if err := r.openRun(ctx, existing); err != nil {
		return true, err
	}
	if err := r.loadCode(ctx, observer); err != nil {
		return true, err
	}
	if err := r.attach(ctx); err != nil {
		return true, err
	}
	return true, r.driver.Reopen(ctx)
}

// attach sets the rig's driver to the stored run, and warns if its code has changed.
func (r *rig) attach(ctx context.Context) (err error) {
	if r.driver, err = r.engine.Resume(ctx, r.run); err != nil {
		return err
	}
	assemble.WarnOfDrift(r.app.stderr, r.driver, r.project)
	return nil
}
