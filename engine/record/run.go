// Package record is the run record: what a run has done, and the changes that
// it is stored as. Its JSON names are a stored format. A field may be added,
// but never renamed, removed or given another meaning.
package record

import (
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// The values of Origin.Trigger.
const (
	TriggerWebhook = "webhook" // a request started it; all of its steps are driven
	TriggerMCP     = "mcp"     // an assistant started it, and answers its agent steps; workers do the rest
)

// Origin is what is fixed when a run is created.
type Origin struct {
	ID              string      `json:"id"`
	WorkflowID      string      `json:"workflow_id"`
	WorkflowVersion float64     `json:"workflow_version"`
	DefinitionHash  string      `json:"definition_hash"`
	Params          jsonv.Value `json:"params"`
	IdempotencyKey  string      `json:"idempotency_key,omitempty"`
	RerunOf         string      `json:"rerun_of,omitempty"`
	ParentRunID     string      `json:"parent_run_id,omitempty"`
	// Trigger is set for a run that a server or a worker continues unasked.
	Trigger string `json:"trigger,omitempty"`
	// Recorded asks every driver to keep a Recording of each attempt.
	Recorded bool `json:"recorded,omitempty"`
}

// Run is a run as its changes so far leave it. Only Apply alters one.
type Run struct {
	Origin
	CreatedAt Time  `json:"created_at"`
	UpdatedAt Time  `json:"updated_at"`
	Version   int   `json:"version"`
	Phase     Phase `json:"run_phase"`

	Completed  []string `json:"completed_steps"`
	InProgress []string `json:"in_progress_steps"`
	Failed     []string `json:"failed_steps"`
	Skipped    []string `json:"skipped_steps"`

	SkipDetails      map[string]Skip            `json:"skip_details,omitzero"`
	Claims           map[string]Claim           `json:"claims,omitzero"`
	Settled          map[string]Settlement      `json:"settled,omitempty"`
	CapabilityBlocks map[string]CapabilityBlock `json:"capability_blocks,omitempty"`
	Rejections       map[string]int             `json:"validation_rejections,omitempty"`
	PendingGate      *Gate                      `json:"pending_gate,omitempty"`
	// QueuedGates belong to steps that finished while another gate was open.
	QueuedGates []Gate `json:"queued_gates,omitempty"`

	Terminal bool `json:"terminal_state"`
	Ending
	Finalizers map[string]Finalizer `json:"finalizer_ledger,omitempty"`

	// PolicyHash identifies the policy that last drove the run. It grants nothing.
	PolicyHash string `json:"policy_hash,omitempty"`
	Loads      []Load `json:"loads,omitempty"`

	Evidence         []Evidence                 `json:"evidence"`
	DriveFailures    *DriveFailures             `json:"drive_failures,omitempty"`
	Identities       []Identity                 `json:"extension_identity,omitempty"`
	ContextSnapshots map[string]ContextSnapshot `json:"workflow_context_snapshots,omitempty"`

	// Refusals is the log of refused answers, which is shown apart from the record.
	Refusals       []Refusal `json:"-"`
	RefusalsCapped bool      `json:"-"`
	// TraceBuffers holds, by step, the entries that wait for its answer.
	TraceBuffers map[string][]TraceBatch `json:"-"`

	folded       []Change
	states       map[string]State
	owed         int  // finalizers that are pending
	driveFailing bool // the latest fact is a drive failure
}

// State says which of a run's four lists holds a step.
type State string

// The states of a step. The last three are settled.
const (
	NotStarted State = ""
	InProgress State = "in_progress"
	Completed  State = "completed"
	Failed     State = "failed"
	Skipped    State = "skipped"
)

// Settled reports whether a step in this state is over.
func (s State) Settled() bool { return s == Completed || s == Failed || s == Skipped }

// State returns the state of a step.
func (r *Run) State(step string) State { return r.states[step] }

// DriveFailures counts the times that a driver gave up on an open run.
type DriveFailures struct {
	FirstFailedAt Time           `json:"first_failed_at"`
	Total         int            `json:"total"`
	Entries       []DriveFailure `json:"entries"` // the latest few, oldest first
}

// DriveFailure is one time that a driver gave up.
type DriveFailure struct {
	At            Time   `json:"at"`
	Step          string `json:"step"`
	Provider      string `json:"provider"`
	ErrorClass    string `json:"error_class"`
	Message       string `json:"message"`
	ElapsedMillis int64  `json:"elapsed_ms"`

	// These are set if a model was asked.
	Model            string          `json:"model,omitempty"`
	Tries            int             `json:"attempts_sdk,omitempty"`
	DeclaredMillis   int64           `json:"declared_per_attempt_ms,omitempty"`
	CeilingMillis    int64           `json:"derived_ceiling_ms,omitempty"`
	Status           int             `json:"last_observed_status,omitempty"`
	RetryAfterMillis int64           `json:"retry_after_observed_ms,omitempty"`
	Usage            []Usage         `json:"usage,omitempty"`
	ToolCalls        []ToolCall      `json:"tool_calls,omitempty"`
	Effects          []policy.Effect `json:"effects,omitempty"`
}

// ContextSnapshot is a workflow context file as the run read it.
type ContextSnapshot struct {
	SourcePath  string `json:"source_path"`
	Content     string `json:"content"`
	ContentHash string `json:"content_hash"`
	LoadedAt    Time   `json:"loaded_at"`
	Error       string `json:"error,omitempty"`
}
