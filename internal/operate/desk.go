// Package operate carries out an operator's commands on stored runs, and says
// what came of them.
package operate

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/store"
)

// pageSize bounds how long a batch holds the store at a time.
const pageSize = 200

// ErrReported fails a command whose output has already said why.
var ErrReported = errors.New("reported")

// Desk is where an operator works.
type Desk struct {
	Runs     store.Store
	Program  record.Program
	Out, Err io.Writer
	report.Flags
	// Wake is set if a run with a trigger has workers to take it on. It sees to it that the run has a job.
	Wake func(context.Context, record.Summary) error
	// Load loads a run's code, for the commands that may run some.
	Load func(context.Context, *record.Run, func(engine.Event)) (*Loaded, error)

	failed bool                      // a run of a batch could not be dealt with
	latest map[string]*engine.Engine // of one definition, since a batch's runs share few
}

// Loaded is a run with its project's code.
type Loaded struct {
	*engine.Driver
	Workflow *workflow.Definition
	Identity *record.Identity
	Program  record.Program
	Release  func()
}

// Selection picks the runs of a batch.
type Selection struct {
	Workflow  string // empty for all
	OlderThan time.Duration
}

func (s Selection) cutoff() time.Time { return time.Now().Add(-s.OlderThan) }

func (d *Desk) say(format string, args ...any)  { safetext.Linef(d.Out, format, args...) }
func (d *Desk) warn(format string, args ...any) { safetext.Linef(d.Err, format, args...) }

func (d *Desk) refuse(format string, args ...any) error {
	d.warn(format, args...)
	return ErrReported
}

// explain prints the engine's refusals, and passes other errors on.
func (d *Desk) explain(err error) error {
	if refusal, ok := errors.AsType[*engine.Error](err); ok {
		return d.refuse("%s", refusal.Message)
	}
	return err
}

// find reads a run that the operator named.
func (d *Desk) find(ctx context.Context, runID string) (*record.Run, error) {
	run, err := engine.ReadRun(ctx, d.Runs, runID)
	if errors.Is(err, record.ErrNotFound) {
		return nil, d.refuse("Run not found: %s", runID)
	}
	return run, err
}

func (d *Desk) load(ctx context.Context, runID string, observer func(engine.Event)) (*Loaded, error) {
	run, err := d.find(ctx, runID)
	if err != nil {
		return nil, err
	}
	return d.Load(ctx, run, observer)
}

// open is find and attach.
func (d *Desk) open(ctx context.Context, runID string) (*engine.Driver, error) {
	run, err := d.find(ctx, runID)
	if err != nil {
		return nil, err
	}
	return d.attach(ctx, run)
}

// attach returns a driver without code. It needs none of the project's files.
func (d *Desk) attach(ctx context.Context, run *record.Run) (*engine.Driver, error) {
	if d.latest[run.DefinitionHash] == nil {
		definition, err := d.definition(ctx, run)
		if err != nil {
			return nil, err
		}
		d.latest = map[string]*engine.Engine{run.DefinitionHash: engine.New(engine.Config{Store: d.Runs, Definition: definition})}
	}
	driver, err := d.latest[run.DefinitionHash].Resume(ctx, run)
	if err == nil {
		_, err = driver.Look(ctx)
	}
	return driver, err
}

// leftToWorkers reports whether any write to the run sets a worker going.
func (d *Desk) leftToWorkers(run *record.Run) bool { return d.Wake != nil && run.Trigger != "" }

// handOver returns a driver that needs no code, and leaves what does to the workers.
func (d *Desk) handOver(ctx context.Context, run *record.Run, observer func(engine.Event)) (*Loaded, error) {
	definition, err := d.definition(ctx, run)
	if err != nil {
		return nil, err
	}
	driver, err := engine.New(engine.Config{Store: d.Runs, Definition: definition, HandOver: true, Program: d.Program, Observer: observer}).Resume(ctx, run)
	return &Loaded{Driver: driver, Workflow: definition, Program: d.Program, Release: func() {}}, err
}

func (d *Desk) definition(ctx context.Context, run *record.Run) (*workflow.Definition, error) {
	text, err := d.Runs.Definition(ctx, run.DefinitionHash)
	if err != nil {
		return nil, err
	}
	document, err := jsonv.Parse(string(text))
	if err != nil {
		return nil, err
	}
	return workflow.FromStored(document)
}

// each visits the wanted runs, a page at a time, and holds the store during no
// visit. One run's trouble is reported, and stops no other.
func (d *Desk) each(ctx context.Context, query store.Query, wanted func(record.Summary) bool, visit func(*record.Run) error) error {
	query.Limit = pageSize
	for more := true; more; more = query.After != "" {
		page, err := d.Runs.List(ctx, query)
		if err != nil {
			return err
		}
		for _, summary := range page.Runs {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			if !wanted(summary) {
				continue
			}
			run, err := engine.ReadRun(ctx, d.Runs, summary.ID)
			if err == nil {
				err = visit(run)
			}
			d.note(summary.ID, err)
		}
		query.After = page.Next
	}
	return nil
}

// note reports what went wrong with one run of a batch. One that was purged meanwhile needs nothing.
func (d *Desk) note(runID string, err error) {
	if err == nil || errors.Is(err, record.ErrNotFound) {
		return
	}
	if d.failed = true; !errors.Is(err, ErrReported) {
		d.warn("  ✗ %s: %v", runID, err)
	}
}

// outcome is how a batch ends.
func (d *Desk) outcome() error {
	if d.failed {
		return ErrReported
	}
	return nil
}

func quoted(names []string) string { return "'" + strings.Join(names, "', '") + "'" }
