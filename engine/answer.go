package engine

import (
	"context"
	"fmt"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// Answer is what a caller submits for a step: an agent step's result, or an
// auto step's input.
type Answer struct {
	Value jsonv.Value // missing means {}
	By    string      // recorded as answered_by, such as "operator"
	// Trace holds entries of {event, timestamp, data}. Only an agent step keeps them.
	Trace []jsonv.Value
	// Consultation is set if a model gave the answer.
	Consultation record.Consultation
}

// Execute runs the named auto or agent step, and then advances unless it failed
// or was refused.
func (d *Driver) Execute(ctx context.Context, step string, answer Answer) (Reply, error) {
	return d.drive(ctx, true, func(t *draft) { t.execute(step, answer) })
}

func (t *draft) execute(name string, answer Answer) {
	step := t.plan.Step(name)
	if step == nil {
		t.refuse(name, t.stepNotFound(name))
		return
	}
	if t.isEngaged(step) {
		t.add(record.Fact{Reset: name})
	}
	t.expireGate()
	t.conclude(record.Seal{Arm: record.ArmComplete}) // a guard that is ready from the start comes first
	if t.ending != nil {
		t.alreadyEnded()
		return
	}
	if standing := t.nodes[step.Index].standing; t.gate != nil || step.Execution == workflow.Guard || standing != ready && standing != parked {
		t.holdBack(name, ActionResolvePrecondition, fmt.Sprintf("Step '%s' is not eligible in the current run state.", name))
		return
	}
	if _, obstacle := t.checkPreconditions(step); obstacle != nil {
		t.holdBack(name, ActionStop, fmt.Sprintf("Precondition failed for step '%s'.", name))
		t.reply.Suggestion = obstacle.Why
		return
	}
	input := answer.Value.Or(jsonv.Object())
	if err := storable(input, t.engine.config.Limits); err != nil {
		t.refuse(name, newError(CodeLimitExceeded, ActionProvideInput, "The input for step '%s' %s", name, err))
		return
	}
	debug := input.Get("_debug")
	if !debug.IsZero() {
		input = input.Without("_debug")
	}
	switch err, lacking := checkInput(step, input), t.engine.lacks(step); {
	case step.Execution == workflow.Agent:
		answer.Value = input
		t.takeAnswer(step, answer, debug, err)
	case t.engine.config.HandOver:
		t.handOver(step, input)
	case err != nil:
		t.refuse(name, err)
	case lacking != nil:
		t.refuse(name, t.block(step, lacking))
	default:
		j := t.claim(step, input)
		j.named, t.reply.Taken = true, true
		t.start(j)
	}
}

func (t *draft) holdBack(step, action, hint string) {
	t.reply.Status, t.reply.Step, t.reply.Action, t.reply.Hint = StatusBlocked, step, action, hint
}

func checkInput(step *workflow.Step, input jsonv.Value) *Error {
	code, what := CodeInputSchema, "input"
	why, problems := misfit(step.InputSchema, input)
	if why == "" {
		code, what = CodeOutputSchema, "output"
		why, problems = misfit(step.OutputSchema, input)
	}
	if why == "" {
		return nil
	}
	cause := ""
	if len(problems.Items()) == 0 { // the check itself hit a limit
		cause = ": " + why
	}
	return newError(code, ActionProvideInput, "Invalid %s for step '%s'%s", what, step.Name, cause).
		with(jsonv.F("errors", problems), text("summary", why))
}

// takeAnswer settles an agent step in one commit, or counts a refusal.
func (t *draft) takeAnswer(step *workflow.Step, answer Answer, debug jsonv.Value, refusal *Error) {
	count, threshold := t.nodes[step.Index].rejections, step.Exhaustion.Threshold
	var trace record.Trace
	if refusal == nil {
		var err *Error
		if trace, err = t.takeTrace(step, answer.Trace); err != nil { // this one does not count towards exhaustion
			t.logRefusal(step, answer, err)
			t.refuse(step.Name, err)
			return
		}
	} else {
		t.logRefusal(step, answer, refusal)
		count++
		t.add(record.Fact{Rejected: &record.StepRejections{Step: step.Name, Count: count}})
		if refusal = refusal.with(number("rejections", count), number("threshold", threshold)); count < threshold {
			t.refuse(step.Name, refusal)
			return
		}
	}
	// Refused values are never stored.
	if refusal != nil {
		answer.Value, debug = step.Exhaustion.DefaultOutput.Or(jsonv.Object()), jsonv.Value{}
	}
	j := t.claim(step, answer.Value)
	t.reply.Taken = true
	entry := t.jobEntry(j, t.at, t.at, j.input)
	entry.AnsweredBy, entry.DebugOutput, entry.Diagnostics.Rejections = answer.By, debug, count
	entry.Trace = trace
	noteConsultation(entry, step, answer.Consultation)
	entry.AgentProfile, entry.AgentProfileHash = step.AgentProfile, t.plan.Profiles[step.AgentProfile].Hash
	if refusal != nil && step.Exhaustion.DefaultOutput.IsZero() {
		err := newError(CodeExhausted, ActionStop, "Step '%s' exhausted its validation-rejection budget (%d/%d)", step.Name, count, threshold)
		t.add(record.Fact{Evidence: withError(entry, err)})
		t.fail(j, err.with(refusal.Details.Fields()...))
		return
	}
	if refusal != nil {
		entry.AnsweredBy, entry.Diagnostics.SettledByDefault = "", true
		t.warn(fmt.Sprintf("Step '%s' settled with its declared default_output after %d schema rejection(s).", step.Name, count))
	}
	t.add(record.Fact{Evidence: withOutput(entry, record.StatusSuccess, answer.Value)})
	t.succeed(j)
}
