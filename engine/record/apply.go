package record

import (
	"fmt"
	"slices"
)

const keptDriveFailures = 5

// Fold returns the run that a whole sequence of changes describes.
func Fold(changes []Change) (*Run, error) {
	if len(changes) == 0 {
		return nil, ErrNotFound
	}
	run := New()
	run.folded = changes
	for _, change := range changes {
		if err := run.Apply(change); err != nil {
			return nil, err
		}
	}
	return run, nil
}

// Folded returns the changes that Fold was given, if it made the run.
func (r *Run) Folded() []Change { return r.folded }

// New returns a run to which no change has been applied.
func New() *Run {
	return &Run{
		Version:   -1,
		Completed: []string{}, InProgress: []string{}, Failed: []string{}, Skipped: []string{},
		Evidence: []Evidence{},
	}
}

// Apply takes the run to its next version.
func (r *Run) Apply(change Change) error {
	for i := range change.Facts {
		if err := r.apply(&change.Facts[i]); err != nil {
			return err
		}
	}
	if r.Version++; r.Version == 0 {
		r.CreatedAt = change.At
	}
	r.UpdatedAt = change.At
	return nil
}

func (r *Run) apply(f *Fact) error {
	if (f.Created != nil) != (r.ID == "") {
		return fmt.Errorf("%w: a run is created once, by its first change", ErrUnreadable)
	}
	switch {
	case f.Created != nil:
		r.Origin = *f.Created
	case f.Claimed != nil:
		r.move(f.Claimed.Step, InProgress)
		put(&r.Claims, f.Claimed.Step, f.Claimed.Claim)
	case f.Settled != nil && f.Settled.State.Settled():
		r.settle(f.Settled)
		delete(r.TraceBuffers, f.Settled.Step)
	case f.Reset != "":
		r.move(f.Reset, NotStarted)
	case f.Rejected != nil:
		put(&r.Rejections, f.Rejected.Step, f.Rejected.Count)
	case f.Refused != nil:
		r.Refusals = append(r.Refusals, *f.Refused)
	case f.Traced != nil:
		put(&r.TraceBuffers, f.Traced.Step, append(r.TraceBuffers[f.Traced.Step], *f.Traced))
	case f.RefusalsCapped:
		r.RefusalsCapped = true
	case f.Blocked != nil:
		put(&r.CapabilityBlocks, f.Blocked.Step, f.Blocked.CapabilityBlock)
	case f.Evidence != nil:
		r.Evidence = append(r.Evidence, *f.Evidence)
	case f.Recording != nil: // read from the changes, by whoever wants it
	case f.GateOpened != nil:
		r.dropGate(f.GateOpened.ID)
		r.PendingGate = f.GateOpened
	case f.GateQueued != nil:
		r.QueuedGates = append(r.QueuedGates, *f.GateQueued)
	case f.GateClosed != "":
		r.dropGate(f.GateClosed)
	case f.Sealed != nil && f.Sealed.SealedBy.Arm.Phase() != "":
		r.Terminal, r.Ending = true, *f.Sealed
	case f.Reopened:
		r.Terminal, r.Ending = false, Ending{}
	case f.Finalizer != nil:
		r.owed += difference(r.Finalizers[f.Finalizer.Step].Status == FinalizerPending, f.Finalizer.Status == FinalizerPending)
		put(&r.Finalizers, f.Finalizer.Step, f.Finalizer.Finalizer)
	case f.Policy != "":
		r.PolicyHash = f.Policy
	case f.Load != nil:
		r.Loads = append(r.Loads, *f.Load)
	case f.Identity != nil:
		r.Identities = append(r.Identities, *f.Identity)
	case f.Context != nil:
		r.ContextSnapshots = f.Context
	case f.DriveFailure != nil:
		r.addDriveFailure(*f.DriveFailure)
	default:
		return fmt.Errorf("%w: change %d of run %s holds a fact that only a newer realm knows", ErrUnreadable, r.Version+1, r.ID)
	}
	r.Phase, r.driveFailing = derivePhase(r.SealedBy.Arm, r.PendingGate), f.DriveFailure != nil
	return nil
}

func (r *Run) settle(s *StepSettlement) {
	r.move(s.Step, s.State)
	if r.SkipDetails == nil {
		r.SkipDetails = map[string]Skip{}
	}
	if s.Settlement != nil {
		put(&r.Settled, s.Step, *s.Settlement)
	}
	if s.Skip != nil {
		r.SkipDetails[s.Step] = *s.Skip
	}
}

// move puts a step in one list, and forgets what belonged to its old state.
func (r *Run) move(step string, to State) {
	if from := r.list(r.states[step]); from != nil {
		*from = slices.DeleteFunc(*from, func(name string) bool { return name == step })
		delete(r.Claims, step)
		delete(r.Settled, step)
		delete(r.SkipDetails, step)
	}
	if list := r.list(to); list != nil {
		*list = append(*list, step)
		delete(r.CapabilityBlocks, step)
	}
	put(&r.states, step, to)
}

func (r *Run) list(state State) *[]string {
	switch state {
	case InProgress:
		return &r.InProgress
	case Completed:
		return &r.Completed
	case Failed:
		return &r.Failed
	case Skipped:
		return &r.Skipped
	}
	return nil
}

func (r *Run) addDriveFailure(failure DriveFailure) {
	if r.DriveFailures == nil {
		r.DriveFailures = &DriveFailures{FirstFailedAt: failure.At}
	}
	all := r.DriveFailures
	all.Total++
	all.Entries = append(all.Entries, failure)
	all.Entries = all.Entries[max(0, len(all.Entries)-keptDriveFailures):]
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
