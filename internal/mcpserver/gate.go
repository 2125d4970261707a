package mcpserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

const (
	formName        = "gate"
	codeUnconfirmed = "GATE_NOT_CONFIRMED"
)

// question ends a call by asking the client to show a form. The call is then made
// again with the reply, so nothing is held while a person thinks.
type question struct{ result *mcp.CallToolResult }

func (*question) Error() string { return "a person must answer" }

func (c *call) respond() (none jsonv.Value, err error) {
	choice := engine.Choice{GateID: c.arg("gate_id"), Choice: c.arg("choice"), By: strings.TrimSpace(c.arg("responded_by"))}
	if why := safetext.NameProblem(choice.By); why != "" && !c.args.Get("responded_by").IsZero() {
		return none, refuse("VALIDATION_ACTOR_INVALID", engine.ActionProvideInput, "responded_by: %s; nothing was recorded.", why)
	}
	if !c.config.RelayGates {
		if err := c.confirm(&choice); err != nil {
			return none, err
		}
	}
	return c.drive(func(s *seat) (jsonv.Value, error) {
		step, claim := gateStep(s.driver.Record(), choice.GateID)
		c.command = cmp.Or(step, c.command)
		seen := len(s.driver.Record().Evidence)
		reply, err := s.driver.Respond(c.life, choice)
		if err != nil {
			return none, err
		}
		refused := reply.Err != nil
		if reply = c.follow(s, reply, seen); reply.Err != nil && !refused {
			reply.Warnings = append(reply.Warnings, fmt.Sprintf("The gate's answer stands. The error is that of step '%s'.", reply.Step))
		}
		envelope := c.outcome(s, reply, fmt.Sprintf("Gate '%s' resolved with choice '%s'.", step, choice.Choice)).Without("chained_auto_steps")
		if refused && s.driver.Record().Settled[step].Choice != choice.Choice {
			return envelope, nil
		}
		if choice.Choice != c.arg("choice") {
			envelope = withWarnings(envelope, fmt.Sprintf("The person chose '%s', and not '%s'.", choice.Choice, c.arg("choice")))
		}
		return c.withProof(envelope, claim, reply.AnswerIgnored), nil
	})
}

// gateStep returns a gate's step, and its claim while the gate is open.
func gateStep(run *record.Run, gateID string) (string, *record.Claim) {
	if gate := run.PendingGate; gate != nil && gate.ID == gateID {
		return gate.Step, new(run.Claims[gate.Step])
	}
	for step, settled := range run.Settled {
		if settled.Outcome == record.OutcomeGate && settled.Token == gateID {
			return step, nil
		}
	}
	return "", nil
}

// confirm puts the person's own choice in place of the assistant's. It lets the
// assistant's pass only where the engine cannot record it.
func (c *call) confirm(choice *engine.Choice) error {
	s, err := c.visit(c.runID)
	if err != nil {
		return err
	}
	run := s.driver.Record()
	gate := run.PendingGate
	switch {
	case slices.ContainsFunc(run.QueuedGates, func(g record.Gate) bool { return g.ID == choice.GateID }):
		return refuse(engine.CodeBlocked, engine.ActionReportToUser, "Gate '%s' is not the open gate and matches no committed resolution.", choice.GateID)
	case gate == nil || gate.ID != choice.GateID:
		// If the gate was answered while the form was open, the engine compares with the person's choice.
		if picked, ok := c.picked(choice.GateID); ok && picked != "" {
			choice.Choice = picked
		}
		return nil
	case !slices.Contains(gate.Choices, choice.Choice):
		return nil
	}
	c.command = gate.Step
	picked, answered := c.picked(gate.ID)
	switch {
	case picked != "":
		choice.Choice, choice.By = picked, cmp.Or(choice.By, "mcp-elicitation")
		return nil
	case gate.Due(time.Now()):
		return nil
	case answered:
		return c.unconfirmed(gate, "The person did not answer the form")
	case !c.showsForms():
		return c.unconfirmed(gate, "Only a person may answer this gate, and this client cannot ask one (MCP elicitation)")
	}
	return ask(s, gate, choice.By)
}

// picked returns what the person chose in a gate's form, and whether the form came back at all.
func (c *call) picked(gateID string) (choice string, answered bool) {
	form, ok := c.request.Params.InputResponses[formName].(*mcp.ElicitResult)
	if !ok || form == nil || c.request.Params.RequestState != gateID {
		return "", false
	}
	if form.Action == "accept" {
		choice, _ = form.Content["choice"].(string)
	}
	return choice, true
}

func (c *call) showsForms() bool {
	client := c.request.ClientCapabilities()
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

func (c *call) unconfirmed(gate *record.Gate, why string) error {
	command := strings.Join(slices.Concat([]string{"realm run respond", c.runID, "--gate", gate.ID, "--choice CHOICE"}, c.config.RespondFlags), " ")
	return detailed(refuse(codeUnconfirmed, "wait_for_human",
		"%s, so nothing was recorded. The person, and not you, can answer with: %s. Then call advance_run.", why, command),
		text("gate_id", gate.ID), texts("choices", gate.Choices), text("command", command))
}

// ask offers no default, so that a client that accepts forms unseen chooses nothing.
func ask(s *seat, gate *record.Gate, by string) error {
	display, err := s.driver.GateDisplay()
	if err != nil {
		return err
	}
	var message strings.Builder
	safetext.Linef(&message, "Workflow '%s' needs your answer at step '%s' (run %s).", s.plan.ID, gate.Step, s.runID)
	if by != "" {
		safetext.Linef(&message, "It will be recorded under the name: %s", by)
	}
	if display != "" {
		safetext.Block(&message, "", display)
	}
	safetext.Block(&message, "", gate.Preview.Indented())
	form := jsonv.Object(text("type", "object"),
		nested("properties", nested("choice", text("type", "string"), text("title", "Your choice"), texts("enum", gate.Choices))),
		texts("required", []string{"choice"}))
	return &question{&mcp.CallToolResult{
		RequestState:  gate.ID,
		InputRequests: mcp.InputRequestMap{formName: &mcp.ElicitParams{Mode: "form", Message: message.String(), RequestedSchema: form}},
	}}
}

// withProof says whether the caller is the one that opened the gate. That decides nothing.
func (c *call) withProof(envelope jsonv.Value, claim *record.Claim, expired bool) jsonv.Value {
	token, given := c.args.Get("claim_token").AsString()
	proof, cause, warning := "matched", "", ""
	switch {
	case expired:
		proof, cause = "spent", "expired"
	case claim == nil:
		proof, cause = "spent", "answered"
	case !given:
		proof, warning = "absent", "No claim_token was passed."
	case token != claim.Token:
		proof, warning = "mismatch", "The claim_token is not that of this gate."
	}
	if proof == "spent" && given {
		warning = "The gate was already settled, so the claim_token was not checked."
	}
	if warning != "" {
		envelope = withWarnings(envelope, warning)
	}
	opener := nobody("opened_by", "no_claim")
	if claim != nil {
		opener = recorded("opened_by", claim.Holder)
	}
	return envelope.With(nested("gate_claim", text("proof", proof), optional("cause", cause), opener))
}
