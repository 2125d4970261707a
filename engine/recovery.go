package engine

import (
	"context"
	"errors"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const maxDriveFailureMessage = 500

// checkDrivers finds out which holders of a claim or a lease have died.
func (d *Driver) checkDrivers(ctx context.Context) error {
	var holders []string
	for step, claim := range d.run.Claims {
		if !d.run.Gated(step) {
			holders = append(holders, claim.Driver)
		}
	}
	if step := d.nextFinalizer(); step != nil {
		holders = append(holders, d.nodes[step.Index].ledger.LeaseDriver)
	}
	d.dead = map[string]bool{}
	anyDead := false
	for _, holder := range holders {
		if holder == "" || holder == d.driverID {
			continue
		}
		alive, err := d.store.DriverAlive(ctx, holder)
		if err != nil {
			return err
		}
		d.dead[holder], anyDead = !alive, anyDead || !alive
	}
	if anyDead { // it may have settled its step and exited since the run was read
		return d.Refresh(ctx)
	}
	return nil
}

// orphaned reports whether a step is claimed and nobody is working on it.
func (d *Driver) orphaned(step string) bool {
	claim, claimed := d.run.Claims[step]
	return claimed && !d.run.Gated(step) && (claim.Interrupted || d.dead[claim.Driver])
}

// repeatable reports whether a step that was cut off may run again unasked.
func repeatable(step *workflow.Step) bool {
	return step.Idempotent || codeOf(step).Kind == "" && len(step.Tools) == 0
}

func (t *draft) recoverClaims() {
	for _, name := range t.run.InProgress {
		if step := t.plan.Step(name); t.ending == nil && t.orphaned(name) && repeatable(step) {
			t.reclaim(step, "its driver died")
		}
	}
}

func (t *draft) reclaim(step *workflow.Step, why string) {
	output := jsonv.Object(flag("reclaimed", true), text("reason", why))
	t.add(record.Fact{Evidence: withOutput(t.instant(step), record.StatusSkipped, output)})
	t.add(record.Fact{Reset: step.Name})
}

// letGo gives up a job when the caller's context has ended. A step whose effects
// are in doubt keeps its claim, marked, so that only Reclaim runs it again.
func (t *draft) letGo(j *job, codeRan bool) {
	switch step := j.step; {
	case step.Execution == workflow.Finalizer:
		t.setLedger(step, record.Finalizer{Status: record.FinalizerPending, Rank: t.nodes[step.Index].ledger.Rank})
	case !codeRan || repeatable(step):
		t.add(record.Fact{Reset: step.Name})
	default:
		claim := t.run.Claims[step.Name]
		claim.Interrupted = true
		t.add(record.Fact{Claimed: &record.StepClaim{Step: step.Name, Claim: claim}})
	}
}

// NoteFailure records that the caller gave up on an open run.
func (d *Driver) NoteFailure(ctx context.Context, failure record.DriveFailure) error {
	failure.Message = shorten(failure.Message, maxDriveFailureMessage)
	_, err := d.commit(ctx, Reply{}, func(t *draft) {
		if failure.At = t.at; t.ending == nil {
			t.add(record.Fact{DriveFailure: &failure})
		}
	})
	return err
}

// FailLoad ends a run whose code does not load, unless a step has already
// started. It reports whether the run is now ended for that reason.
func FailLoad(ctx context.Context, store Store, runID string) (bool, error) {
	for {
		run, err := ReadRun(ctx, store, runID)
		if err != nil {
			return false, err
		}
		if run.Terminal || len(run.Completed)+len(run.Failed)+len(run.InProgress) > 0 {
			return run.SealedBy.Arm == record.ArmExtensionsLoadFailure, nil
		}
		ending := record.Ending{SealedBy: record.Seal{Arm: record.ArmExtensionsLoadFailure}, Reason: "extensions_load_failed"}
		change := record.Change{At: record.At(time.Now()), Facts: []record.Fact{{Sealed: &ending}}}
		if err := store.Append(ctx, change, run.SummaryAfter(change)); !errors.Is(err, record.ErrConflict) {
			return err == nil, err
		}
	}
}

// Reopen undoes FailLoad, and leaves any other run as it is.
func (d *Driver) Reopen(ctx context.Context) error {
	_, err := d.commit(ctx, Reply{}, func(t *draft) {
		if t.run.SealedBy.Arm == record.ArmExtensionsLoadFailure {
			t.add(record.Fact{Reopened: true})
		}
	})
	return err
}
