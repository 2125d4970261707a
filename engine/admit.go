package engine

import (
	"fmt"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/schema"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// first returns the first step of a kind, in file order, that can run now.
func (d *Driver) first(kind workflow.Execution) *workflow.Step {
	for {
		if step := d.front(d.queueOf(kind), ready); step == nil || d.admit(step) {
			return step
		}
	}
}

// admit makes the checks that come before a claim, and parks a ready step that
// fails one until a step that its preconditions read has a new result.
func (d *Driver) admit(step *workflow.Step) bool {
	_, obstacle := d.checkPreconditions(step)
	if obstacle == nil && step.Execution == workflow.Auto {
		if why, _ := misfit(step.InputSchema, d.engineInput(step)); why != "" {
			why = fmt.Sprintf("Invalid input for step '%s': %s", step.Name, why)
			obstacle = &Obstacle{Step: step.Name, Check: CheckInputSchema, Why: why}
		} else {
			obstacle = d.lacks(step)
		}
	}
	if obstacle != nil {
		d.park(step, obstacle)
	}
	return obstacle == nil
}

// engineInput is what an auto step is given when no caller names it.
func (d *Driver) engineInput(step *workflow.Step) jsonv.Value {
	if len(step.Dependencies) == 0 {
		return d.params
	}
	return jsonv.Object()
}

func (d *Driver) checkPreconditions(step *workflow.Step) ([]record.Precondition, *Obstacle) {
	trace := make([]record.Precondition, len(step.Preconditions))
	for i, precondition := range step.Preconditions {
		result := precondition.Eval(d.lookup)
		trace[i] = record.Precondition{Expression: result.Text, Passed: result.Passed, ResolvedValue: result.Value}
		if !result.Passed {
			why := fmt.Sprintf("Precondition failed: '%s'. Resolved value: %s.", result.Text, plain(result.Value))
			return nil, &Obstacle{Step: step.Name, Check: CheckPrecondition, Why: why}
		}
	}
	return trace, nil
}

// plain writes a recorded value as JavaScript's String does.
func plain(value jsonv.Value) string {
	switch value.Kind() {
	case jsonv.KindMissing:
		return "undefined"
	case jsonv.KindString:
		return value.Text()
	}
	return value.String()
}

// misfit says why a value does not fit a schema, or returns "" if it does. The
// list holds the problems in Ajv's form.
func misfit(s *schema.Schema, value jsonv.Value) (why string, list jsonv.Value) {
	if s == nil {
		return "", list
	}
	problems, err := s.Validate(value)
	if err != nil {
		return "checking it " + err.Error(), jsonv.Array()
	}
	if len(problems) == 0 {
		return "", list
	}
	items := make([]jsonv.Value, len(problems))
	for i, p := range problems {
		items[i] = jsonv.Object(text("instancePath", p.InstancePath), text("schemaPath", p.SchemaPath),
			text("keyword", p.Keyword), jsonv.F("params", p.Params), text("message", p.Message))
	}
	return problems[0].String(), jsonv.Array(items...)
}

// codeOf names the code that the engine calls for a step. It is zero if there is none.
func codeOf(step *workflow.Step) record.Requirement {
	switch {
	case step.Execution == workflow.Agent:
	case step.Service != nil:
		return record.Requirement{Kind: "adapter", Name: step.Service.Adapter}
	case step.Handler != "":
		return record.Requirement{Kind: "handler", Name: step.Handler}
	}
	return record.Requirement{}
}

// describe returns "Handler 'name'" or "Adapter 'name'".
func describe(code record.Requirement) string {
	if code.Kind == "adapter" {
		return "Adapter '" + code.Name + "'"
	}
	return "Handler '" + code.Name + "'"
}

// lacks returns an obstacle if a step's code is not loaded.
func (e *Engine) lacks(step *workflow.Step) *Obstacle {
	code, extensions := codeOf(step), e.config.Extensions
	loaded := code.Kind == ""
	if extensions != nil && code.Kind == "adapter" {
		_, loaded = extensions.Adapter(code.Name)
	} else if extensions != nil && code.Kind == "handler" {
		loaded = extensions.HasHandler(code.Name)
	}
	if loaded {
		return nil
	}
	return &Obstacle{Step: step.Name, Check: CheckCapability, Why: describe(code) + " is not registered", Requirement: code}
}

// block records, once, that a step is due and its code is not loaded.
func (t *draft) block(step *workflow.Step, obstacle *Obstacle) *Error {
	err := newError(CodeHandlerNotRegistered, ActionStop, "%s", obstacle.Why)
	if obstacle.Requirement.Kind == "adapter" {
		err.Code = CodeAdapterNotRegistered
	}
	if _, recorded := t.run.CapabilityBlocks[step.Name]; !recorded {
		block := record.CapabilityBlock{Requirement: obstacle.Requirement, Code: err.Code, At: t.at}
		t.add(record.Fact{Evidence: withError(t.instant(step), err)})
		t.add(record.Fact{Blocked: &record.StepBlock{Step: step.Name, CapabilityBlock: block}})
	}
	return err
}
