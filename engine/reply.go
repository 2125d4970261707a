package engine

import (
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// Reply says what a call did, and where it left the run.
type Reply struct {
	Status Status
	// Err is the failure or refusal behind StatusError, and Step is the step
	// behind any status but StatusOK.
	Err  *Error
	Step string
	// Action is Realm's agent_action; it is empty when there is nothing to add.
	Action   string
	Hint     string
	Warnings []string
	// Suggestion says which precondition blocked the step.
	Suggestion string
	// AnswerIgnored says that a gate had expired, so the choice was not recorded.
	AnswerIgnored bool
	// Taken says that this call, and no other, took the step that Execute named.
	Taken bool
	// Ran lists the steps that the engine ran or decided unasked, in order.
	Ran []string
	// Next is what the run needs now, whatever the status.
	Next Next
}

// Status is how a call went.
type Status string

// The statuses of a reply.
const (
	StatusOK              Status = "ok"
	StatusBlocked         Status = "blocked"
	StatusError           Status = "error"
	StatusConfirmRequired Status = "confirm_required"
)

// Next is what a run needs in order to move.
type Next struct {
	Need Need
	// Step is the step concerned, if there is one.
	Step string
	// Obstacles explain NeedRepair.
	Obstacles []Obstacle
}

// Need is a kind of Next.
type Need string

// What a run can need.
const (
	NeedNothing Need = "nothing" // it has ended, and no finalizer is owed
	NeedAdvance Need = "advance" // the engine has work: call Advance
	NeedAnswer  Need = "answer"  // an agent step: call Execute
	NeedChoice  Need = "choice"  // an open gate: call Respond, or wait and call Advance
	NeedWait    Need = "wait"    // another live driver holds a step: wait and call Advance
	NeedRepair  Need = "repair"  // this driver can do no more
)

// Obstacle is a reason why a step that is due cannot run.
type Obstacle struct {
	Step  string
	Check Check
	// Why is a whole sentence, such as "Handler 'pay' is not registered".
	Why string
	// Requirement is set for CheckCapability.
	Requirement record.Requirement
}

func (o Obstacle) String() string {
	return "'" + o.Step + "' cannot run (" + string(o.Check) + "): " + o.Why
}

// Check is a kind of Obstacle.
type Check string

// The kinds of obstacle.
const (
	CheckPrecondition Check = "precondition"
	CheckInputSchema  Check = "input_schema"
	CheckCapability   Check = "capability"  // its handler or adapter is not loaded
	CheckInterrupted  Check = "interrupted" // it was cut off and is not idempotent: see Reclaim
	CheckRunTime      Check = "run_time"    // this driver has used up the run time limit
	CheckPolicy       Check = "policy"      // it is a finalizer, and the run was last driven under another policy
)

// Event is a step's progress.
type Event struct {
	Kind  EventKind
	RunID string
	Step  *workflow.Step
	// State is set for StepSettled.
	State record.State
	// Evidence is the step's latest entry. It is nil for StepStarted, and for a
	// step that was skipped without running.
	Evidence *record.Evidence
	// Err is set when a step or an attempt failed.
	Err *Error
	// Wait is the delay that follows StepRetrying.
	Wait time.Duration
}

// EventKind is a kind of Event.
type EventKind uint8

// The kinds of event.
const (
	StepStarted  EventKind = iota + 1 // an auto step or a finalizer is about to run
	StepRetrying                      // an attempt failed, and another will follow
	StepSettled                       // any step completed, failed or was skipped
	GateOpened
)
