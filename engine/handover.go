package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const (
	firstLook = 2 * time.Millisecond
	lastLook  = 250 * time.Millisecond
)

// lacks returns an obstacle if a step's code is not to be had. Of others' code, only the record tells.
func (d *Driver) lacks(step *workflow.Step) *Obstacle {
	if !d.engine.config.HandOver {
		return d.engine.lacks(step)
	}
	if block, blocked := d.run.CapabilityBlocks[step.Name]; blocked {
		return new(lastLacked(step, block))
	}
	return nil
}

// handOver replies to a caller that names an auto step. Whoever takes the step gives it the engine's input.
func (t *draft) handOver(step *workflow.Step, input jsonv.Value) {
	if own := t.engineInput(step); len(input.Fields()) > 0 && !input.Equal(own) {
		t.refuse(step.Name, denied("Step '%s' is run by a worker, which takes no input from the caller. Nothing was recorded.", step.Name))
	} else if !t.admit(step) {
		t.refuse(step.Name, denied("%s", t.nodes[step.Index].obstacle))
	}
}

// Busy reports whether, at the latest call, the engine's work was due or under way.
func (d *Driver) Busy() bool {
	need := d.need().Need
	return need == NeedAdvance || need == NeedWait || need == NeedAnswer && slices.ContainsFunc(d.Holdings(), func(h Holding) bool {
		return !h.Stale() && d.plan.Step(h.Step).Execution == workflow.Auto
	})
}

// Await waits for other drivers until the run is no longer Busy, or ctx ends. To the reply
// of a call that went well it adds what the evidence shows after the first seen entries.
func (d *Driver) Await(ctx context.Context, reply Reply, seen int) Reply {
	for pause := firstLook; d.Busy() && ctx.Err() == nil; pause = min(pause+pause/4, lastLook) {
		select {
		case <-ctx.Done():
		case <-time.After(pause):
			_, _ = d.Look(ctx) // what the call stored stands, so a store that is away is only waited for
		}
	}
	reply.Ran, reply.Next = nil, d.need()
	if reply.Action != ActionStop {
		reply.Hint = ""
	}
	counted := map[string]bool{}
	for i := seen; i < len(d.run.Evidence); i++ {
		d.recount(&reply, &d.run.Evidence[i], counted)
	}
	d.finishReply(&reply)
	return reply
}

// recount adds an entry to a reply, as the driver that wrote it would have.
func (d *Driver) recount(reply *Reply, entry *record.Evidence, counted map[string]bool) {
	step := d.plan.Step(entry.Step)
	if step == nil || step.Execution == workflow.Agent || entry.Kind == record.KindGateResponse {
		return
	}
	if entry.Warn != "" {
		reply.Warnings = append(reply.Warnings, entry.Warn)
	}
	n := &d.nodes[step.Index]
	if !counted[step.Name] {
		reply.Ran, counted[step.Name] = append(reply.Ran, step.Name), true
		if n.state == record.Failed && step.Execution == workflow.Finalizer {
			reply.Warnings = append(reply.Warnings, n.failure)
		}
	}
	switch {
	case d.run.SealedBy == record.Seal{Arm: record.ArmHandlerAbort, Step: step.Name}:
		reply.Hint = cmp.Or(reply.Hint, d.run.Reason)
	case n.state == record.Failed && step.Execution == workflow.Auto && reply.Err == nil:
		code := n.last.ErrorCode
		if n.last.ExhaustedBy != "" {
			code = CodeRetryExhausted
		}
		action, then := ActionReportToUser, "The run went on with the steps that follow a failure."
		if d.ending != nil {
			action = ActionStop
		}
		if d.run.Phase == record.PhaseFailed {
			then = "Run is terminated."
		}
		reply.Status, reply.Step, reply.Err, reply.Action = StatusError, step.Name, newError(code, action, "%s", n.failure), action
		reply.Hint = fmt.Sprintf("Step '%s' failed. %s", step.Name, then)
	}
}
