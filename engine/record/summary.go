package record

// Summary is what a list of runs shows. Its size does not grow with the run.
type Summary struct {
	ID              string  `json:"id"`
	WorkflowID      string  `json:"workflow_id"`
	WorkflowVersion float64 `json:"workflow_version"`
	DefinitionHash  string  `json:"definition_hash"`
	Trigger         string  `json:"trigger,omitempty"`
	Version         int     `json:"version"`
	Phase           Phase   `json:"run_phase"`
	CreatedAt       Time    `json:"created_at"`
	UpdatedAt       Time    `json:"updated_at"`
	Completed       int     `json:"completed,omitempty"`
	InProgress      int     `json:"in_progress,omitempty"`
	Failed          int     `json:"failed,omitempty"`
	Skipped         int     `json:"skipped,omitempty"`
	GateStep        string  `json:"gate_step,omitempty"`
	GateOpenedAt    Time    `json:"gate_opened_at,omitzero"`
	GateExpiresAt   Time    `json:"gate_expires_at,omitzero"`
	// These tell which runs may be stuck.
	Blocked        int  `json:"blocked,omitempty"` // steps whose code was missing
	OwedFinalizers int  `json:"owed_finalizers,omitempty"`
	DriveFailing   bool `json:"drive_failing,omitempty"`
}

// Summary returns the run's summary.
func (r *Run) Summary() Summary {
	s := Summary{
		ID: r.ID, WorkflowID: r.WorkflowID, WorkflowVersion: r.WorkflowVersion, DefinitionHash: r.DefinitionHash, Trigger: r.Trigger,
		Version: r.Version, Phase: r.Phase, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
		Completed: len(r.Completed), InProgress: len(r.InProgress), Failed: len(r.Failed), Skipped: len(r.Skipped),
		Blocked: len(r.CapabilityBlocks), OwedFinalizers: r.owed, DriveFailing: r.driveFailing,
	}
	s.showGate(r.PendingGate)
	return s
}

// SummaryAfter returns the summary that applying change would give, so that a
// writer can store both before it alters its own copy of the run.
func (r *Run) SummaryAfter(change Change) Summary {
	s, gate, arm := r.Summary(), r.PendingGate, r.SealedBy.Arm
	moved, blocked, owed := map[string]State{}, map[string]bool{}, map[string]bool{}
	for i := range change.Facts {
		f := &change.Facts[i]
		s.DriveFailing = f.DriveFailure != nil
		switch {
		case f.Claimed != nil:
			moved[f.Claimed.Step], blocked[f.Claimed.Step] = InProgress, false
		case f.Settled != nil:
			moved[f.Settled.Step], blocked[f.Settled.Step] = f.Settled.State, false
		case f.Blocked != nil:
			blocked[f.Blocked.Step] = true
		case f.Finalizer != nil:
			owed[f.Finalizer.Step] = f.Finalizer.Status == FinalizerPending
		case f.Reset != "":
			moved[f.Reset] = NotStarted
		case f.GateOpened != nil:
			gate = f.GateOpened
		case gate != nil && f.GateClosed == gate.ID:
			gate = nil
		case f.Sealed != nil:
			arm = f.Sealed.SealedBy.Arm
		case f.Reopened:
			arm = ""
		}
	}
	for step, state := range moved {
		s.count(r.State(step), -1)
		s.count(state, 1)
	}
	for step, is := range blocked {
		_, was := r.CapabilityBlocks[step]
		s.Blocked += difference(was, is)
	}
	for step, is := range owed {
		s.OwedFinalizers += difference(r.Finalizers[step].Status == FinalizerPending, is)
	}
	s.showGate(gate)
	s.Version, s.UpdatedAt, s.Phase = r.Version+1, change.At, derivePhase(arm, gate)
	return s
}

// difference is what a count gains when one thing goes from was to is.
func difference(was, is bool) int {
	switch {
	case was == is:
		return 0
	case is:
		return 1
	}
	return -1
}

func (s *Summary) count(state State, by int) {
	switch state {
	case InProgress:
		s.InProgress += by
	case Completed:
		s.Completed += by
	case Failed:
		s.Failed += by
	case Skipped:
		s.Skipped += by
	}
}

func (s *Summary) showGate(gate *Gate) {
	if gate == nil {
		gate = &Gate{}
	}
	s.GateStep, s.GateOpenedAt, s.GateExpiresAt = gate.Step, gate.OpenedAt, gate.ExpiresAt
}

// Unfinished reports whether the run is open, or owes a finalizer.
func (s Summary) Unfinished() bool {
	return s.Phase == PhaseRunning || s.Phase == PhaseGateWaiting || s.OwedFinalizers > 0
}
