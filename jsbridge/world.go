package jsbridge

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// This file is all that a guest learns of the world: time, chance and effects.

// setting is where a guest runs.
type setting struct {
	world     engine.World
	simulated bool
	origin    time.Time // of performance.now
	print     func(line string)
	tape      tape // nil unless the guest is recorded or reproduced
}

func newSetting(world engine.World, log func(line string)) setting {
	return setting{world: world, simulated: world.Simulated(), origin: world.Now(), print: log}
}

// Limits implements op.Context.
func (g *guest) Limits() policy.Limits { return g.options.Limits }

// Now implements sandbox.Host and op.Context.
func (g *guest) Now() time.Time {
	if g.tape != nil {
		return g.tape.now(g.world.Now())
	}
	if g.reuse == acrossProcesses && !g.excusesClockRead() {
		g.limitReuse(withinProcess)
	}
	if g.simulated {
		g.noteStall()
	}
	return g.world.Now()
}

// Zone implements op.Context.
func (g *guest) Zone() *time.Location {
	g.limitReuse(withinProcess)
	if g.tape != nil {
		return g.tape.zone(g)
	}
	return g.world.Zone()
}

// ZoneOffset implements sandbox.Host.
func (g *guest) ZoneOffset(t time.Time) int {
	_, offset := t.In(g.Zone()).Zone()
	return offset
}

// elapsed serves performance.now, which unlike the date never goes back.
func (g *guest) elapsed(op.Args) (sandbox.Value, error) {
	if g.tape != nil {
		return float64(g.tape.elapsed(g.world.Now().Sub(g.origin))) / float64(time.Millisecond), nil
	}
	return float64(g.Now().Sub(g.origin)) / float64(time.Millisecond), nil
}

// Random implements op.Context.
func (g *guest) Random(p []byte) {
	g.limitReuse(never)
	g.draw(p)
}

func (s *setting) draw(p []byte) {
	if s.tape != nil {
		s.tape.random(s.world, p)
	} else {
		s.world.Random(p)
	}
}

// maxQuestions bounds what a cached load has to ask again.
const maxQuestions, maxQuestionLength = 1000, 300

// Ask implements op.Context.
func (g *guest) Ask(question broker.Question) string {
	answer := g.project.Broker.Answer(question)
	switch {
	case !g.task.isLoad:
	case len(g.answers) >= maxQuestions || len(question) > maxQuestionLength:
		g.limitReuse(withinProcess)
	case g.answers == nil:
		g.answers = map[broker.Question]string{question: answer}
	default:
		g.answers[question] = answer
	}
	return answer
}

// MemoryUsed implements op.Context.
func (g *guest) MemoryUsed() policy.Size { return g.instance.MemoryUsed() }

// Effects implements op.Context.
func (g *guest) Effects() *broker.Scope {
	// The stack is taken now, since a background request has none.
	if g.rehearsing() {
		g.task.askedAt = g.task.depth
		return g.effectsFrom(g.stackFrames(importSite{}))
	}
	caller := g.Caller()
	return g.scope().From(func() string { return caller })
}

// FindPlaceholder implements op.Context.
func (g *guest) FindPlaceholder(data []byte) []byte { return g.project.Broker.FindPlaceholder(data) }

// scope opens the task's scope on first use. It ends at the task's time limit, with no grace.
func (g *guest) scope() *broker.Scope {
	t := g.task
	if t.scope == nil {
		t.scope = g.project.Broker.Begin(t.workContext(), t.attempt)
	}
	return t.scope
}

func (t *task) workContext() context.Context {
	if t.workCtx == nil {
		t.workCtx, t.endWork = context.WithCancel(t.ctx)
	}
	return t.workCtx
}

// Caller implements op.Context. It prefers the project's own code to its packages.
func (g *guest) Caller() string {
	var innermost string
	for _, line := range g.rawFrames() {
		frame, ok := g.locate(line)
		if !ok {
			continue
		}
		place := fmt.Sprintf("%s:%d", frame.path, frame.line)
		if !frame.inPackage() {
			return place
		}
		innermost = cmp.Or(innermost, place)
	}
	return innermost
}

func (g *guest) forbiddenAPI(args op.Args) (sandbox.Value, error) {
	return nil, op.Throw("PermissionError", "ERR_ACCESS_DENIED", g.Effects().Forbid(args.String(0)).Error()+op.CalledFrom(g))
}

func (g *guest) unsupportedAPI(args op.Args) (sandbox.Value, error) {
	if g.rehearsing() {
		g.Effects().Note(policy.Effect{Kind: broker.KindUnsupported, Target: args.String(0)})
	}
	return nil, op.Unsupported(g, args.String(0))
}
