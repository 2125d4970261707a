package palisade

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// Run is one run of a workflow. One goroutine uses it at a time, and the caller
// closes it. Other processes, the realm command among them, may share the run.
type Run struct {
	workflow     *Workflow
	ownsWorkflow bool // it was loaded for this run alone
	driver       *engine.Driver
}

// Drive runs every step that it can, recovery steps and finalizers included, and says
// what the run then needs: engine.NeedNothing once it has ended. It never waits for a
// person or another process. A failed step is no error; the record's Phase tells of it.
// An error is the store's or ctx's, and the run can then be driven again.
func (r *Run) Drive(ctx context.Context) (engine.Next, error) {
	for {
		reply, err := r.driver.Advance(ctx)
		if err != nil || reply.Next.Need != engine.NeedAdvance {
			return reply.Next, err
		}
	}
}

// Prompt returns a step's prompt, with its expressions filled in. It is empty if the step has none.
func (r *Run) Prompt(step string) (string, error) { return r.driver.Prompt(step) }

// Answer gives an agent step its answer, which is anything that encoding/json writes
// as an object. Steps that follow may run; call Drive next. If the answer does not
// fit the step's schema, the error is an *engine.Error.
func (r *Run) Answer(ctx context.Context, step string, answer any) error {
	if found := r.workflow.project.Workflow.Step(step); found == nil || found.Execution != workflow.Agent {
		return fmt.Errorf("'%s' is not an agent step", step)
	}
	value, err := object("the answer", answer)
	if err != nil {
		return err
	}
	reply, err := r.driver.Execute(ctx, step, engine.Answer{Value: value, By: "program"})
	if err != nil || reply.Taken {
		return err
	}
	return refusal(reply)
}

// Respond answers the gate that the record has as PendingGate. Call Drive next. It
// fails unless the gate then has that choice, as when another answer or its expiry came first.
func (r *Run) Respond(ctx context.Context, choice engine.Choice) error {
	reply, err := r.driver.Respond(ctx, choice)
	if err != nil {
		return err
	}
	for _, settled := range r.Record().Settled {
		if settled.Token == choice.GateID && settled.Choice == choice.Choice {
			return nil
		}
	}
	return refusal(reply)
}

func refusal(reply engine.Reply) error {
	if reply.Err != nil {
		return reply.Err
	}
	return errors.New(reply.Hint)
}

// Record returns the run as the latest call left it, with its ID, phase and evidence. The caller must not change it.
func (r *Run) Record() *record.Run { return r.driver.Record() }

// Output returns the output of a step that has completed, and otherwise a missing value.
func (r *Run) Output(step string) jsonv.Value {
	if run := r.Record(); run.State(step) == record.Completed {
		for _, entry := range slices.Backward(run.Evidence) {
			if entry.Step == step {
				return entry.Output
			}
		}
	}
	return jsonv.Value{}
}

// Close frees the run's sandbox. An open run stays in the store, for [Workflow.Open].
func (r *Run) Close() {
	if r.driver != nil {
		r.driver.Close()
	}
	if r.ownsWorkflow {
		r.workflow.Close()
	}
}
