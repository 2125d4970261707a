package mcpserver

import (
	"cmp"
	"fmt"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

func (c *call) executeStep() (jsonv.Value, error) {
	c.command = c.arg("command")
	return c.drive(func(s *seat) (none jsonv.Value, err error) {
		step := s.plan.Step(c.command)
		isAgent := step != nil && step.Execution == workflow.Agent
		if err := c.checkNonce(); err != nil && isAgent {
			return none, err
		}
		buffered, counts := adopt(s.driver.Record().TraceBuffers[c.command], c.arg("writer_nonce"))
		seen := len(s.driver.Record().Evidence)
		reply, err := s.driver.Execute(c.life, c.command, engine.Answer{
			Value: c.args.Get("params"), Trace: append(buffered, c.args.Get("trace").Items()...),
		})
		if err != nil {
			return none, err
		}
		reply = c.follow(s, reply, seen)
		answered := ownEntry(s.driver.Record().Evidence[seen:], c.command)
		if answered == nil || isAgent && !reply.Taken { // another process may have answered first
			return c.outcome(s, reply, ""), nil
		}
		lead := ""
		if answered.Status == record.StatusSuccess {
			lead = fmt.Sprintf("Step '%s' completed.", c.command)
		}
		envelope := c.outcome(s, reply, lead)
		if lead != "" && reply.Err != nil && reply.Step != c.command {
			envelope = withWarnings(envelope, fmt.Sprintf("Step '%s' was recorded. The error is that of step '%s'.", c.command, reply.Step))
		}
		if isAgent {
			envelope = envelope.With(counts...).With(when(answered.Diagnostics != nil && answered.Diagnostics.SettledByDefault, flag("settled_by_default", true)))
		}
		return envelope, nil
	})
}

// ownEntry returns a step's last entry, or nil.
func ownEntry(evidence []record.Evidence, step string) (last *record.Evidence) {
	for i := range evidence {
		if evidence[i].Step == step {
			last = &evidence[i]
		}
	}
	return last
}

func (c *call) advance() (jsonv.Value, error) {
	return c.drive(func(s *seat) (none jsonv.Value, err error) {
		before, seen := s.driver.Record().Version, len(s.driver.Record().Evidence)
		reply, err := s.driver.Advance(c.life)
		if err != nil {
			return none, err
		}
		if s.stranded() && s.driver.Busy() {
			return none, refuse(engine.CodeTransitionDenied, "wait_for_human", "%s", c.strandedHint())
		}
		if s.plan.handsOver && s.driver.Busy() {
			if err := c.config.Wake(c.life, s.driver.Record().Summary()); err != nil {
				return none, err
			}
		}
		reply = c.follow(s, reply, seen)
		lead, by := "", c.config.Program
		if run := s.driver.Record(); s.plan.handsOver {
			for _, entry := range run.Evidence[seen:] {
				by = cmp.Or(entry.DrivenBy, by)
			}
			reply.Warnings = append(reply.Warnings, earlierFailures(s.driver, reply.Ran)...)
		}
		if s.driver.Record().Version == before {
			lead = fmt.Sprintf("Run '%s': nothing ran.", s.runID)
		}
		if reply.Next.Need == engine.NeedWait {
			reply.Hint += fmt.Sprintf(" '%s' was claimed by another process, so it did not run here.", reply.Next.Step)
		}
		return c.outcome(s, reply, lead).With(recorded("continued_by", by)), nil
	})
}

// abandon needs no code and no seat, so it works on a run that is stuck in either.
func (c *call) abandon() (none jsonv.Value, err error) {
	s, err := c.visit(c.runID)
	if err != nil {
		return none, err
	}
	note := "abandon is a kill: no finalizer ran, and a step under way is not stopped, though its result is refused."
	if run := s.driver.Record(); run.Phase == record.PhaseAbandoned {
		note = "already abandoned (no change this call)."
	} else if gate := run.PendingGate; gate != nil {
		return none, refuse(engine.CodeTransitionDenied, engine.ActionReportToUser,
			"Run '%s' is waiting on human gate '%s' (gate '%s'); answer it before abandoning.", run.ID, gate.Step, gate.ID)
	}
	if err := s.driver.Abandon(c.life, cmp.Or(c.arg("reason"), "Abandoned via abandon_run"), false); err != nil {
		return none, err
	}
	run := s.driver.Record()
	owed := run.OwedFinalizers()
	if len(owed) > 0 {
		note += " Call advance_run to run the finalizers that are owed."
	}
	return jsonv.Object(text("run_id", run.ID), text("run_phase", string(run.Phase)), flag("terminal_state", true),
		text("terminal_reason", run.Reason), text("note", note), some(texts("cleanup_pending", owed))), nil
}
