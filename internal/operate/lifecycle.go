package operate

import (
	"context"
	"maps"
	"slices"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

// Resume reopens a failed or abandoned run.
func (d *Desk) Resume(ctx context.Context, runID, from string, force bool) error {
	run, err := d.open(ctx, runID)
	if err != nil {
		return err
	}
	voided, err := run.Resume(ctx, from, force)
	if err != nil {
		return d.explain(err)
	}
	now := run.Record()
	for _, name := range slices.Sorted(maps.Keys(now.Finalizers)) {
		if slices.Contains(voided, name) {
			d.warn("⚠ Finalizer '%s' was pending, and is voided. The run's next ending chooses its finalizers afresh.", name)
		} else if now.State(name).Settled() {
			d.warn("⚠ Finalizer '%s' has already run, and will not run again.", name)
		}
	}
	for _, h := range run.Holdings() {
		if !h.Repeatable {
			d.warn("⚠ Step '%s' was cut off, and is not idempotent. If it is safe to run it again: %s",
				h.Step, d.Command("run", "reclaim", runID, "--step", h.Step, "--force"))
		}
	}
	if from == "" {
		d.say("Resumed run '%s': run reset to 'running'.", runID)
	} else {
		d.say("Resumed run '%s': step '%s' re-enabled and run reset to 'running'.", runID, from)
	}
	if d.leftToWorkers(now) {
		d.say(workerGoesOn)
	} else {
		d.say("Drive it with: %s", d.Command("agent", "--run-id", runID))
	}
	return nil
}

// Abandon ends an open run. With force it cancels an open gate.
func (d *Desk) Abandon(ctx context.Context, runID, reason string, force bool) error {
	run, err := d.open(ctx, runID)
	if err != nil {
		return err
	}
	now := run.Record()
	if err := run.Abandon(ctx, reason, force); err != nil {
		if err = d.explain(err); now.PendingGate != nil && !force {
			d.warn("Answer it, or cancel it with: %s", d.Command("run", "abandon", runID, "--force"))
		}
		return err
	}
	d.say("Run '%s' abandoned (phase: 'abandoned'). Reason: %s.", runID, now.Reason)
	for _, h := range run.Holdings() {
		if !h.Stale() {
			d.warn("⚠ Step '%s' is still running in another process. It is not stopped, and its result will be discarded.", h.Step)
		}
	}
	if owed := now.OwedFinalizers(); len(owed) > 0 && d.leftToWorkers(now) {
		d.say("Still owed: %s. %s", quoted(owed), workerGoesOn)
	} else if len(owed) > 0 {
		d.say("No finalizer was run. Still owed: %s. Run them with: %s", quoted(owed), d.Command("run", "drain", runID, "--force"))
	} else {
		d.say("No finalizer was run.")
	}
	d.say("To start afresh, take its params from: %s", d.Command("run", "inspect", runID, "--json"))
	return nil
}

// Cleanup abandons the open runs that have been idle for long.
func (d *Desk) Cleanup(ctx context.Context, which Selection, dryRun bool) error {
	var ids []string
	owing, cutoff := 0, which.cutoff()
	old := func(s record.Summary) bool { return !s.UpdatedAt.After(cutoff) }
	err := d.each(ctx, store.Query{WorkflowID: which.Workflow, Phase: record.PhaseRunning}, old, func(stored *record.Run) error {
		run, err := d.attach(ctx, stored)
		if err != nil {
			return err
		}
		swept := run.Idle(cutoff)
		if !dryRun {
			swept, err = run.Sweep(ctx, cutoff)
		}
		if swept {
			ids, owing = append(ids, stored.ID), owing+min(len(run.Record().OwedFinalizers()), 1)
		}
		return err
	})
	verb := "Marked"
	if dryRun {
		verb = "Would mark"
	}
	d.say("%s %d run(s) as abandoned.", verb, len(ids))
	for _, id := range ids {
		d.say("  • %s", id)
	}
	switch {
	case err != nil:
		return err
	case owing > 0:
		d.say("No finalizer was run. %d run(s) still owe some. List them with: %s", owing, d.Command("run", "drain", "--all"))
	case len(ids) > 0 && !dryRun:
		d.say("No finalizer was run.")
	}
	return d.outcome()
}
