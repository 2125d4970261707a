package jsbridge

import (
	"container/heap"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/simulated"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// This file is what differs while a broker.Stage answers: effects carry their
// whole stack, and the timers that code leaves behind are run.

// A timer's depth is how many timers led up to it. Bounding that, and not their
// number, keeps one that repeats from crowding out one that is far off.
const (
	maxAwaitedDepth = 2000
	maxLeftDepth    = 100
	maxLeftTurns    = 50_000
)

// errKeptWaiting ends code that polls for a reply which no stand-in gives.
var errKeptWaiting = errors.New("kept waiting for something that never came")

// checkPatience ends a long chain of timers. Code that keeps asking for something may well end in a
// live run. Code that only sleeps goes on, until it ends or has outlasted what a live run allows.
func (g *guest) checkPatience() error {
	t, live := g.task, policy.DefaultLimits()
	switch {
	case t.depth <= maxAwaitedDepth:
	case t.depth-t.askedAt < maxAwaitedDepth/2:
		return errKeptWaiting
	case t.idleSince.IsZero():
		t.idleSince = g.world.Now()
	case g.world.Now().Sub(t.idleSince) > live.RunTime:
		return live.RunTimeExceeded()
	}
	return nil
}

// ProcessIn is Process in one of our sessions.
func ProcessIn(ctx context.Context, in engine.Session, name string, input, config jsonv.Value) (jsonv.Value, error) {
	data, _, _, err := in.(*session).call(&task{ctx: ctx}, kindProcessor, name, orEmpty(input), orEmpty(config))
	return data, err
}

// Ran reports whether an error of Load came of running the code, and not of a syntax error, a missing module or a wrong export.
func Ran(err error) bool {
	if thrown, ok := errors.AsType[*thrownError](err); ok {
		return thrown.Name != "SyntaxError" && !strings.HasPrefix(thrown.Message, "Cannot find ")
	}
	return errors.As(err, new(*loader.ImportError)) && !strings.Contains(err.Error(), "does not provide an export") || errors.As(err, new(*factoryError))
}

func (g *guest) rehearsing() bool { return g.project.Broker.Rehearsing() }

// stackFrames returns the present stack, after first if that is known. Where the
// project's own code is not on it, it goes on with the stack that set off this turn.
func (g *guest) stackFrames(first importSite) (frames []broker.Frame) {
	if first.line > 0 {
		frames = append(frames, broker.Frame{Path: first.file, Line: first.line})
	}
	own := false
	for _, text := range g.rawFrames() {
		if frame, ok := g.locate(text); ok {
			frames, own = append(frames, broker.Frame{Path: frame.path, Line: frame.line}), own || !frame.inPackage()
		}
	}
	if len(frames) == 0 && first.file != "" {
		frames = append(frames, broker.Frame{Path: first.file})
	}
	if !own {
		frames = append(frames, g.task.cause...)
	}
	if len(frames) > maxRawFrames {
		frames = slices.Delete(frames, maxRawFrames/2, len(frames)-maxRawFrames/2)
	}
	return frames
}

func (g *guest) effectsFrom(frames []broker.Frame) *broker.Scope {
	return g.scope().At(broker.Site{Loading: g.task.isLoad, Late: g.task.late, Frames: frames})
}

// finishRehearsal follows a task's end, which err gives, and returns how it has ended now.
func (g *guest) finishRehearsal(err error) error {
	t := g.task
	if !errors.As(err, new(*sandbox.Stopped)) && !errors.As(err, new(*policy.LimitError)) && t.ctx.Err() == nil {
		if cut := g.runLeftTimers(); cut != nil {
			err = cut
		}
	}
	cause, stack := err, t.stack
	if stopped, ok := errors.AsType[*sandbox.Stopped](err); ok {
		cause, stack = stopped.Cause, g.framesOf(stopped.Stack)
	}
	if limit, ok := errors.AsType[*policy.LimitError](cause); ok {
		g.effectsFrom(append(parseFrames(stack), t.cause...)).Note(policy.Effect{Kind: broker.KindLimit, Target: limit.Limit, Reason: limit.Error()})
	}
	return err
}

// parseFrames reads what frame.String wrote.
func parseFrames(stack []string) (frames []broker.Frame) {
	for _, text := range stack {
		if place, named := strings.CutSuffix(text, ")"); named {
			_, text, _ = strings.Cut(place, " (")
		}
		text, _ = cutNumber(text)
		path, line := cutNumber(text)
		frames = append(frames, broker.Frame{Path: path, Line: line})
	}
	return frames
}

// runLeftTimers gives them a clock of their own, so that they move no time limit of the run. What they throw fails nothing.
func (g *guest) runLeftTimers() error {
	if len(g.timers.live)+len(g.task.background.running) == 0 {
		return nil
	}
	t, world := g.task, g.world
	failure, stack := t.failure, t.stack
	defer func() { g.world, t.failure, t.stack = world, failure, stack }()
	g.world, t.settled, t.late, t.depth = simulated.New(world.Now(), uint64(g.lastID)), true, true, 0 //nolint:gosec // any seed will do
	for _, left := range g.timers.live {
		left.depth = 0
	}
	for turns := 0; t.ctx.Err() == nil; turns++ {
		if err := errors.Join(g.Poll(), g.settleWork()); err != nil {
			return err
		}
		var err error
		switch next := g.timers.next(); {
		case next == nil && (len(t.background.held) == 0 || turns > maxLeftTurns):
			return nil
		case next != nil && (next.depth > maxLeftDepth || turns > maxLeftTurns):
			heap.Remove(&g.timers, next.position)
			g.effectsFrom(next.cause).Note(policy.Effect{Kind: broker.KindTimer})
			_, err = g.instance.Call("forget", next.id)
		default:
			err = g.simulateTurn(next)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
