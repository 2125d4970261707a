package operate

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/store"
)

// purge is the tally of one purge.
type purge struct {
	*Desk
	force bool
	taken []*record.Run // and not yet deleted
	held  int64         // their size

	purged, resumable, gone, blocked, errors int
	size                                     int64
	listed                                   []string
}

// Purge deletes one ended run, or without force says what that would free.
func (d *Desk) Purge(ctx context.Context, runID string, force bool) error {
	run, err := d.find(ctx, runID)
	if err != nil {
		return err
	}
	if !run.Terminal {
		return d.refuse("Refusing to purge '%s': not terminal (phase: '%s').", runID, run.Phase)
	}
	p := purge{Desk: d, force: force}
	p.take(ctx, run)
	return p.finish(ctx)
}

// PurgeAll is Purge for the ended runs that have not changed for long.
func (d *Desk) PurgeAll(ctx context.Context, which Selection, force bool) error {
	p, cutoff := purge{Desk: d, force: force}, which.cutoff()
	old := func(s record.Summary) bool { return !s.UpdatedAt.After(cutoff) }
	err := d.each(ctx, store.Query{WorkflowID: which.Workflow}, old, func(run *record.Run) error {
		if run.Terminal && old(run.Summary()) { // as it is now, not as it was listed
			p.take(ctx, run)
		}
		return nil
	})
	if err != nil {
		d.failed = true
		d.warn("Stopped early: %v", err)
	}
	return p.finish(ctx)
}

func (p *purge) take(ctx context.Context, run *record.Run) {
	switch owed := run.OwedFinalizers(); {
	case len(owed) > 0:
		p.blocked++
		p.warn("⚠ Run '%s' is blocked (drain_pending): it owes %s. See: %s", run.ID, quoted(owed), p.Command("run", "drain", run.ID))
	case !p.force:
		size, err := p.Runs.Size(ctx, run.ID)
		p.listed = append(p.listed, fmt.Sprintf("%s  %s  %s  %s", run.ID, run.WorkflowID, run.Phase, report.Size(size)))
		p.count(run, size, err)
	default:
		size, _ := p.Runs.Size(ctx, run.ID) // deleting will tell what is wrong
		if p.taken, p.held = append(p.taken, run), p.held+size; len(p.taken) == pageSize || p.held >= store.ParcelBytes {
			p.deleteTaken(ctx)
		}
	}
}

// deleteTaken deletes side by side, so that the runs share commits. Each commit
// of the embedded store rewrites its list of free pages, which a purge makes long.
func (p *purge) deleteTaken(ctx context.Context) {
	sizes, errs := make([]int64, len(p.taken)), make([]error, len(p.taken))
	var deleting sync.WaitGroup
	for i, run := range p.taken {
		deleting.Go(func() { sizes[i], errs[i] = p.Runs.Delete(ctx, run) })
	}
	deleting.Wait()
	for i, run := range p.taken {
		p.count(run, sizes[i], errs[i])
	}
	p.taken, p.held = nil, 0
}

func (p *purge) count(run *record.Run, size int64, err error) {
	switch {
	case errors.Is(err, record.ErrNotFound):
		p.gone++
	case errors.Is(err, record.ErrConflict):
		p.blocked++
		p.warn("⚠ Run '%s' is blocked: another process has just changed it.", run.ID)
	case err != nil:
		p.errors++
		p.note(run.ID, err)
	default:
		p.purged, p.size = p.purged+1, p.size+size
		if run.Phase == record.PhaseFailed || run.Phase == record.PhaseAbandoned {
			p.resumable++
		}
	}
}

func (p *purge) finish(ctx context.Context) error {
	if ctx.Err() == nil {
		p.deleteTaken(ctx)
	}
	switch selected := p.purged + p.gone + p.blocked + p.errors; {
	case selected == 0:
		p.say("No eligible runs found to purge.")
	case !p.force:
		p.say("%d run(s) WOULD be purged (%s to free):", p.purged, report.Size(p.size))
		for _, line := range p.listed {
			p.say("  • %s", line)
		}
		p.say("%d of them can still be resumed. Add --force to delete them all for good.", p.resumable)
	default:
		p.say("Purged %d/%d run(s) (%s freed, store-reported). %d already gone, %d blocked, %d failed.",
			p.purged, selected, report.Size(p.size), p.gone, p.blocked, p.errors)
		if p.resumable > 0 {
			p.say("%d of them could have been resumed.", p.resumable)
		}
	}
	if p.force && p.purged > 0 {
		if err := p.Runs.Scrub(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return p.outcome()
}

// Compact shrinks the store's file.
func (d *Desk) Compact(ctx context.Context) error {
	before, after, err := d.Runs.Compact(ctx)
	if err == nil {
		d.say("Compacted the store from %s to %s.", report.Size(before), report.Size(after))
	}
	return err
}
