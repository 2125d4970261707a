package pool

import (
	"context"
	"slices"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

const (
	glanceEvery = 250 * time.Millisecond
	// A change is stamped before it is committed, and a running run is relisted only once a second.
	glanceOverlap = 2 * time.Second
	// A sweep finds what a glance missed, as when a commit was slow or the clock was set back.
	sweepEvery = 30 * time.Second
	pageSize   = 64
)

// Watch continues the unfinished runs, and then those that another process
// changes, until ctx ends. The store lists the latest changes first, so a
// glance costs the same however many runs wait.
func (p *Pool) Watch(ctx context.Context) {
	ticker := time.NewTicker(glanceEvery)
	defer ticker.Stop()
	var glanced, swept time.Time
	failing := false
	for ctx.Err() == nil {
		var err error
		began := time.Now()
		if began.Sub(swept) < sweepEvery {
			err = p.scan(ctx, glanced.Add(-glanceOverlap), p.consider)
		} else if err = p.sweep(ctx); err == nil {
			swept = began
		}
		if err == nil {
			glanced = began
		} else if !failing && ctx.Err() == nil {
			p.config.Log.Error("listen: the store cannot be read", "error", err.Error())
		}
		failing = err != nil
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// sweep looks at every unfinished run, oldest first, and forgets those that ended elsewhere.
func (p *Pool) sweep(ctx context.Context) error {
	began := time.Now()
	var runs []record.Summary
	if err := p.scan(ctx, time.Time{}, func(run record.Summary) { runs = append(runs, run) }); err != nil {
		return err
	}
	listed := make(map[string]bool, len(runs))
	for _, run := range slices.Backward(runs) {
		listed[run.ID] = true
		p.consider(run)
	}
	p.library.tidy(0)
	p.mu.Lock()
	defer p.mu.Unlock()
	for runID, r := range p.resting {
		if !listed[runID] && r.since.Before(began) {
			p.forget(runID)
		}
	}
	return nil
}

// scan visits the unfinished runs that are ours, as far back as since at least.
func (p *Pool) scan(ctx context.Context, since time.Time, visit func(record.Summary)) error {
	query := store.Query{Unfinished: true, Limit: pageSize}
	for {
		page, err := p.config.Store.List(ctx, query)
		if err != nil {
			return err
		}
		for _, run := range page.Runs {
			if run.Trigger == record.TriggerWebhook && p.library.knows(run.WorkflowID) {
				visit(run)
			}
		}
		if page.Next == "" || page.Runs[len(page.Runs)-1].UpdatedAt.Before(since) {
			return nil
		}
		query.After = page.Next
	}
}

func (p *Pool) consider(run record.Summary) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r := p.resting[run.ID]; p.active[run.ID] || r != nil && r.version >= run.Version {
		return
	}
	t := task{runID: run.ID, workflowID: run.WorkflowID, hash: run.DefinitionHash, version: run.Version}
	if run.Phase == record.PhaseGateWaiting {
		p.putToRest(t, run.GateExpiresAt.Time)
	} else {
		p.enqueue(t)
	}
}
