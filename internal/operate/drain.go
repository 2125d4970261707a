package operate

import (
	"context"
	"fmt"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/store"
)

// Draining says how far a drain goes.
type Draining struct {
	Force   bool // act, and do not only list
	Expired bool // also carry out the expiry of overdue gates
}

// overdue returns the gate whose expiry this drain carries out, or nil.
func (how Draining) overdue(run *record.Run) *record.Gate {
	if gate := run.PendingGate; how.Expired && gate != nil && gate.Due(time.Now()) {
		return gate
	}
	return nil
}

func expiry(gate *record.Gate) string {
	if gate.OnExpiry == string(workflow.ExpiryAbort) {
		return gate.OnExpiry
	}
	return fmt.Sprintf("%s '%s'", gate.OnExpiry, gate.DefaultChoice)
}

// Drain lists or runs the finalizers that one run owes.
func (d *Desk) Drain(ctx context.Context, runID string, how Draining) error {
	stored, err := d.find(ctx, runID)
	if err != nil {
		return err
	}
	load := d.Load
	if d.leftToWorkers(stored) && !how.Force { // this host may lack the project
		load = d.handOver
	}
	var settled settlements
	run, err := load(ctx, stored, settled.observe)
	if err != nil {
		return err
	}
	defer run.Release()
	if _, err := run.Look(ctx); err != nil {
		return err
	}
	switch now := run.Record(); {
	case !now.Terminal && how.overdue(now) == nil:
		text := fmt.Sprintf("Run '%s' is not terminal (phase: '%s') — nothing to drain.", runID, now.Phase)
		if (Draining{Expired: true}).overdue(now) != nil {
			text += " Its gate has expired; add --expired to act on that."
		}
		if how.Force {
			return d.refuse("%s", text)
		}
		d.say("%s", text)
	case now.Terminal && len(now.OwedFinalizers()) == 0:
		d.say("Run '%s' has no pending finalizers. Nothing to drain.", runID)
	case !how.Force:
		d.say("Run '%s' WOULD be drained:", runID)
		d.preview(run.Driver, how)
		d.say("Add --force to do it.")
	default:
		if err := d.drain(ctx, run, &settled, how); err != nil {
			return err
		}
		d.say("Drained run '%s'.", runID)
	}
	return nil
}

func (d *Desk) preview(run *engine.Driver, how Draining) {
	if gate := how.overdue(run.Record()); gate != nil {
		d.say("  • gate '%s' expired at %s: would be enacted (%s)", gate.Step, gate.ExpiresAt, expiry(gate))
	}
	for _, name := range run.Record().OwedFinalizers() {
		state := "actionable — no process is running it"
		if run.Leased(name) {
			state = "lease held by a live process"
		}
		d.say("  • [%d] %s: %s", run.Record().Finalizers[name].Rank, name, state)
	}
}

// drain fails if a finalizer is still owed afterwards.
func (d *Desk) drain(ctx context.Context, run *Loaded, settled *settlements, how Draining) error {
	gate := how.overdue(run.Record())
	if gate == nil && !run.Record().Terminal {
		return nil // answered or resumed meanwhile
	}
	reply, err := run.Drain(ctx)
	if gate != nil && len(*settled) > 0 && (*settled)[0].Step.Name == gate.Step {
		d.say("✓ gate enacted (%s).", expiry(gate))
	}
	d.consequences(run, *settled, reply)
	if err != nil {
		return err
	}
	if reply.Next.Need == engine.NeedRepair && reply.Next.Obstacles[0].Check == engine.CheckPolicy {
		reply.Next.Obstacles[0].Why = "it failed after a refusal, and the run had other grants, so it stays pending."
	}
	d.whatIsLeft(run, reply.Next)
	if owed := run.Record().OwedFinalizers(); len(owed) > 0 {
		return d.refuse("Run '%s' still owes %s.", run.Record().ID, quoted(owed))
	}
	return nil
}

// DrainAll is Drain for every run that has something to drain.
func (d *Desk) DrainAll(ctx context.Context, how Draining) error {
	var ids []string
	wanted := func(s record.Summary) bool { return s.OwedFinalizers > 0 || how.Expired && !s.GateExpiresAt.IsZero() }
	if err := d.each(ctx, store.Query{Unfinished: true}, wanted, func(run *record.Run) error {
		if len(run.OwedFinalizers()) > 0 || how.overdue(run) != nil {
			ids = append(ids, run.ID)
		}
		return nil
	}); err != nil {
		return err
	}
	switch {
	case len(ids) == 0:
		d.say("No runs have pending finalizers. Nothing to drain.")
	case !how.Force:
		d.say("%d run(s) WOULD be drained:", len(ids))
		for _, id := range ids {
			run, err := d.open(ctx, id)
			if d.note(id, err); err == nil {
				d.say("%s", id)
				d.preview(run, how)
			}
		}
		d.say("Add --force to do it.")
	default:
		drained := 0
		for i := 0; i < len(ids) && ctx.Err() == nil; i++ {
			err := d.drainOne(ctx, ids[i], how)
			if d.note(ids[i], err); err == nil {
				d.say("  ✓ %s: drained", ids[i])
				drained++
			}
		}
		d.say("Drained %d/%d run(s).", drained, len(ids))
		d.failed = d.failed || ctx.Err() != nil
	}
	return d.outcome()
}

func (d *Desk) drainOne(ctx context.Context, runID string, how Draining) error {
	var settled settlements
	run, err := d.load(ctx, runID, settled.observe)
	if err != nil {
		return err
	}
	defer run.Release()
	return d.drain(ctx, run, &settled, how)
}

// Void cancels a finalizer that a run owes.
func (d *Desk) Void(ctx context.Context, runID, finalizer string) error {
	run, err := d.open(ctx, runID)
	if err != nil {
		return err
	}
	if err := run.Void(ctx, finalizer); err != nil {
		return d.explain(err)
	}
	d.say("Voided finalizer '%s' of run '%s'. It will not run.", finalizer, runID)
	return nil
}
