package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const byTimeout = "timeout"

// Choice is a person's answer to a gate.
type Choice struct {
	GateID string
	Choice string
	By     string // who answered, if known
}

// Respond answers a gate. It decides the guards that this makes ready, and runs
// finalizers if the run ends, but no auto step.
func (d *Driver) Respond(ctx context.Context, choice Choice) (Reply, error) {
	return d.drive(ctx, false, func(t *draft) { t.respond(choice) })
}

func (t *draft) respond(c Choice) {
	if t.repeatedAnswer(c) {
		return
	}
	switch gate := t.gate; {
	case t.ending != nil:
		t.refuse("", newError(CodeRunTerminal, ActionReportToUser, "Run '%s' is terminal; cannot submit a gate response — its phase is '%s'.", t.runID, t.run.Phase))
	case gate == nil || gate.ID != c.GateID:
		t.refuse("", newError(CodeBlocked, ActionReportToUser, "Gate '%s' is not the open gate and matches no committed resolution.", c.GateID))
	case t.gateDue(t.at.Time):
		t.expireGate()
		if gate.OnExpiry == string(workflow.ExpiryAbort) {
			t.refuseExpired(gate.Step, c)
		} else {
			t.compareAnswer(gate.Step, record.Settlement{Choice: gate.DefaultChoice, ResolvedBy: byTimeout}, c)
		}
	case !slices.Contains(gate.Choices, c.Choice):
		t.refuse(gate.Step, newError(CodeInputSchema, ActionReportToUser,
			"Choice '%s' is not valid. Expected one of: %s", c.Choice, strings.Join(gate.Choices, ", ")))
	default:
		t.answerGate(c, false)
	}
}

// repeatedAnswer replies to an answer for a gate that is already over.
func (t *draft) repeatedAnswer(c Choice) bool {
	if t.gate != nil && t.gate.ID == c.GateID {
		return false
	}
	for step, settled := range t.run.Settled {
		if settled.Token == c.GateID && settled.Outcome == record.OutcomeGate {
			t.compareAnswer(step, settled, c)
			return true
		}
	}
	if seal := t.run.SealedBy; seal.Arm == record.ArmGateExpiryAbort && t.run.SkipDetails[seal.Step].GateID == c.GateID {
		t.refuseExpired(seal.Step, c)
		return true
	}
	return false
}

func (t *draft) compareAnswer(step string, won record.Settlement, c Choice) {
	how := "already resolved"
	details := []jsonv.Field{text("runId", t.runID), text("gateId", c.GateID), text("winning_choice", won.Choice)}
	if won.ResolvedBy == byTimeout {
		how, t.reply.AnswerIgnored = "settled by timeout", true
		details = append(details, text("resolved_by", byTimeout))
	}
	if won.Choice != c.Choice {
		t.refuse(step, newError(CodeBlocked, ActionReportToUser,
			"Gate '%s' was %s with choice '%s' — your choice '%s' was not recorded.", c.GateID, how, won.Choice, c.Choice).with(details...))
	}
}

func (t *draft) refuseExpired(step string, c Choice) {
	t.reply.AnswerIgnored = true
	t.refuse(step, newError(CodeRunTerminal, ActionReportToUser,
		"Gate '%s' on '%s' expired and the run aborted per the workflow's declared on_expiry — your choice was NOT recorded.", c.GateID, step))
}

// raiseGate asks about a step whose work is done. A run has one open gate, so
// another waits its turn.
func (t *draft) raiseGate(j *job) {
	asked := j.step.Gate
	message, err := t.gateMessage(asked)
	if err != nil {
		t.add(record.Fact{Evidence: withError(t.instant(j.step), err)})
		t.fail(j, err)
		return
	}
	gate := record.Gate{
		ID: uuid.NewString(), Step: j.step.Name, Preview: t.nodes[j.step.Index].output, Choices: asked.Choices, OpenedAt: t.at,
		Owner: asked.Owner, Message: message, ResolutionMessages: asked.ResolutionMessages,
		OnExpiry: string(asked.OnExpiry), DefaultChoice: asked.DefaultChoice,
		ReminderSeconds: asked.ReminderSeconds, ReminderMax: asked.ReminderMax,
	}
	if t.gate != nil {
		t.add(record.Fact{GateQueued: &gate})
		return
	}
	t.openGate(gate)
}

func (t *draft) gateMessage(gate *workflow.Gate) (string, *Error) {
	switch rendered, err := t.render(gate.Message); {
	case err != nil:
		return "", newError(CodeLimitExceeded, ActionStop, "gate.message %s", err)
	case len(rendered.UnknownFilters) > 0:
		return "", newError(CodeFilterUnknown, ActionStop, "gate.message uses unknown filter '%s'", rendered.UnknownFilters[0])
	case len(rendered.Unresolved) > 0:
		return "", newError(CodeGateMessage, ActionStop, "gate.message has unresolvable references: %s", strings.Join(rendered.Unresolved, ", "))
	default:
		return rendered.Text, nil
	}
}

func (t *draft) openGate(gate record.Gate) {
	step := t.plan.Step(gate.Step)
	gate.OpenedAt = t.at
	if timeout := step.Gate.TimeoutSeconds; timeout > 0 {
		gate.ExpiresAt = record.At(t.at.Add(seconds(timeout)))
	}
	t.add(record.Fact{GateOpened: &gate})
	t.announce(step, Event{Kind: GateOpened})
}

func (s *schedule) gateDue(now time.Time) bool {
	return s.ending == nil && s.gate != nil && s.gate.Due(now)
}

func (t *draft) expireGate() {
	if !t.gateDue(t.at.Time) {
		return
	}
	gate := t.gate
	t.warn(fmt.Sprintf("Gate '%s' on '%s' expired; its on_expiry (%s) was carried out.", gate.ID, gate.Step, gate.OnExpiry))
	if gate.OnExpiry != string(workflow.ExpiryAbort) {
		t.answerGate(Choice{Choice: gate.DefaultChoice, By: byTimeout}, true)
		return
	}
	entry := t.gateEntry(jsonv.Object(), byTimeout)
	entry.Resolution = "expired_abort"
	t.add(record.Fact{Evidence: withOutput(entry, record.StatusSkipped, jsonv.Object(flag("gate_expired", true), text("disposition", "abort")))})
	t.dropGate(*gate, record.SkipGateExpired)
	reason := fmt.Sprintf("Gate '%s' expired and the run aborted per the workflow's declared on_expiry.", gate.Step)
	t.abort(record.ArmGateExpiryAbort, reason, record.Abort{Step: gate.Step})
}

func (t *draft) gateEntry(input jsonv.Value, by string) *record.Evidence {
	entry := newEntry(t.gate.Step, t.gate.OpenedAt, t.at, input)
	entry.Kind, entry.GateMessage, entry.RespondedBy = record.KindGateResponse, t.gate.Message, by
	return entry
}

func (t *draft) answerGate(c Choice, expired bool) {
	gate, step := t.gate, t.plan.Step(t.gate.Step)
	entry := t.gateEntry(jsonv.Object(text("choice", c.Choice)), c.By)
	settlement := &record.Settlement{Token: gate.ID, Outcome: record.OutcomeGate, Choice: c.Choice}
	arm := record.ArmGateResolutionComplete
	if expired {
		entry.Resolution, settlement.ResolvedBy, arm = "expired_default", byTimeout, record.ArmGateExpiryDefault
	}
	t.add(record.Fact{Evidence: withOutput(entry, record.StatusSuccess, spread(gate.Preview).With(text("choice", c.Choice)))})
	t.add(record.Fact{GateClosed: gate.ID})
	t.settle(step, record.StepSettlement{State: record.Completed, Settlement: settlement}, nil)
	if step.Gate.RejectAborts && c.Choice == "reject" {
		reason := fmt.Sprintf("Gate '%s' was rejected, and no step reads its choice, so the run aborted.", step.Name)
		t.abort(record.ArmGateRejectAbort, reason, record.Abort{Step: step.Name})
		return
	}
	if len(t.run.QueuedGates) > 0 {
		t.openGate(t.run.QueuedGates[0])
	}
	t.followUp(record.Seal{Arm: arm, Step: step.Name})
}

// spread returns JavaScript's {...value} for a list. Other values that are not
// maps are kept under "data", where spreading would lose them.
func spread(value jsonv.Value) jsonv.Value {
	switch value.Kind() {
	case jsonv.KindObject:
		return value
	case jsonv.KindArray:
		fields := make([]jsonv.Field, len(value.Items()))
		for i, item := range value.Items() {
			fields[i] = jsonv.F(fmt.Sprint(i), item)
		}
		return jsonv.Object(fields...)
	}
	return jsonv.Object(jsonv.F("data", value))
}

// cancelGates closes the gates of a run that is being aborted.
func (t *draft) cancelGates() {
	if t.gate != nil {
		t.dropGate(*t.gate, record.SkipGateCancelled)
	}
	for _, gate := range t.run.QueuedGates {
		if t.nodes[t.plan.Step(gate.Step).Index].state == record.InProgress {
			t.dropGate(gate, record.SkipGateCancelled)
		}
	}
}

func (t *draft) dropGate(gate record.Gate, why record.SkipKind) {
	t.add(record.Fact{GateClosed: gate.ID})
	t.settle(t.plan.Step(gate.Step), record.StepSettlement{State: record.Skipped, Skip: &record.Skip{Kind: why, GateID: gate.ID}}, nil)
}
