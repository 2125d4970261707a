package operate

import (
	"context"
	"fmt"
	"slices"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/identity"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const workerGoesOn = "The run is queued, and a worker takes it on."

// Respond answers a gate. It succeeds if the gate ends up with that choice.
func (d *Desk) Respond(ctx context.Context, runID string, choice engine.Choice) error {
	var settled settlements
	stored, err := d.find(ctx, runID)
	if err != nil {
		return err
	}
	load := d.Load
	if d.leftToWorkers(stored) {
		load = d.handOver
	}
	run, err := load(ctx, stored, settled.observe)
	if err != nil {
		return err
	}
	defer run.Release()
	reply, err := run.Respond(ctx, choice)
	d.consequences(run, settled, reply)
	if err != nil {
		return err
	}
	if reply.Err == nil {
		verb := "Responded"
		if reply.AnswerIgnored {
			verb = "Not recorded"
		}
		d.say("%s: %s | choice '%s' | new state '%s'", verb, runID, choice.Choice, run.Record().Phase)
	}
	d.whatIsLeft(run, reply.Next)
	if reply.Err != nil {
		return d.explain(reply.Err)
	}
	return nil
}

// settlements are the steps that one call settled, in order.
type settlements []engine.Event

func (s *settlements) observe(event engine.Event) {
	if event.Kind == engine.StepSettled && event.Evidence != nil {
		*s = append(*s, event)
	}
}

// consequences tells of the guards and finalizers that a call dealt with.
func (d *Desk) consequences(run *Loaded, settled settlements, reply engine.Reply) {
	ending := run.Record().Ending
	for _, event := range settled {
		switch name := event.Step.Name; {
		case event.Step.Execution == workflow.Finalizer:
			d.say("finalizer '%s': %s", name, event.State)
		case event.Step.Execution == workflow.Guard:
			d.guard(event, ending)
		case ending.SealedBy == record.Seal{Arm: record.ArmGateRejectAbort, Step: name}:
			d.say("%s", ending.Reason)
		}
	}
	for _, warning := range reply.Warnings {
		if warning != identity.ChangedWarning { // said in full when the code was loaded
			d.warn("⚠ %s", warning)
		}
	}
}

func (d *Desk) guard(event engine.Event, ending record.Ending) {
	switch name := event.Step.Name; {
	case event.State == record.Failed:
		d.say("Guard step '%s' failed with a resolution error. Run is terminated.", name)
	case ending.SealedBy == record.Seal{Arm: record.ArmGuardAbort, Step: name}:
		d.say("Guard step '%s' aborted the run.", name)
		if ending.Abort.Message != "" {
			d.say("Reason: %s", ending.Abort.Message)
		}
	case ending.SealedBy == record.Seal{Arm: record.ArmGuardPassComplete, Step: name}:
		d.say("Guard step '%s' passed and completed the run.", name)
	case event.State == record.Completed:
		d.say("Guard step '%s' passed.", name)
	}
}

// whatIsLeft gives the command that takes a run on from here.
func (d *Desk) whatIsLeft(run *Loaded, next engine.Next) {
	id := run.Record().ID
	switch owed := owed(run, next); {
	case d.leftToWorkers(run.Record()):
		if next.Need == engine.NeedAdvance || next.Need == engine.NeedAnswer && run.Record().Trigger == record.TriggerWebhook {
			d.say(workerGoesOn)
		}
	case run.Record().Terminal:
		d.pendingFinalizers(run.Record(), next)
	case len(owed) > 0:
		d.say("Owed to the engine: %s — %s runs them, unless a process is waiting at the gate.", quoted(owed), d.CodeCommand("run", "advance", id))
	case next.Need == engine.NeedAnswer:
		d.say("Next: %s", d.agentReady(run.Record(), next.Step))
	}
}

func (d *Desk) agentReady(run *record.Run, step string) string {
	return fmt.Sprintf("an agent step is ready: '%s' — drive it with %s", step, d.CodeCommand("agent", "--run-id", run.ID))
}

// owed lists the steps that the engine can run or decide now.
func owed(run *Loaded, next engine.Next) (names []string) {
	if next.Need != engine.NeedAdvance {
		return nil
	}
	if run.Record().Terminal {
		return run.Record().OwedFinalizers()
	}
	steps, _ := run.Eligible()
	for _, step := range steps {
		if step.Execution == workflow.Auto {
			names = append(names, step.Name)
		}
	}
	if next.Step != "" && !slices.Contains(names, next.Step) {
		names = slices.Insert(names, 0, next.Step)
	}
	return names
}

// pendingFinalizers says why an ended run still owes some, and how to run them.
func (d *Desk) pendingFinalizers(run *record.Run, next engine.Next) {
	owed := run.OwedFinalizers()
	for _, name := range owed {
		d.say("finalizer '%s': pending", name)
	}
	switch {
	case len(owed) == 0:
	case next.Need == engine.NeedWait:
		d.warn("⚠ Finalizer '%s' is running in another process.", next.Step)
	default:
		for _, obstacle := range next.Obstacles {
			d.warn("⚠ Finalizer %s", obstacle)
		}
		d.warn("Run them with this command, adding any grants that they need:")
		d.warn("  %s", d.CodeCommand("run", "drain", run.ID, "--force"))
	}
}
