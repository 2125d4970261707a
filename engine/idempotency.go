package engine

import (
	"context"
	"errors"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// OnEnded says what a key means once the run that owns it has ended.
type OnEnded string

// The values of Realm's on_terminal_match.
const (
	Reuse         OnEnded = "reuse"
	Reject        OnEnded = "reject"
	RerunIfFailed OnEnded = "rerun_if_failed" // not if a guard, a gate or an operator stopped it
	Rerun         OnEnded = "rerun"
)

// Match says what to do when an idempotency key is taken. The zero Match always
// gives the run that owns it.
type Match struct {
	FailIfOpen bool // Realm's on_live_match: fail
	OnEnded    OnEnded
}

// StartOnce is Start for a run with an idempotency key. It returns either the
// driver of a new run, or the run that already owns the key, which may have an
// older definition. Of any number of processes that race, one starts the run.
// A refusal is an *Error; a run with other params is never a match.
func (e *Engine) StartOnce(ctx context.Context, opts StartOptions, match Match) (started *Driver, existing *record.Run, err error) {
	for {
		started, err = e.Start(ctx, opts)
		taken, ok := errors.AsType[*record.KeyTakenError](err)
		if !ok {
			return started, nil, err
		}
		owner, err := ReadRun(ctx, e.config.Store, taken.RunID)
		switch {
		case errors.Is(err, record.ErrNotFound): // purged just now, and its key with it
		case err != nil:
			return nil, nil, err
		case match.reruns(owner):
			opts.RerunOf = owner.ID
		default:
			if err := match.refusal(owner, opts.Params.Or(jsonv.Object())); err != nil {
				return nil, nil, err
			}
			return nil, owner, nil
		}
	}
}

func (m Match) reruns(owner *record.Run) bool {
	return owner.Terminal && (m.OnEnded == Rerun || m.OnEnded == RerunIfFailed && owner.Phase == record.PhaseFailed)
}

func (m Match) refusal(owner *record.Run, params jsonv.Value) *Error {
	refuse := func(code, how string) *Error {
		return newError(code, ActionReportToUser, "Idempotency key for workflow '%s' "+how, owner.WorkflowID, owner.ID, owner.Phase).
			with(text("runId", owner.ID))
	}
	switch {
	case !owner.Terminal && m.FailIfOpen:
		return refuse(CodeRunAlreadyActive, "is owned by an active run '%s' (phase '%s').")
	case owner.Terminal && m.OnEnded == Reject:
		return refuse(CodeKeyUsed, "was already used by run '%s' (phase '%s').")
	case !owner.Params.Equal(params):
		return refuse(CodeKeyUsed, "belongs to run '%s' (phase '%s'), which has other params. Give the same params, or another key.")
	}
	return nil
}
