package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// policyFacts returns what a new run records about its policy and its load.
func (e *Engine) policyFacts() (facts []record.Fact) {
	if e.config.PolicyHash != "" {
		facts = append(facts, record.Fact{Policy: e.config.PolicyHash})
	}
	if e.config.LoadEffects == nil {
		return facts
	}
	if effects := e.config.LoadEffects(); len(effects) > 0 {
		facts = append(facts, record.Fact{Load: &record.Load{At: e.now(), PolicyHash: e.config.PolicyHash, Effects: effects}})
	}
	return facts
}

// notePolicy makes this driver's policy the run's last.
func (t *draft) notePolicy() {
	if hash := t.engine.config.PolicyHash; hash != "" && hash != t.policyHash {
		t.add(record.Fact{Policy: hash})
	}
}

// otherPolicy holds a finalizer back from a driver with other grants than the
// run had: it would fail for good, or do more than was meant.
func (d *Driver) otherPolicy(step *workflow.Step) *Obstacle {
	if d.anyPolicy || d.engine.config.HandOver || !d.policyDiffers() {
		return nil
	}
	return &Obstacle{Step: step.Name, Check: CheckPolicy, Why: fmt.Sprintf(
		"The run was last driven under another policy (%.19s), so its finalizers stay pending.", d.policyHash)}
}

func (d *Driver) policyDiffers() bool {
	return d.policyHash != "" && d.policyHash != d.engine.config.PolicyHash
}

// NoteLoad records the effects of loading a stored run's project, if it had any.
func NoteLoad(ctx context.Context, store Store, runID string, load record.Load) error {
	for len(load.Effects) > 0 {
		run, err := ReadRun(ctx, store, runID)
		if err != nil {
			return err
		}
		change := record.Change{At: load.At, Facts: []record.Fact{{Load: &load}}}
		if err := store.Append(ctx, change, run.SummaryAfter(change)); !errors.Is(err, record.ErrConflict) {
			return err
		}
	}
	return nil
}
