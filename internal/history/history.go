// Package history answers questions about stored runs. It reads the store and
// the definitions that runs keep, and never a project's files or code.
package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/store"
)

// Reader reads runs from one store, and parses each definition once.
type Reader struct {
	store       store.Store
	definitions map[string]parsed
}

type parsed struct {
	definition *workflow.Definition
	err        error
}

// NewReader returns a reader for one goroutine.
func NewReader(runs store.Store) *Reader { return &Reader{runs, map[string]parsed{}} }

// Workflow returns the workflow that a run started with.
func (r *Reader) Workflow(ctx context.Context, run *record.Run) (*workflow.Definition, error) {
	return r.definition(ctx, run.DefinitionHash)
}

func (r *Reader) document(ctx context.Context, hash string) (document jsonv.Value, err error) {
	text, err := r.store.Definition(ctx, hash)
	if err == nil {
		err = document.UnmarshalJSON(text)
	}
	return document, err
}

func (r *Reader) definition(ctx context.Context, hash string) (*workflow.Definition, error) {
	p, known := r.definitions[hash]
	if !known {
		document, err := r.document(ctx, hash)
		if err == nil {
			p.definition, err = workflow.FromStored(document)
		}
		if err != nil {
			p.err = fmt.Errorf("The run's workflow cannot be read: %s", err.Error())
		}
		r.definitions[hash] = p
	}
	return p.definition, p.err
}

// Condition is what follows from a run's record and its definition.
type Condition struct {
	Health []record.Finding `json:"run_health,omitempty"`
	// Outlook is empty for a run that has ended.
	Outlook engine.Outlook `json:"-"`
}

// Examine works out a run's condition. It may have gone unchanged for idle.
func (r *Reader) Examine(ctx context.Context, run *record.Run, idle time.Duration) (condition Condition) {
	checkup := record.Checkup{Now: time.Now(), Idle: idle, Alive: func(driver string) bool {
		alive, err := r.store.DriverAlive(ctx, driver)
		return alive || err != nil // a claim is called stale only on proof
	}}
	if !run.Terminal {
		definition, err := r.definition(ctx, run.DefinitionHash)
		if checkup.DefinitionErr = err; err == nil {
			condition.Outlook = engine.Survey(definition, run)
		}
		checkup.Eligible, checkup.Guards = condition.Outlook.Eligible, condition.Outlook.Guards
	}
	condition.Health = run.Health(checkup)
	return condition
}

// StuckRun is a run that will not move on by itself, with the findings that say so.
type StuckRun struct {
	record.Summary
	Findings []record.Finding
}

// Stuck returns a page of stuck runs, and where to go on from if runs are left
// to check. It never visits a run that has ended and owes nothing.
func (r *Reader) Stuck(ctx context.Context, query store.Query, idle time.Duration) (stuck []StuckRun, next string, err error) {
	query.Unfinished = true
	for query.Limit > 0 {
		page, err := r.store.List(ctx, query)
		if err != nil {
			return nil, "", err
		}
		for _, summary := range page.Runs {
			run, err := r.check(ctx, summary, idle)
			if err != nil {
				return nil, "", err
			}
			if len(run.Findings) > 0 {
				stuck = append(stuck, run)
				query.Limit--
			}
		}
		if query.After = page.Next; page.Next == "" {
			break
		}
	}
	return stuck, query.After, nil
}

func (r *Reader) check(ctx context.Context, summary record.Summary, idle time.Duration) (stuck StuckRun, err error) {
	_, unreadable := r.definition(ctx, summary.DefinitionHash)
	if !summary.MayBeStuck(record.Checkup{Now: time.Now(), Idle: idle, DefinitionErr: unreadable}) {
		return stuck, nil
	}
	run, err := engine.ReadRun(ctx, r.store, summary.ID)
	if errors.Is(err, record.ErrNotFound) { // purged since it was listed
		return stuck, nil
	} else if err != nil {
		return stuck, err
	}
	stuck.Summary = run.Summary()
	for _, finding := range r.Examine(ctx, run, idle).Health {
		if finding.Stuck {
			stuck.Findings = append(stuck.Findings, finding)
		}
	}
	return stuck, nil
}
