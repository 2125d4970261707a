package jsbridge

import (
	"context"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// abortGrace is how long code may react to its AbortSignal.
const abortGrace = 250 * time.Millisecond

// task is one attempt, or the loading of one file.
type task struct {
	ctx       context.Context // ends at the task's time limit
	clock     engine.Clock
	isLoad    bool
	attempt   broker.Attempt
	resources engine.Resources
	runParams jsonv.Value // set if the code fetches them
	question  *question   // set if the task asks a provider module

	// Made on first use, since most attempts only compute.
	workCtx    context.Context
	endWork    context.CancelFunc
	scope      *broker.Scope
	background background

	cpu       time.Duration
	busySince time.Time
	// The end of the grace period on the task's clock and in real time, once ctx is seen to have ended.
	graceEnd, stopAt time.Time
	signalled        bool
	requiring        []requiredESM
	log              logState

	// Kept in a rehearsal: what set off the present turn, and whether the task is already over.
	cause []broker.Frame
	depth int
	late  bool
	// askedAt is the depth at the last effect, and idleSince when the code was first seen to only sleep.
	askedAt   int
	idleSince time.Time

	settled bool
	output  string        // JSON text, or empty
	rest    string        // JSON text of what else the result says, or empty
	plain   sandbox.Plain // stands in for output, if the host could read the value itself
	failure error
	stack   []string
	effects broker.Summary
}

func (t *task) resume() { t.busySince = time.Now() }
func (t *task) pause()  { t.cpu += time.Since(t.busySince) }

// computed returns the computing time up to the last pause.
func (t *task) computed() time.Duration {
	if t.scope == nil {
		return t.cpu
	}
	return t.cpu - t.scope.Waited()
}

// checkLimits returns an error if a busy guest must be stopped now.
func (t *task) checkLimits(limits policy.Limits) error {
	now := time.Now()
	if !t.isLoad && t.computed()+now.Sub(t.busySince) > limits.CPU {
		return limits.CPUExceeded()
	}
	if t.ctx.Err() != nil && t.graceIsOver() {
		return context.Cause(t.ctx)
	}
	return nil
}

// graceIsOver starts the grace period, if it has not started. A load has no signal, so it gets none.
func (t *task) graceIsOver() bool {
	if t.graceEnd.IsZero() && !t.isLoad {
		t.graceEnd, t.stopAt = t.clock.Now().Add(abortGrace), time.Now().Add(abortGrace)
	}
	return !t.clock.Now().Before(t.graceEnd) || !time.Now().Before(t.stopAt)
}

func (t *task) fail(failure error, stack []string) {
	if t.failure == nil {
		t.settled, t.failure, t.stack = true, failure, stack
	}
}

// takePlain takes the task's output if it is plain data, and says what it found: "plain", "dates" or nothing.
func (g *guest) takePlain(op.Args) (sandbox.Value, error) {
	t := g.task
	if t.settled {
		return nil, nil
	}
	switch t.plain = g.instance.PlainArgument(g.options.Limits.Output); {
	case t.plain.Value.IsZero():
		return nil, nil
	case t.plain.HasDates:
		return "dates", nil
	}
	return "plain", nil
}

func (g *guest) taskReturned(args op.Args) (sandbox.Value, error) {
	t := g.task
	if t.settled {
		return nil, nil
	}
	t.settled, t.output, t.rest = true, args.String(0), args.String(1)
	if t.output != "" {
		t.plain = sandbox.Plain{}
	}
	room := g.options.Limits.Output - policy.Size(len(t.output)+len(t.rest))
	if room < 0 || t.plain.TextBound > room && policy.Size(len(t.plain.Value.AppendJSON(nil))) > room {
		t.fail(g.options.Limits.OutputExceeded(), nil)
	}
	return nil, nil
}

// data returns the output of a task that returned.
func (t *task) data() (jsonv.Value, error) {
	if t.output == "" {
		return t.plain.Value, nil
	}
	return parseResult(t.output)
}
