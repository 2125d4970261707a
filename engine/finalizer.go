package engine

import (
	"slices"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// listFinalizers enters in the ledger those that name the outcome, and then
// those that run always.
func (t *draft) listFinalizers(phase record.Phase) {
	outcomes := []workflow.Outcome{workflow.OnComplete}
	switch {
	case phase == record.PhaseFailed:
		outcomes[0] = workflow.OnFail
	case phase == record.PhaseAborted:
		outcomes[0] = workflow.OnAbort
	case phase == record.PhaseAbandoned:
		outcomes = nil
	case len(t.failed) > 0:
		outcomes = append(outcomes, workflow.OnCompletedWithFailedSteps)
	}
	rank := 0
	for _, wanted := range [][]workflow.Outcome{outcomes, {workflow.OnAlways}} {
		for _, step := range t.plan.finalizers {
			n := &t.nodes[step.Index]
			matches := slices.ContainsFunc(step.OnOutcome, func(o workflow.Outcome) bool { return slices.Contains(wanted, o) })
			if matches && !n.state.Settled() && n.ledger.Status != record.FinalizerPending {
				t.setLedger(step, record.Finalizer{Status: record.FinalizerPending, Rank: rank})
				rank++
			}
		}
	}
}

func (t *draft) setLedger(step *workflow.Step, entry record.Finalizer) {
	t.add(record.Fact{Finalizer: &record.StepFinalizer{Step: step.Name, Finalizer: entry}})
}

// finalizerNeed says what an ended run needs. Finalizers run strictly by rank,
// so one that cannot run here holds back the rest.
func (d *Driver) finalizerNeed() Next {
	step := d.nextFinalizer()
	if step == nil {
		return Next{Need: NeedNothing}
	}
	if entry := d.nodes[step.Index].ledger; entry.LeaseToken != "" && !d.dead[entry.LeaseDriver] {
		return Next{Need: NeedWait, Step: step.Name}
	}
	if obstacle := d.lacks(step); obstacle != nil {
		return repair(*obstacle)
	}
	if obstacle := d.otherPolicy(step); obstacle != nil {
		return repair(*obstacle)
	}
	return Next{Need: NeedAdvance, Step: step.Name}
}

func (t *draft) leaseFinalizer() {
	if t.finalizerNeed().Need != NeedAdvance {
		return
	}
	step := t.nextFinalizer()
	j := t.newJob(step, jsonv.Object())
	entry := t.nodes[step.Index].ledger
	entry.LeaseToken, entry.LeaseDriver = j.token, t.driverID
	entry.LeaseDeadline = record.At(t.at.Add(seconds(step.TimeoutSeconds)))
	t.setLedger(step, entry)
	t.start(j)
}

// finishFinalizer never changes the run's phase, though after the last one a
// failed run's reason also counts the finalizers that failed.
func (t *draft) finishFinalizer(step *workflow.Step, err *Error) {
	entry := record.Finalizer{Status: record.FinalizerCompleted, Rank: t.nodes[step.Index].ledger.Rank}
	state := record.Completed
	if err != nil {
		entry.Status, state = record.FinalizerFailed, record.Failed
		t.warn(err.Message)
	}
	t.setLedger(step, entry)
	t.settle(step, record.StepSettlement{State: state}, err)
	if ending := *t.ending; ending.SealedBy.Arm == record.ArmStepFailure && t.nextFinalizer() == nil {
		if ending.Reason = t.failureReason(t.unhandled()); ending.Reason != t.ending.Reason {
			t.add(record.Fact{Sealed: &ending})
		}
	}
}
