// Package engine schedules the steps of a workflow and records what they do.
// It knows project code and storage only as interfaces. Nothing runs in the
// background: a run moves only inside a call to its Driver.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Config is what an Engine works with. Store and Definition are required.
type Config struct {
	Store      Store
	Definition *workflow.Definition
	// Extensions is the project's code. Without it, steps that need code are blocked.
	Extensions Extensions
	// HandOver leaves auto steps and finalizers to other drivers, which have the code. See Driver.Await.
	HandOver bool
	// Identity describes that code for the record. It is nil if there is none.
	Identity *record.Identity
	// Limits defaults to policy.DefaultLimits.
	Limits policy.Limits
	// PolicyHash identifies the policy under which Extensions runs.
	PolicyHash string
	// LoadEffects returns what loading the project has tried, for a new run's record.
	LoadEffects func() []policy.Effect
	// ReadFile reads the workflow's context files, by absolute path.
	ReadFile func(path string) ([]byte, error)
	// Program is recorded on claims and evidence.
	Program record.Program
	// Clock defaults to real time.
	Clock Clock
	// Observer hears of each event once it is stored, on the goroutine that drives the run.
	Observer func(Event)
}

// Engine runs one workflow. It is safe for concurrent use, and its runs share
// the services' rate limits.
type Engine struct {
	config   Config
	plan     *plan
	lacking  []Obstacle // the steps whose code is not loaded
	buckets  map[*workflow.Service]*bucket
	document func() (text []byte, hash string)
}

// New returns an engine.
func New(config Config) *Engine {
	if config.Limits == (policy.Limits{}) {
		config.Limits = policy.DefaultLimits()
	}
	if config.Clock == nil {
		config.Clock = realClock{}
	}
	e := &Engine{
		config:  config,
		plan:    newPlan(config.Definition),
		buckets: newBuckets(config.Definition),
		document: sync.OnceValues(func() ([]byte, string) {
			text := config.Definition.Stored().AppendJSON(nil)
			return text, record.HashDefinition(text)
		}),
	}
	for _, step := range config.Definition.Steps {
		if obstacle := e.lacks(step); obstacle != nil {
			e.lacking = append(e.lacking, *obstacle)
		}
	}
	return e
}

// MissingCode lists the steps whose handler or adapter is not loaded.
func (e *Engine) MissingCode() []Obstacle { return slices.Clone(e.lacking) }

// CheckParams returns an *Error if params cannot start a run of the workflow.
func CheckParams(definition *workflow.Definition, params jsonv.Value) error {
	why := "(root) must be object"
	if params.Kind() == jsonv.KindObject {
		if why, _ = misfit(definition.ParamsSchema, params); why == "" {
			return nil
		}
	}
	return newError(CodeInputSchema, ActionProvideInput, "Invalid params for workflow '%s': %s", definition.ID, why)
}

// StartOptions describes a new run.
type StartOptions struct {
	ID             string      // a random one, if empty
	Params         jsonv.Value // missing means {}
	IdempotencyKey string
	RerunOf        string // the ended run from which this one takes the key
	ParentRunID    string
	Trigger        string // see record.Origin
	Recorded       bool   // see record.Origin
}

// Start stores a new run, and runs nothing. Params that do not fit give an
// *Error, and a key that another run owns gives a *record.KeyTakenError.
func (e *Engine) Start(ctx context.Context, opts StartOptions) (*Driver, error) {
	params := opts.Params.Or(jsonv.Object())
	if err := CheckParams(e.config.Definition, params); err != nil {
		return nil, err
	}
	if err := storable(params, e.config.Limits); err != nil {
		return nil, newError(CodeLimitExceeded, ActionProvideInput, "The params %s", err)
	}
	document, hash := e.document()
	origin := record.Origin{
		ID: cmp.Or(opts.ID, uuid.NewString()), WorkflowID: e.config.Definition.ID, WorkflowVersion: e.config.Definition.Version,
		DefinitionHash: hash, Params: params, Trigger: opts.Trigger,
		IdempotencyKey: opts.IdempotencyKey, RerunOf: opts.RerunOf, ParentRunID: opts.ParentRunID, Recorded: opts.Recorded,
	}
	change := record.Change{At: e.now(), Facts: []record.Fact{{Created: &origin}}}
	if snapshots := e.readContext(); len(snapshots) > 0 {
		change.Facts = append(change.Facts, record.Fact{Context: snapshots})
	}
	change.Facts = append(change.Facts, e.policyFacts()...)
	d := e.newDriver(origin.ID)
	if err := d.absorb(change); err != nil {
		return nil, err
	}
	creation := record.Creation{Origin: origin, Definition: document, Change: change, Summary: d.run.Summary()}
	if err := e.config.Store.Create(ctx, creation); err != nil {
		return nil, err
	}
	return d, nil
}

// Open returns a driver for a stored run. The engine's definition must be the
// one that the run started with, which the store keeps under its DefinitionHash.
func (e *Engine) Open(ctx context.Context, runID string) (*Driver, error) {
	return e.open(ctx, runID, nil)
}

// Resume is Open for a run that record.Fold made. It reads only what was stored since.
func (e *Engine) Resume(ctx context.Context, run *record.Run) (*Driver, error) {
	return e.open(ctx, run.ID, run.Folded())
}

func (e *Engine) open(ctx context.Context, runID string, known []record.Change) (*Driver, error) {
	d := e.newDriver(runID)
	if err := d.absorb(known...); err != nil {
		return nil, err
	}
	if err := d.Refresh(ctx); err != nil {
		return nil, err
	}
	if _, hash := e.document(); hash != d.run.DefinitionHash {
		return nil, fmt.Errorf("run %s started with another definition of workflow '%s'", runID, d.run.WorkflowID)
	}
	return d, nil
}

func (e *Engine) now() record.Time { return record.At(e.config.Clock.Now()) }
