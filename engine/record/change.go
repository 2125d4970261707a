package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Change is one atomic write to a run. A run is stored as its changes: the one
// at index n takes it to version n, and the first holds a Created fact.
type Change struct {
	At    Time   `json:"at"`
	Facts []Fact `json:"facts"`
}

// Fact is one thing that happened. Exactly one field is set. Applying a fact
// takes no decision, so a stored run reads the same under any later engine.
type Fact struct {
	Created *Origin `json:"created,omitempty"`

	// Claimed puts a step in progress, or hands it to another driver.
	Claimed *StepClaim `json:"claimed,omitempty"`
	// Settled moves a step to a settled list and drops its claim.
	Settled *StepSettlement `json:"settled,omitempty"`
	// Reset names a step that leaves its list, claimed or settled, and is not
	// started again. Its evidence stays.
	Reset string `json:"reset,omitempty"`
	// Rejected sets the count of a step's refused answers.
	Rejected *StepRejections `json:"rejected,omitempty"`
	// Refused adds to the log of refused answers, and RefusalsCapped says that it takes no more.
	Refused        *Refusal `json:"refused,omitempty"`
	RefusalsCapped bool     `json:"refusals_capped,omitempty"`
	// Traced keeps trace entries for an agent step's answer to take up.
	Traced *TraceBatch `json:"traced,omitempty"`
	// Blocked holds until the step is next claimed or settled.
	Blocked  *StepBlock `json:"blocked,omitempty"`
	Evidence *Evidence  `json:"evidence,omitempty"`
	// Recording comes just before its attempt's evidence.
	Recording *Recording `json:"recording,omitempty"`

	GateOpened *Gate `json:"gate_opened,omitempty"`
	// GateQueued holds a gate back until a GateOpened fact with its ID.
	GateQueued *Gate `json:"gate_queued,omitempty"`
	// GateClosed is the ID of a gate that is no longer open or queued.
	GateClosed string `json:"gate_closed,omitempty"`

	// Sealed ends the run, and Reopened undoes that.
	Sealed   *Ending `json:"sealed,omitempty"`
	Reopened bool    `json:"reopened,omitempty"`
	// Finalizer sets an entry of the finalizer ledger.
	Finalizer *StepFinalizer `json:"finalizer,omitempty"`

	// Policy is the hash of the policy under which steps are claimed from now on.
	Policy string `json:"policy,omitempty"`
	Load   *Load  `json:"load,omitempty"`

	Identity     *Identity                  `json:"identity,omitempty"`
	Context      map[string]ContextSnapshot `json:"context,omitempty"`
	DriveFailure *DriveFailure              `json:"drive_failure,omitempty"`
}

// Step returns the step that a fact is about, or "" if it is about a gate or the whole run.
func (f *Fact) Step() string {
	switch {
	case f.Claimed != nil:
		return f.Claimed.Step
	case f.Settled != nil:
		return f.Settled.Step
	case f.Rejected != nil:
		return f.Rejected.Step
	case f.Blocked != nil:
		return f.Blocked.Step
	case f.Evidence != nil:
		return f.Evidence.Step
	case f.Finalizer != nil:
		return f.Finalizer.Step
	}
	return f.Reset
}

// StepClaim is the content of a Claimed fact.
type StepClaim struct {
	Step string `json:"step"`
	Claim
}

// StepSettlement is the content of a Settled fact.
type StepSettlement struct {
	Step       string      `json:"step"`
	State      State       `json:"state"`
	Settlement *Settlement `json:"settlement,omitempty"`
	Skip       *Skip       `json:"skip,omitempty"`
}

// StepRejections is the content of a Rejected fact.
type StepRejections struct {
	Step  string `json:"step"`
	Count int    `json:"count"`
}

// StepBlock is the content of a Blocked fact.
type StepBlock struct {
	Step string `json:"step"`
	CapabilityBlock
}

// StepFinalizer is the content of a Finalizer fact.
type StepFinalizer struct {
	Step string `json:"step"`
	Finalizer
}

// Encode returns the change as it is stored and hashed: UTF-8, which any store or export keeps unaltered.
func (c Change) Encode() ([]byte, error) {
	text, err := json.Marshal(c)
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	return text, err
}

// decoding gives encoding/json's results in half its time, by passing over the text once.
var decoding = sync.OnceValue(func() jsonv2.Options {
	return jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))
})

// DecodeChange reads what Encode wrote. The result does not refer to data.
func DecodeChange(data []byte) (Change, error) {
	var c Change
	if err := jsonv2.Unmarshal(data, &c, decoding()); err != nil {
		return Change{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return c, nil
}
