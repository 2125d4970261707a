package engine

import (
	"context"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
)

// Holding is a claim as an operator sees it.
type Holding struct {
	Step string
	record.Claim
	// Gated says that the step has done its work, and waits for an answer.
	Gated bool
	// Repeatable says that running the step twice is harmless.
	Repeatable bool
	// StaleSince is the claim's deadline once that has passed, or its start if its
	// driver is gone. It is zero for a healthy claim.
	StaleSince time.Time
}

// Stale reports whether the step's result is no longer to be expected.
func (h Holding) Stale() bool { return !h.StaleSince.IsZero() }

// Look reads the run afresh, and says what it needs. It writes nothing.
func (d *Driver) Look(ctx context.Context) (Next, error) {
	if err := d.Refresh(ctx); err != nil {
		return Next{}, err
	}
	if err := d.checkDrivers(ctx); err != nil {
		return Next{}, err
	}
	return d.need(), nil
}

// Holdings lists the run's claims as the latest call found them.
func (d *Driver) Holdings() []Holding {
	holdings := make([]Holding, len(d.run.InProgress))
	for i, name := range d.run.InProgress {
		h := Holding{Step: name, Claim: d.run.Claims[name], Gated: d.run.Gated(name), Repeatable: repeatable(d.plan.Step(name))}
		if d.orphaned(name) {
			h.StaleSince = h.Since.Time
		} else if !h.Gated && h.Deadline != nil && d.clock.Now().After(h.Deadline.Time) {
			h.StaleSince = h.Deadline.Time
		}
		holdings[i] = h
	}
	return holdings
}

// Leased reports whether, at the latest call, a live process was running the finalizer.
func (d *Driver) Leased(finalizer string) bool {
	entry := d.run.Finalizers[finalizer]
	return entry.LeaseToken != "" && !d.dead[entry.LeaseDriver]
}

// amend stores an operator's decision, and runs nothing. A refusal is an *Error.
func (d *Driver) amend(ctx context.Context, decide func(*draft) *Error) error {
	if _, err := d.Look(ctx); err != nil {
		return err
	}
	var refusal *Error
	if _, err := d.commit(ctx, Reply{}, func(t *draft) { refusal = decide(t) }); err != nil {
		return err
	}
	if refusal != nil {
		return refusal
	}
	return nil
}

func denied(format string, args ...any) *Error {
	return newError(CodeTransitionDenied, ActionReportToUser, format, args...)
}

// Reclaim frees a claim, so that the next Advance runs its step again and may
// repeat its effects. A driver that still works on it has its result refused.
// Only the claim that the caller saw is freed, never a later one.
func (d *Driver) Reclaim(ctx context.Context, name string, claim record.Claim) error {
	return d.amend(ctx, func(t *draft) *Error {
		const cannot = "Step '%s' cannot be reclaimed: %s."
		switch step := t.plan.Step(name); {
		case step == nil:
			return t.stepNotFound(name)
		case t.ending != nil:
			return denied(cannot, name, "the run has ended")
		case t.run.State(name) != record.InProgress:
			return denied(cannot, name, "it is not in progress")
		case t.run.Gated(name):
			return denied(cannot, name, "it is waiting at a gate")
		case t.run.Claims[name].Token != claim.Token:
			return denied(cannot, name, "another process has just taken it")
		default:
			t.reclaim(step, "the operator asked")
			return nil
		}
	})
}
