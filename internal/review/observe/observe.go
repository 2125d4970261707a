// Package observe runs a project's code with a stand-in for every effect, and
// reports what it tried. Secrets, variables and outside files hold marked decoys,
// so that they can be followed to where they leave the code.
package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/engine/simulated"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/fixture"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// What a review allows where the operator left a live run's default.
const (
	reviewCPU  = 5 * time.Second
	reviewTime = time.Minute
)

// Options are the operator's choices.
type Options struct {
	Limits   policy.Limits // RunTime bounds the whole observation
	Fixtures []*fixture.Fixture
}

// Run observes a project that was opened offline and with no grant, and whose code has been read.
// The project's broker serves no live run afterwards. What the code does is never an error.
func Run(ctx context.Context, project *loader.Project, opts Options) (facts.Observed, error) {
	opts.Limits = lowered(opts.Limits)
	timed, cancel := context.WithTimeoutCause(ctx, opts.Limits.RunTime, errOutOfTime)
	defer cancel()
	r := &rehearsal{Options: opts, project: project, stage: newStage(project), stopped: map[unit]bool{}}
	for _, env := range []environment{everyVariable, credentialsOnly, switchesOn} {
		switch {
		case !r.stage.enter(env) || r.stopped[loading]:
		case env != everyVariable && r.shortOfTime(timed):
			r.stage.skipped("other values of variables", errOutOfTime.Error())
		default:
			r.perform(timed)
		}
	}
	if errors.Is(context.Cause(timed), errOutOfTime) {
		r.stage.begin(scene{phase: facts.Call, file: r.stage.entryFile()})
		r.stage.Note(broker.Site{}, policy.Effect{Kind: broker.KindLimit, Target: "run time", Reason: opts.Limits.RunTimeExceeded().Error()})
	}
	observed := r.stage.observed()
	if !r.loaded {
		observed.LoadError, observed.LoadThrew = r.stage.clean(r.loadErr.Error()), jsbridge.Ran(r.loadErr)
	}
	return observed, context.Cause(ctx)
}

var errOutOfTime = errors.New("the review ran out of time (--max-run-time)")

func lowered(limits policy.Limits) policy.Limits {
	defaults := policy.DefaultLimits()
	if limits = cmp.Or(limits, defaults); limits.CPU == defaults.CPU {
		limits.CPU = reviewCPU
	}
	if limits.RunTime == defaults.RunTime {
		limits.RunTime = reviewTime
	}
	return limits
}

// rehearsal is the passes over one project, one for each environment that could matter to it.
type rehearsal struct {
	Options
	project *loader.Project
	stage   *stage
	loaded  bool
	loadErr error
	stopped map[unit]bool // by a limit, so not to be run again
}

// shortOfTime keeps repeats from using up the time that everything needs to be run once.
func (r *rehearsal) shortOfTime(ctx context.Context) bool {
	deadline, _ := ctx.Deadline()
	return ctx.Err() != nil || time.Until(deadline) < r.Limits.RunTime/2
}

// unit is a part of the project that can be run.
type unit struct{ kind, name string }

var loading = unit{"load", "code"}

func (u unit) String() string { return strings.TrimSpace(u.kind + " " + u.name) }

// perform loads the code, calls all that it exports, and runs the fixtures.
func (r *rehearsal) perform(ctx context.Context) {
	// A working day's morning, and late enough for code that waits for a date.
	world := simulated.New(time.Date(2035, time.January, 3, 10, 0, 0, 0, time.UTC), 1)
	r.stage.begin(scene{phase: facts.Load, unit: loading, file: r.stage.entryFile()})
	loadCtx, done := answering(ctx, maker{hints: r.stage.hints, choices: &choices{}})
	extensions, err := jsbridge.Load(loadCtx, r.project, jsbridge.Options{
		Limits: r.Limits, Cache: string(r.project.Cache), World: world, Log: r.stage.print,
		Notice: func(text string) {
			if failure, skipped := strings.CutSuffix(text, " (sentinel mode — entry skipped)"); skipped {
				r.stage.skipped("a manifest entry", strings.TrimPrefix(failure, "⚠ "))
			}
		},
	})
	done()
	if r.finish(loading, err); err != nil {
		r.loadErr = cmp.Or(r.loadErr, err)
		return
	}
	defer extensions.Close()
	r.loaded = true
	r.callAll(ctx, extensions, world)
	runner := fixture.Runner{Project: r.project, Extensions: extensions, Limits: r.Limits}
	for _, f := range r.Fixtures {
		u := unit{"fixture", f.Name}
		if r.stopped[u] {
			continue
		} else if ctx.Err() != nil {
			r.finish(u, context.Cause(ctx))
			continue
		}
		r.stage.begin(scene{phase: facts.Fixture, unit: u, file: r.stage.entryFile()})
		for result := range runner.Run(ctx, []*fixture.Fixture{f}) {
			r.stage.print(strings.Join(result.Log, "\n"))
			r.finish(u, result.Failure)
		}
	}
}

// finish records how a run of a unit ended.
func (r *rehearsal) finish(u unit, err error) {
	if limit, ok := errors.AsType[*policy.LimitError](err); ok && !r.stage.hitLimit() {
		r.stage.Note(broker.Site{}, policy.Effect{Kind: broker.KindLimit, Target: limit.Limit, Reason: limit.Error()})
	}
	r.stopped[u] = r.stopped[u] || r.stage.hitLimit()
	if err != nil && u.kind != "load" && u.kind != "fixture" && !errors.Is(err, errOutOfTime) {
		err = fmt.Errorf("with made-up input: %w", err)
	}
	r.stage.exercised(u, err)
}
