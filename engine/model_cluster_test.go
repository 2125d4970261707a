package engine_test

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// One process at a time must agree with the model in the order of every list,
// however often a draft is rolled back, the process dies, or it hands the run over.
func TestScheduleAgreesWithModel(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		c := newCluster(t, dir, rapid.Bool().Draw(t, "calm"), 1)
		c.runs.intrude = func() bool { return c.random.IntN(3) == 0 }
		c.compare(outline)
	})
}

// Racing processes may settle steps in another order, but the audit holds, and a calm run ends alike.
func TestRacingDriversAgreeWithModel(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		calm := rapid.Bool().Draw(t, "calm")
		newCluster(t, dir, calm, rapid.IntRange(2, 3).Draw(t, "processes")).compare(func(run *record.Run) string {
			if !calm {
				return ""
			}
			sorted := func(list []string) []string { return slices.Sorted(slices.Values(list)) }
			return fmt.Sprint(run.Phase, sorted(run.Completed), sorted(run.Failed), sorted(run.Skipped), run.InProgress)
		})
	})
}

// cluster is processes that share a run. Only one moves at a time, from one
// use of the store or the code to the next, so a seed gives one interleaving.
type cluster struct {
	*audit
	definition *workflow.Definition
	runs       *memory
	clock      *clock
	random     *rand.Rand
	size       int
}

func newCluster(t *rapid.T, dir string, calm bool, size int) *cluster {
	c := &cluster{audit: newAudit(t, drawSteps(t, calm)), runs: &memory{}, size: size}
	c.random = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	c.clock = &clock{now: time.Date(2027, 3, 9, 8, 0, 0, 0, time.UTC), timers: map[*func()]time.Time{}}
	var lines []string
	for _, s := range c.steps {
		lines = append(lines, s.yaml())
	}
	t.Log(strings.Join(lines, "\n"))
	c.definition = load(t, dir, "", strings.Join(lines, "\n"))
	_, err := engine.New(engine.Config{Definition: c.definition, Store: c.runs, Clock: c.clock}).Start(t.Context(), engine.StartOptions{Params: parse(`{"yes":true}`)})
	check(t, err)
	return c
}

// compare takes the run to its end, and once more if it failed and can be resumed.
func (c *cluster) compare(view func(*record.Run) string) {
	want := &model{steps: c.steps}
	want.play()
	c.finish()
	equal(c.t, "run", view(c.runs.run), view(&want.run))
	if c.size == 1 {
		replaysAsItRan(c.t, c.definition, c.runs.run)
	}
	if c.runs.run.Phase != record.PhaseFailed {
		return
	}
	c.mended = c.runs.run.SealedBy.Step
	operator := c.newProcess(false)
	operator.pause = func() {}
	_, err := operator.open().Resume(c.t.Context(), c.mended, false)
	check(c.t, err)
	want.resume(c.mended)
	want.play()
	c.finish()
	equal(c.t, "resumed run", view(c.runs.run), view(&want.run))
}

func (c *cluster) finish() {
	live := make([]*process, c.size)
	for i := range live {
		live[i] = c.newProcess(c.random.IntN(3) == 0).start()
	}
	for turn, kills := 0, c.random.IntN(6); len(live) > 0; turn++ {
		equal(c.t, "the run ends in time", turn < 20_000, true)
		at := c.random.IntN(len(live))
		p := live[at]
		if kills > 0 && c.random.IntN(15) == 0 {
			kills--
			p.kill()
		}
		if _, goesOn := p.move(); goesOn {
			continue
		}
		if c.dead[p.id] = true; p.sawEnd {
			live = slices.Delete(live, at, at+1)
		} else {
			live[at] = c.newProcess(!p.handsOver && c.random.IntN(3) == 0).start()
		}
	}
	c.require(c.run.Phase != "" && len(c.owed) == 0, "the processes left before the end")
}

// process is a driver, its view of the store, and the people who use it.
type process struct {
	*cluster
	id                 string
	handsOver          bool
	sawEnd, reclaiming bool

	move        func() (struct{}, bool)
	pause, kill func()
}

func (c *cluster) newProcess(handsOver bool) *process {
	p := &process{cluster: c, id: fmt.Sprint("p", len(c.dead)), handsOver: handsOver}
	c.dead[p.id] = false
	return p
}

func (p *process) start() *process {
	p.move, p.kill = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if cause := recover(); cause != nil && cause != p {
				panic(cause)
			}
		}()
		p.pause = func() {
			if !yield(struct{}{}) {
				panic(p)
			}
		}
		p.drive(p.t.Context(), p.open())
	})
	p.t.Cleanup(p.kill)
	return p
}

func (p *process) open() *engine.Driver {
	config := engine.Config{Definition: p.definition, Store: p, Clock: p.clock, HandOver: p.handsOver}
	config.Extensions = &code{handlers: map[string]handler{"act": p.act}}
	d, err := engine.New(config).Open(p.t.Context(), p.runs.run.ID)
	check(p.t, err)
	return d
}

func (p *process) drive(ctx context.Context, d *engine.Driver) {
	for {
		next, err := d.Look(ctx)
		check(p.t, err)
		// Freeing a claim at once keeps a lone process to the model's order.
		if held := d.Holdings(); next.Need == engine.NeedRepair || p.size == 1 && len(held) > 0 && held[0].Stale() {
			p.reclaiming = true
			for _, h := range slices.DeleteFunc(held, func(h engine.Holding) bool { return !h.Stale() }) {
				p.require(p.settlers[h.Step] != h.Driver, h.Step, "is said to be cut off, but its process settled it")
				_ = d.Reclaim(ctx, h.Step, h.Claim) // refused if another process was first
			}
			p.reclaiming = false
			continue
		}
		switch next.Need {
		case engine.NeedNothing:
			p.sawEnd = true
			return
		case engine.NeedAnswer:
			_, err = d.Execute(ctx, next.Step, engine.Answer{Value: parse(`{"ok":true}`)})
		case engine.NeedChoice:
			if choice := p.step(next.Step).gate; choice == "approve" || choice == "reject" {
				_, err = d.Respond(ctx, engine.Choice{GateID: d.Record().PendingGate.ID, Choice: choice})
			} else {
				err = p.clock.Sleep(ctx, time.Second)
			}
		default:
			if _, err = d.Advance(ctx); err == nil && (p.handsOver || p.random.IntN(2) == 0) {
				return
			}
		}
		check(p.t, err)
	}
}

func (p *process) act(_ context.Context, call engine.HandlerCall) (engine.HandlerResult, error) {
	s := p.step(call.Step)
	attempt := p.called(p, s)
	p.pause()
	switch {
	case s.name == p.mended:
	case attempt <= s.stumbles:
		return engine.HandlerResult{}, &engine.Error{Message: "busy", Retryable: true}
	case s.action == "fail":
		return engine.HandlerResult{}, &engine.Error{Message: "broken"}
	case s.action == "abort":
		return engine.HandlerResult{Abort: new("enough")}, nil
	}
	return engine.HandlerResult{Data: parse(`{"ok":true}`)}, nil
}

func (p *process) Create(ctx context.Context, c record.Creation) error { return p.runs.Create(ctx, c) }
func (p *process) DriverID(context.Context) (string, error)            { return p.id, nil }

func (p *process) DriverAlive(_ context.Context, id string) (bool, error) {
	p.pause()
	return !p.dead[id], nil
}

func (p *process) Changes(ctx context.Context, id string, from int) ([]record.Change, error) {
	p.pause()
	return p.runs.Changes(ctx, id, from)
}

func (p *process) Append(ctx context.Context, change record.Change, summary record.Summary) error {
	if p.pause(); summary.Version != len(p.runs.changes) {
		return record.ErrConflict
	}
	if err := p.runs.Append(ctx, change, summary); err != nil {
		return err
	}
	for _, fact := range change.Facts {
		p.stored(p, fact)
	}
	p.pause()
	return nil
}
