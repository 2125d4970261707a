package mcpserver

import (
	"fmt"
	"slices"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// prospects returns a run's next actions without asking its code.
func (c *call) prospects(s *seat) ([]jsonv.Value, engine.Outlook, error) {
	next, err := s.driver.Look(c.life)
	outlook := engine.Survey(s.plan.Definition, s.driver.Record())
	ready := make([]*workflow.Step, len(outlook.Eligible))
	for i, name := range outlook.Eligible {
		ready[i] = s.plan.Step(name)
	}
	if owed := s.driver.Record().OwedFinalizers(); len(owed) > 0 && next.Need != engine.NeedWait {
		next = engine.Next{Need: engine.NeedAdvance, Step: owed[0]}
	}
	return s.nextActions(ready, s.owed(ready, next)), outlook, err
}

func (c *call) runState() (none jsonv.Value, err error) {
	var (
		run      *record.Run
		p        *plan
		actions  []jsonv.Value
		outlook  engine.Outlook
		holdings []engine.Holding
		status   = "workflow_unresolved"
	)
	s, unresolved := c.visit(c.runID)
	if unresolved == nil {
		if actions, outlook, err = c.prospects(s); err != nil {
			return none, err
		}
		run, p, holdings = s.driver.Record(), s.plan, s.driver.Holdings()
		status = actionStatus(run, outlook, holdings)
	} else if run, p, _ = c.read(c.runID); run == nil || p != nil { // a run is shown even if its plan cannot be read
		return none, unresolved
	}
	health := run.Health(record.Checkup{
		Now: time.Now(), Idle: record.DefaultIdle, Eligible: outlook.Eligible, Guards: outlook.Guards, DefinitionErr: unresolved,
		Alive: func(driver string) bool {
			alive, err := c.config.Runs.DriverAlive(c.life, driver)
			return alive || err != nil
		},
	})
	last := jsonv.Null()
	if n := len(run.Evidence); n > 0 {
		last = jsonv.String(run.Evidence[n-1].Step)
	}
	byStep := run.SealedBy.Arm != record.ArmComplete && run.SealedBy.Arm != record.ArmStepFailure
	state := jsonv.Object(
		text("run_id", run.ID), text("workflow_id", run.WorkflowID), text("run_phase", string(run.Phase)), flag("terminal_state", run.Terminal),
		texts("completed_steps", run.Completed), texts("in_progress_steps", run.InProgress), texts("failed_steps", run.Failed), texts("skipped_steps", run.Skipped),
		number("evidence_count", len(run.Evidence)), jsonv.F("last_step", last),
		text("created_at", run.CreatedAt.String()), text("updated_at", run.UpdatedAt.String()), jsonv.F("params", run.Params),
		array("next_actions", actions), text("next_actions_status", status),
		recorded("pending_gate", run.PendingGate), optional("terminal_reason", run.Reason),
		optional("sealed_by_arm", string(run.SealedBy.Arm)), when(byStep, optional("sealed_by_step", run.SealedBy.Step)),
		recorded("abort_context", run.Abort), some(recorded("skip_details", run.SkipDetails)), recorded("drive_failures", run.DriveFailures),
		some(recorded("capability_blocks", run.CapabilityBlocks)), optional("rerun_of", run.RerunOf), some(texts("defaulted_steps", run.DefaultedSteps)),
		some(texts("pending_guards", outlook.Guards)), some(texts("cleanup_pending", run.OwedFinalizers())), some(recorded("run_health", health)),
		when(len(health) > 0, texts("warnings", []string{fmt.Sprintf("this run has %d active run-health finding(s) — see 'run_health' for detail.", len(health))})),
	).With(claimFields(holdings)...)
	if p != nil {
		state = state.With(some(array("engine_runnable", runnable(p, outlook))))
	}
	if c.args.Get("include_steps").Truthy() {
		state = state.With(stepHistory(run, p), failureCosts(run.DriveFailures))
	}
	return state, nil
}

func actionStatus(run *record.Run, outlook engine.Outlook, holdings []engine.Holding) string {
	switch {
	case run.Terminal:
		return "skipped_terminal"
	case run.PendingGate != nil:
		return "awaiting_human"
	case slices.ContainsFunc(outlook.Obstacles, func(o engine.Obstacle) bool { return o.Check == engine.CheckCapability }):
		return "blocked_on_capability"
	case slices.ContainsFunc(holdings, engine.Holding.Stale):
		return "claim_stale"
	case len(outlook.Eligible)+len(outlook.Guards) == 0 && slices.ContainsFunc(holdings, func(h engine.Holding) bool { return h.Deadline == nil }):
		return "claim_unknown_age"
	case len(outlook.Owed) > 0 && len(outlook.Owed)-len(outlook.Guards) == len(outlook.Eligible):
		return "advance_owed"
	}
	return "ok"
}

func claimFields(holdings []engine.Holding) []jsonv.Field {
	var claims, stuck []jsonv.Value
	for _, h := range holdings {
		claims = append(claims, jsonv.Object(text("step", h.Step), recorded("holder", h.Holder), text("since", h.Since.String())))
		if h.Stale() {
			stuck = append(stuck, jsonv.Object(text("step", h.Step), text("state", "claim_stale")))
		}
	}
	return []jsonv.Field{some(array("step_claims", claims)), some(array("stuck_claims", stuck))}
}

// runnable lists the auto steps that are due. Whether their code is there is not known without loading it.
func runnable(p *plan, outlook engine.Outlook) (steps []jsonv.Value) {
	for _, name := range outlook.Eligible {
		if step := p.Step(name); step.Execution == workflow.Auto {
			here := jsonv.Bool(true)
			if step.Handler != "" || step.Service != nil {
				here = jsonv.String("unknown")
			}
			steps = append(steps, jsonv.Object(text("step", name), jsonv.F("runnable_here", here)))
		}
	}
	for _, o := range outlook.Obstacles {
		if p.Step(o.Step).Execution == workflow.Auto {
			steps = append(steps, jsonv.Object(text("step", o.Step), flag("runnable_here", false), text("refused_by", string(o.Check)),
				text("refusal", o.Why), when(o.Check == engine.CheckCapability, text("basis", "marker"))))
		}
	}
	return steps
}
