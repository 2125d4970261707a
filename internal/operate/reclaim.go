package operate

import (
	"context"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

func claimState(h engine.Holding) string {
	switch {
	case h.Gated:
		return "waiting at a gate"
	case h.Stale():
		return "claim_stale"
	}
	return "healthy"
}

// Claims lists a run's claims.
func (d *Desk) Claims(ctx context.Context, runID string) error {
	run, err := d.open(ctx, runID)
	if err != nil {
		return err
	}
	holdings := run.Holdings()
	if len(holdings) == 0 || run.Record().Terminal {
		d.say("Run '%s' has no claim to free (phase: '%s').", runID, run.Record().Phase)
		return nil
	}
	d.say("Claims of run '%s':", runID)
	for _, h := range holdings {
		if h.Deadline == nil || h.Gated {
			d.say("  • %s: %s", h.Step, claimState(h))
		} else {
			d.say("  • %s: %s  (deadline: %s)", h.Step, claimState(h), h.Deadline)
		}
		if h.Stale() {
			d.say("    If it is safe to run it again: %s", d.Command("run", "reclaim", runID, "--step", h.Step, "--force"))
		}
	}
	return nil
}

// Reclaim frees one step's claim, even a healthy one.
func (d *Desk) Reclaim(ctx context.Context, runID, step string) error {
	run, err := d.open(ctx, runID)
	if err != nil {
		return err
	}
	for _, h := range run.Holdings() {
		if h.Step != step {
			continue
		}
		if err := run.Reclaim(ctx, step, h.Claim); err != nil {
			return d.explain(err)
		}
		if !h.Stale() {
			d.warn("⚠ The claim was healthy: %s still works on '%s', and its result will be discarded.", h.Holder.By, step)
		}
		d.say("Reclaimed '%s' (was %s). It runs again when run %s is continued.", step, claimState(h), runID)
		return nil
	}
	definition, err := d.definition(ctx, run.Record())
	if err != nil {
		return err
	}
	if definition.Step(step) == nil {
		return d.refuse("Step '%s' not found in workflow '%s'", step, definition.ID)
	}
	d.say("Step '%s' is not in progress. Nothing to reclaim.", step)
	return nil
}

// ReclaimAll lists or frees the stale claims of steps that can safely run twice.
func (d *Desk) ReclaimAll(ctx context.Context, which Selection, force bool) error {
	type selection struct {
		runID string
		engine.Holding
	}
	var selected []selection
	cutoff, open := which.cutoff(), store.Query{WorkflowID: which.Workflow, Unfinished: true}
	claimed := func(s record.Summary) bool { return s.InProgress > 0 && s.OwedFinalizers == 0 }
	if err := d.each(ctx, open, claimed, func(stored *record.Run) error {
		run, err := d.attach(ctx, stored)
		if err != nil {
			return err
		}
		for _, h := range run.Holdings() {
			if h.Repeatable && h.Stale() && !h.StaleSince.After(cutoff) {
				selected = append(selected, selection{stored.ID, h})
			}
		}
		return nil
	}); err != nil {
		return err
	}
	switch {
	case len(selected) == 0:
		d.say("No idempotent step has a stale claim. Nothing to reclaim.")
	case !force:
		d.say("%d claim(s) WOULD be auto-reclaimed (add --force to do it):", len(selected))
		for _, s := range selected {
			d.say("  • %s  %s", s.runID, s.Step)
		}
	default:
		freed := 0
		for _, s := range selected {
			run, err := d.open(ctx, s.runID)
			if err == nil {
				err = run.Reclaim(ctx, s.Step, s.Claim)
			}
			if d.note(s.runID, err); err == nil {
				d.say("  ✓ %s  %s", s.runID, s.Step)
				freed++
			}
		}
		d.say("Reclaimed %d/%d selected claim(s).", freed, len(selected))
	}
	return d.outcome()
}
