package mcpserver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const (
	codeNoWorkflow = "STATE_WORKFLOW_NOT_FOUND"
	codeEmpty      = "VALIDATION_EMPTY_VALUE"
)

// maxOffered bounds the agent steps in one envelope, since each answer would otherwise bring all the others again.
const maxOffered = 50

func refuse(code, action, format string, args ...any) *engine.Error {
	return &engine.Error{Code: code, AgentAction: action, Message: fmt.Sprintf(format, args...)}
}

func detailed(err *engine.Error, details ...jsonv.Field) *engine.Error {
	err.Details = jsonv.Object(details...)
	return err
}

// envelope returns the keys that every reply has.
func (c *call) envelope(status engine.Status, hint string) jsonv.Value {
	return jsonv.Object(text("command", c.command), text("run_id", c.runID), number("run_version", c.runVersion), text("status", string(status)),
		nested("data"), array("evidence", nil), array("warnings", nil), array("errors", nil),
		text("context_hint", hint), array("next_actions", nil), optional("run_phase", string(c.runPhase)))
}

// refusal is the reply to a call that an error ended.
func (c *call) refusal(err error) jsonv.Value {
	failure, ok := errors.AsType[*engine.Error](err)
	switch {
	case ok:
	case errors.Is(err, record.ErrNotFound):
		failure = refuse("STATE_RUN_NOT_FOUND", engine.ActionReportToUser, "Run not found: %s", c.runID)
	default:
		failure = refuse("ENGINE_INTERNAL", "wait_for_human", "%v", err)
	}
	return c.envelope(engine.StatusError, c.errorHint()).With(errorFields(failure, failure.AgentAction)...)
}

func (c *call) errorHint() string {
	if c.runPhase == "" {
		return fmt.Sprintf("Error during '%s'.", c.command)
	}
	return fmt.Sprintf("Error during '%s'. Run phase: '%s'.", c.command, c.runPhase)
}

func errorFields(err *engine.Error, action string) []jsonv.Field {
	fields := []jsonv.Field{
		texts("errors", []string{err.Message}), optional("error_code", err.Code), some(jsonv.F("error_details", err.Details)),
		text("agent_action", cmp.Or(action, err.AgentAction, engine.ActionReportToUser)),
	}
	if err.RetryAfter != nil {
		fields = append(fields, jsonv.F("retry_after", jsonv.Number(*err.RetryAfter)))
	}
	return fields
}

// outcome is the envelope of a call that drove a run. Lead starts the hint if all went well.
func (c *call) outcome(s *seat, reply engine.Reply, lead string) jsonv.Value {
	run := s.driver.Record()
	c.saw(run)
	asked := s.driver.Ready(workflow.Agent, maxOffered+1)
	actions := s.nextActions(asked[:min(len(asked), maxOffered)], s.owed(s.driver.Ready(workflow.Auto, 1), reply.Next))
	if reply.Status == engine.StatusBlocked && len(actions) > 0 {
		reply.Action = engine.ActionResolvePrecondition // other work is ready, so this is no time to stop
	} else if reply.Action == "" && reply.Next.Need == engine.NeedNothing {
		reply.Action = engine.ActionStop
	}
	pending, pendingFields := c.pending(s, reply)
	if pending != "" && reply.Status == engine.StatusOK {
		reply.Hint = pending
	}
	envelope := c.envelope(reply.Status, c.hint(s, reply, lead)).With(
		texts("warnings", reply.Warnings), array("next_actions", actions), when(len(asked) > maxOffered, flag("more_actions", true)),
		optional("agent_action", reply.Action),
		when(reply.Status != engine.StatusOK, optional("stopped_step", reply.Step)),
		some(texts("defaulted_steps", run.DefaultedSteps)), when(reply.AnswerIgnored, flag("answer_recorded", false)))
	switch {
	case reply.Err != nil:
		envelope = envelope.With(errorFields(reply.Err, reply.Action)...)
		if s.plan.handsOver && run.PendingGate != nil && slices.Contains(reply.Ran, run.PendingGate.Step) { // a worker went on after the failure
			envelope = envelope.With(s.gateFields(run.Claims[run.PendingGate.Step].Token)...)
		}
	case reply.Status == engine.StatusBlocked:
		ready, _ := s.driver.Eligible()
		envelope = envelope.With(nested("blocked_reason", texts("eligible_steps", names(ready)),
			text("suggestion", cmp.Or(reply.Suggestion, "Follow next_actions, or call get_run_state."))))
	case reply.Status == engine.StatusConfirmRequired:
		envelope = envelope.With(s.gateFields(run.Claims[run.PendingGate.Step].Token)...)
	}
	return envelope.With(s.chainFields(reply.Ran)...).With(pendingFields...)
}

func (c *call) hint(s *seat, reply engine.Reply, lead string) string {
	run := s.driver.Record()
	switch ending := guardEnding(run, reply.Ran); {
	case reply.Status == engine.StatusConfirmRequired:
		return fmt.Sprintf("Run is paused at gate '%s'. Available choices: %s.", run.PendingGate.ID, strings.Join(run.PendingGate.Choices, ", "))
	case ending != "":
		return fmt.Sprintf("Guard step '%s' %s", run.SealedBy.Step, ending)
	case reply.Status != engine.StatusOK:
		return cmp.Or(reply.Hint, c.errorHint())
	}
	return strings.TrimSpace(lead + " " + reply.Hint)
}

// guardEnding says how one of the steps that ran ended the run, if that was a guard.
func guardEnding(run *record.Run, ran []string) string {
	if !slices.Contains(ran, run.SealedBy.Step) {
		return ""
	}
	return map[record.Arm]string{
		record.ArmGuardAbort:           "aborted the run.",
		record.ArmGuardPassComplete:    "passed and completed the run.",
		record.ArmGuardResolutionError: "failed with a resolution error. Run is terminated.",
	}[run.SealedBy.Arm]
}

// chainFields tell of the steps that the engine took unasked.
func (s *seat) chainFields(ran []string) []jsonv.Field {
	run := s.driver.Record()
	ran = slices.DeleteFunc(slices.Clone(ran), func(name string) bool { return s.plan.Step(name).Execution == workflow.Finalizer })
	var chained, guards []jsonv.Value
	for i, name := range ran {
		phase := record.PhaseRunning
		if i == len(ran)-1 {
			phase = run.Phase
		}
		isGuard := s.plan.Step(name).Execution == workflow.Guard
		if isGuard || run.State(name) == record.Completed {
			rule := s.plan.Step(name).TriggerRule
			chained = append(chained, jsonv.Object(text("step", name), text("run_phase", string(phase)), when(rule != workflow.AllSuccess, optional("branched_via", string(rule)))))
		}
		if isGuard {
			verdict := "pass"
			if run.State(name) == record.Failed {
				verdict = "resolution_error"
			} else if run.SealedBy == (record.Seal{Arm: record.ArmGuardAbort, Step: name}) {
				verdict = "abort"
			}
			guards = append(guards, jsonv.Object(text("step", name), text("outcome", verdict)))
		}
	}
	reason := ""
	if run.Abort != nil {
		reason = run.Abort.Message
	} else if run.SealedBy.Arm == record.ArmGuardResolutionError {
		reason = run.Reason
	}
	return []jsonv.Field{
		some(array("chained_auto_steps", chained)), some(array("guards", guards)),
		when(guardEnding(run, ran) != "", nested("ended_by", text("arm", string(run.SealedBy.Arm)), text("step", run.SealedBy.Step), optional("reason", reason))),
	}
}

func withWarnings(envelope jsonv.Value, warnings ...string) jsonv.Value {
	return envelope.With(array("warnings", slices.Concat(envelope.Get("warnings").Items(), jsonv.Strings(warnings).Items())))
}

func names(steps []*workflow.Step) []string {
	list := make([]string, len(steps))
	for i, step := range steps {
		list[i] = step.Name
	}
	return list
}
