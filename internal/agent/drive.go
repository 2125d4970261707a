// Package agent drives a run for as long as it can move, and says how it goes.
package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// A look at an unchanged run reads two keys, so it can be frequent.
const pollInterval = 100 * time.Millisecond

// ErrIncomplete means that the run did not complete. The Console has said why.
var ErrIncomplete = errors.New("the run did not complete")

// ErrAtGate means that the run waits at a gate, and the drive did not.
var ErrAtGate = fmt.Errorf("%w: it is at a gate", ErrIncomplete)

// ErrHeld means that a live driver holds a step, and the drive did not wait for it.
var ErrHeld = fmt.Errorf("%w: a step is in flight", ErrIncomplete)

const (
	operator = "operator"
	// The classes of drive failure that no provider reports.
	classRejected = "validation_rejected"
	classBudget   = "aborted_by_budget"
)

// Drive is one process's work on one run.
type Drive struct {
	Definition *workflow.Definition
	Driver     *engine.Driver
	Answers    Answers
	// Model is nil if there is none to ask.
	Model *Model
	// NoWait ends the drive at a gate, with ErrAtGate.
	NoWait bool
	// Yield ends the drive at a step that another driver holds, with ErrHeld.
	Yield   bool
	Console *Console
	// Discarded, if set, hears of a step's result that came too late to be recorded.
	Discarded func(step string, why *engine.Error)
}

// Run drives until the run ends, or can go no further, or ctx ends.
func (d *Drive) Run(ctx context.Context) error {
	d.Console.begin(d.Definition, d.Driver.Record)
	err := d.loop(ctx)
	d.Console.Status.Hide()
	if err != nil && ctx.Err() != nil {
		d.Console.interrupted(context.Cause(ctx))
		return ErrIncomplete
	}
	return err
}

func (d *Drive) loop(ctx context.Context) error {
	reply, err := d.Driver.Advance(ctx)
	for err == nil {
		d.Console.replied(reply)
		if d.Discarded != nil && tooLate(reply) {
			d.Discarded(reply.Step, reply.Err)
		}
		switch next := reply.Next; next.Need {
		case engine.NeedNothing:
			return d.Console.ended()
		case engine.NeedRepair:
			d.Console.obstructed(next.Obstacles)
			return ErrIncomplete
		case engine.NeedAnswer:
			reply, err = d.answer(ctx, d.Definition.Step(next.Step))
			continue
		case engine.NeedChoice:
			err = d.awaitChoice(ctx)
		case engine.NeedWait:
			if d.Yield {
				return ErrHeld
			}
			d.Console.waitingFor(next.Step)
			err = engine.RealWorld().Sleep(ctx, pollInterval)
		case engine.NeedAdvance: // recovery steps, after a failure
		}
		if err == nil {
			reply, err = d.Driver.Advance(ctx)
		}
	}
	return err
}

func tooLate(reply engine.Reply) bool {
	return reply.Err != nil && reply.Step != "" &&
		(reply.Err.Code == engine.CodeClaimLost || reply.Err.Code == engine.CodeStepAlreadySettled || reply.Err.Code == engine.CodeRunTerminal)
}

func (d *Drive) answer(ctx context.Context, step *workflow.Step) (engine.Reply, error) {
	value, given := d.Answers[step.Name]
	if !given && d.Model != nil {
		return d.ask(ctx, step)
	}
	d.Console.asking(step)
	if !given {
		d.Console.unanswered(step)
		return engine.Reply{}, ErrIncomplete
	}
	reply, err := d.Driver.Execute(ctx, step.Name, engine.Answer{Value: value, By: operator})
	if err != nil || !d.refused(reply, step) {
		return reply, err
	}
	d.Console.refused(step, reply.Err, step.Name)
	return reply, d.giveUp(ctx, record.DriveFailure{Step: step.Name, Provider: operator, ErrorClass: classRejected, Message: reply.Err.Message})
}

func (d *Drive) unstarted(step *workflow.Step) bool {
	return d.Driver.Record().State(step.Name) == record.NotStarted
}

// refused reports whether the engine turned an answer down, and the step is still due.
func (d *Drive) refused(reply engine.Reply, step *workflow.Step) bool {
	return reply.Status == engine.StatusError && d.unstarted(step)
}

func (d *Drive) giveUp(ctx context.Context, failure record.DriveFailure) error {
	if err := d.Driver.NoteFailure(context.WithoutCancel(ctx), failure); err != nil {
		return err
	}
	return ErrIncomplete
}

// awaitChoice returns when the open gate has been answered, or has expired in
// a way that the engine acts on.
func (d *Drive) awaitChoice(ctx context.Context) error {
	gate := *d.Driver.Record().PendingGate
	d.Console.gate(&gate)
	if d.NoWait {
		d.Console.staysOpen("")
		return ErrAtGate
	}
	fmt.Fprintln(d.Console.Progress, "   Waiting for approval...")
	for {
		if err := engine.RealWorld().Sleep(ctx, pollInterval); err != nil {
			return err
		}
		if err := d.Driver.Refresh(ctx); err != nil {
			return err
		}
		open := d.Driver.Record().PendingGate
		if open == nil || open.ID != gate.ID || gate.Due(time.Now()) {
			return nil
		}
	}
}
