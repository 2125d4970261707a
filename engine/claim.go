package engine

import (
	"time"

	"github.com/google/uuid"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/identity"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const (
	minClaim   = 15 * time.Minute
	claimSlack = time.Minute
)

// job is a claimed step or a leased finalizer, and the attempt that is due.
type job struct {
	step  *workflow.Step
	token string
	input jsonv.Value
	named bool // by the caller, and not chosen by the engine
	trace []record.Precondition

	attempt int // from 1
	since   time.Time
	wait    time.Duration // before this attempt
}

// claimNext takes the next piece of the engine's work, if the call goes on.
func (t *draft) claimNext(chain bool) {
	if t.engine.config.HandOver {
		return
	}
	if chain && t.reply.Status == StatusOK {
		t.claimAuto()
	}
	if t.ending != nil {
		t.leaseFinalizer()
	}
}

func (t *draft) claimAuto() {
	if t.ending != nil || t.gate != nil {
		return
	}
	// Skips wait for the first settlement, as in Realm, unless none can come.
	if t.front(&t.guards, ready) != nil {
		t.conclude(record.Seal{Arm: record.ArmComplete})
	} else if t.first(workflow.Auto) == nil && t.first(workflow.Agent) == nil {
		t.followUp(record.Seal{Arm: record.ArmComplete})
	}
	if t.ending != nil {
		return
	}
	if step := t.first(workflow.Auto); step != nil {
		t.start(t.claim(step, t.engineInput(step)))
		t.reply.Ran = append(t.reply.Ran, step.Name)
		return
	}
	for _, lacking := range t.engine.lacking {
		step := t.plan.Step(lacking.Step)
		if obstacle := t.nodes[step.Index].obstacle; obstacle != nil && obstacle.Check == CheckCapability {
			_ = t.block(step, obstacle) // the reply's Next tells of it
		}
	}
}

func (t *draft) start(j *job) {
	t.job = j
	t.announce(j.step, Event{Kind: StepStarted})
}

func (t *draft) claim(step *workflow.Step, input jsonv.Value) *job {
	t.notePolicy()
	j := t.newJob(step, input)
	j.trace, _ = t.checkPreconditions(step)
	claim := record.Claim{Token: j.token, Since: t.at, Holder: t.engine.config.Program, Driver: t.driverID}
	if step.Execution == workflow.Auto {
		claim.Deadline = new(record.At(t.at.Add(max(minClaim, budget(step)+claimSlack))))
	}
	t.add(record.Fact{Claimed: &record.StepClaim{Step: step.Name, Claim: claim}})
	return j
}

// newJob also records the loaded code, if it is not what the run last saw.
func (t *draft) newJob(step *workflow.Step, input jsonv.Value) *job {
	if loaded := t.engine.config.Identity; loaded != nil && loaded != t.identity {
		drifted := t.Drift() != nil
		if drifted {
			t.warn(identity.ChangedWarning)
		}
		if drifted || t.identity == nil {
			t.add(record.Fact{Identity: loaded})
		}
	}
	return &job{step: step, token: uuid.NewString(), input: input, trace: []record.Precondition{}, attempt: 1}
}

// lost says why a job's result can no longer be recorded, or returns nil.
func (t *draft) lost(j *job) *Error {
	name, n := j.step.Name, &t.nodes[j.step.Index]
	token := t.run.Claims[name].Token
	if j.step.Execution == workflow.Finalizer {
		token = n.ledger.LeaseToken
	}
	switch {
	case n.state.Settled():
		return newError(CodeStepAlreadySettled, ActionReportToUser, "Step '%s' was already settled; this result was discarded.", name)
	case t.ending != nil && j.step.Execution != workflow.Finalizer:
		return newError(CodeRunTerminal, ActionReportToUser, "Run '%s' ended while step '%s' ran; its result was discarded.", t.runID, name)
	case token != j.token:
		return newError(CodeClaimLost, ActionResolvePrecondition, "The claim on step '%s' was taken away; this result was discarded.", name)
	}
	return nil
}
