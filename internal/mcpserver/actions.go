package mcpserver

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/schema"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// owed reports whether advance_run has something to do, and at which step.
func (s *seat) owed(ready []*workflow.Step, next engine.Next) *string {
	if s.stranded() {
		return nil
	}
	if next.Need == engine.NeedAdvance || s.plan.handsOver && s.driver.Busy() {
		return &next.Step
	}
	for _, step := range ready {
		if step.Execution == workflow.Auto {
			return &step.Name
		}
	}
	return nil
}

// nextActions offers each ready agent step, and then the engine's work.
func (s *seat) nextActions(ready []*workflow.Step, owed *string) (actions []jsonv.Value) {
	run := text("run_id", s.runID)
	for _, step := range ready {
		if step.Execution != workflow.Agent {
			continue
		}
		prompt, err := s.driver.Prompt(step.Name)
		answer := sourceOf(cmp.Or(step.InputSchema, step.OutputSchema))
		problem := ""
		if err != nil {
			problem = err.Error()
		}
		actions = append(actions, jsonv.Object(
			instruction("execute_step", jsonv.Object(run, text("command", step.Name)), jsonv.F("params", skeleton(answer).Or(jsonv.Object()))),
			jsonv.F("input_schema", answer), optional("prompt", prompt), optional("prompt_error", problem),
			text("human_readable", fmt.Sprintf("Execute step '%s': %s", step.Name, step.Description)),
			text("orientation", fmt.Sprintf("Run is active. Next step ready: '%s'.", step.Name))))
	}
	if owed != nil {
		actions = append(actions, jsonv.Object(instruction("advance_run", jsonv.Object(run)),
			text("human_readable", "Call advance_run to run the engine's steps."),
			text("orientation", fmt.Sprintf("Run is active. Engine work is owed: '%s'.", *owed))))
	}
	return actions
}

func instruction(tool string, params jsonv.Value, blanks ...jsonv.Field) jsonv.Field {
	return nested("instruction", text("tool", tool), jsonv.F("params", params), jsonv.F("call_with", params.With(blanks...)))
}

// gateFields describe the open gate, and offer its answer.
func (s *seat) gateFields(token string) []jsonv.Field {
	gate := s.driver.Record().PendingGate
	display, _ := s.driver.GateDisplay() // the preview stands without it
	params := jsonv.Object(text("run_id", s.runID), text("gate_id", gate.ID), optional("claim_token", token))
	return []jsonv.Field{
		nested("gate", text("gate_id", gate.ID), text("step_name", gate.Step), jsonv.F("preview", gate.Preview), texts("choices", gate.Choices),
			nested("response_spec", texts("choices", gate.Choices)), optional("display", display),
			optional("agent_hint", s.plan.Step(gate.Step).Instructions),
			when(!gate.ExpiresAt.IsZero(), text("expires_at", gate.ExpiresAt.String())), optional("claim_token", token)),
		array("next_actions", []jsonv.Value{jsonv.Object(
			instruction("submit_human_response", params, text("choice", placeholder(gate.Choices))),
			text("human_readable", fmt.Sprintf("Show the person the gate of step '%s', and submit their choice.", gate.Step)),
			text("orientation", fmt.Sprintf("Run is paused at gate '%s'.", gate.ID)))}),
	}
}

func placeholder(choices []string) string { return "<" + strings.Join(choices, "|") + ">" }

func sourceOf(compiled *schema.Schema) jsonv.Value {
	if compiled == nil {
		return jsonv.Value{}
	}
	return compiled.Source()
}

// skeleton returns a value in a schema's shape, for an assistant to fill in.
func skeleton(source jsonv.Value) jsonv.Value {
	if options := source.Get("enum").Items(); len(options) > 0 {
		choices := make([]string, len(options))
		for i, option := range options {
			choices[i] = cmp.Or(option.Text(), option.String())
		}
		return jsonv.String(placeholder(choices))
	}
	kind := source.Get("type")
	switch kind.Lookup("0").Or(kind).Text() {
	case "string":
		return jsonv.String("")
	case "number", "integer":
		return jsonv.Int(0)
	case "boolean":
		return jsonv.Bool(false)
	case "array":
		return jsonv.Array()
	case "object":
	default:
		if source.Get("properties").IsZero() {
			return jsonv.Null()
		}
	}
	var fields []jsonv.Field
	for name, property := range source.Get("properties").All() {
		fields = append(fields, jsonv.F(name, skeleton(property)))
	}
	return jsonv.Object(fields...)
}
