package operate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// Advance does the work that a run owes to the engine, and says why it stopped.
// It fails if a step failed or cannot run.
func (d *Desk) Advance(ctx context.Context, runID string) error {
	stored, err := d.find(ctx, runID)
	if err != nil {
		return err
	}
	if d.leftToWorkers(stored) {
		return d.requeue(ctx, stored)
	}
	var settled settlements
	run, err := d.Load(ctx, stored, func(event engine.Event) {
		if settled.observe(event); event.Kind == engine.StepStarted {
			d.say("→ %s", event.Step.Name)
		}
	})
	if err != nil {
		return err
	}
	defer run.Release()
	next, err := run.Look(ctx)
	if err != nil {
		return err
	}
	d.preamble(run)
	expected := owed(run, next)
	if len(expected) > 0 {
		d.say("Owed to the engine: %s.", quoted(expected))
	}

	reply, err := run.Advance(ctx)
	d.consequences(run, settled, reply)
	if err != nil {
		d.warn("Run %s can be continued with: %s", runID, d.CodeCommand("run", "advance", runID))
		return err
	}
	d.takenByOthers(run, expected, reply.Ran)
	reasons, fine := d.stops(run, reply)
	switch now := run.Record(); {
	case next.Need == engine.NeedRepair:
		d.say("The engine can run nothing now: %s.", strings.TrimSuffix(strings.Join(reasons, "; "), "."))
	case next.Need != engine.NeedAdvance:
		d.say("Nothing is owed to the engine: %s.", strings.TrimSuffix(strings.Join(reasons, "; "), "."))
	case now.Phase != record.PhaseCompleted || !fine:
		for _, reason := range reasons {
			d.say("Stopped: %s", reason)
		}
	}
	if now := run.Record(); now.Terminal {
		d.pendingFinalizers(now, reply.Next)
	}
	if now := run.Record(); !fine && !now.Terminal {
		d.say("Run %s stays open (phase '%s'): %s shows more.", runID, now.Phase, d.Command("run", "inspect", runID))
	} else {
		d.say("Run %s: phase '%s'", runID, now.Phase)
	}
	if !fine {
		return ErrReported
	}
	return nil
}

// requeue is Advance for a run whose code and grants are the workers'.
func (d *Desk) requeue(ctx context.Context, stored *record.Run) error {
	run, err := d.handOver(ctx, stored, nil)
	if err != nil {
		return err
	}
	next, err := run.Look(ctx)
	if err == nil {
		err = d.Wake(ctx, run.Record().Summary())
	}
	if err != nil {
		return err
	}
	if next.Need == engine.NeedAdvance || next.Need == engine.NeedAnswer && stored.Trigger != record.TriggerMCP {
		d.say("Run %s is queued, and a worker goes on with it.", stored.ID)
		return nil
	}
	reasons, fine := d.stops(run, engine.Reply{Next: next})
	d.say("No worker can move run %s now: %s.", stored.ID, strings.TrimSuffix(strings.Join(reasons, "; "), "."))
	if !fine {
		return ErrReported
	}
	return nil
}

func (d *Desk) preamble(run *Loaded) {
	now, source := run.Record(), "the OS user"
	if run.Program.BySource == "ambient" {
		source = "REALM_OPERATOR"
	}
	comparison := "same as the run's last record"
	switch recorded := len(now.Identities) > 0; {
	case !recorded && run.Identity == nil:
		comparison = "neither side records project code"
	case !recorded || run.Identity == nil:
		comparison = "not comparable (only one side records project code)"
	case run.Drift() != nil:
		comparison = "differs from the run's last record"
	}
	last := "none recorded"
	for _, entry := range now.Evidence {
		if entry.DrivenBy.By != "" {
			last = fmt.Sprintf("%s (via %s)", entry.DrivenBy.By, entry.DrivenBy.Channel)
		}
	}
	d.say("Advancing run %s (workflow '%s') from %s.", now.ID, now.WorkflowID, run.Workflow.SourceDir)
	d.say("This program: %s (from %s) · project code: %s.", run.Program.By, source, comparison)
	d.say("Last recorded driver: %s.", last)
}

func (d *Desk) takenByOthers(run *Loaded, expected, ran []string) {
	for _, name := range expected {
		if slices.Contains(ran, name) || run.Workflow.Step(name).Execution != workflow.Auto {
			continue
		}
		claim := run.Record().Claims[name]
		by, at := claim.Holder, claim.Since
		for _, entry := range run.Record().Evidence {
			if entry.Step == name && run.Record().State(name).Settled() {
				by, at = entry.DrivenBy, entry.StartedAt
			}
		}
		if by.By != "" && run.Record().Settled[name].Outcome != record.OutcomeGate {
			d.say("• Step '%s' was taken by %s at %s; not run here.", name, by.By, at)
		}
	}
}

// stops says why the engine has stopped, and whether nothing went wrong.
func (d *Desk) stops(run *Loaded, reply engine.Reply) (reasons []string, fine bool) {
	now := run.Record()
	add := func(format string, args ...any) { reasons = append(reasons, fmt.Sprintf(format, args...)) }
	if reply.Err != nil {
		add("'%s' failed: %s", reply.Step, reply.Err.Message)
	}
	if now.Terminal {
		add("the run has ended (%s)", now.Phase)
		guardFailed := now.SealedBy.Arm == record.ArmGuardResolutionError && slices.Contains(reply.Ran, now.SealedBy.Step)
		return reasons, reply.Err == nil && !guardFailed && reply.Next.Need != engine.NeedRepair
	}
	if gate := now.PendingGate; gate != nil {
		add("a gate is open at '%s' — answer it with %s --choice <%s>",
			gate.Step, d.CodeCommand("run", "respond", now.ID, "--gate", gate.ID), strings.Join(gate.Choices, "|"))
	}
	eligible, obstacles := run.Eligible()
	if reply.Next.Need == engine.NeedRepair {
		obstacles = reply.Next.Obstacles
	}
	for _, o := range obstacles {
		switch o.Check {
		case engine.CheckCapability:
			add("'%s' cannot run here (capability): %s", o.Step, o.Why)
		case engine.CheckInterrupted:
			add("%s If that is safe: %s", o, d.Command("run", "reclaim", now.ID, "--step", o.Step, "--force"))
		default:
			add("%s", o)
		}
	}
	for _, step := range eligible {
		if step.Execution == workflow.Agent {
			add("%s", d.agentReady(now, step.Name))
		}
	}
	for _, h := range run.Holdings() {
		if !h.Gated && !h.Stale() {
			add("'%s' is in flight in another program (%s)", h.Step, h.Holder.By)
		}
	}
	if left := owed(run, reply.Next); len(left) > 0 {
		add("%s can still run — go on with %s", quoted(left), d.CodeCommand("run", "advance", now.ID))
	}
	if len(reasons) == 0 {
		add("nothing is ready to run now")
	}
	return reasons, reply.Err == nil && len(obstacles) == 0
}
