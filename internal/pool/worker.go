package pool

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
)

const (
	keptDefinitions = 16
	soonestRetry    = time.Second
	maxLeftLines    = 100 // in each retryAfter
)

// Worker drives the runs that a queue hands it. It is safe for concurrent use.
type Worker struct {
	*crew
	slots   chan struct{}
	inHand  sync.RWMutex // read-locked by each drive
	driving sync.Map     // the IDs of their runs

	logging   sync.Mutex
	left      int
	leftSince time.Time
}

// NewWorker returns a worker, which the caller stops.
func NewWorker(config Config) *Worker {
	return &Worker{crew: newCrew(config), slots: make(chan struct{}, config.Slots)}
}

// Drive moves a run whose job has waited so long. It returns when the job is due again, or the zero time.
func (w *Worker) Drive(runID string, waited time.Duration) (again time.Time) {
	select {
	case w.slots <- struct{}{}:
	case <-time.After(soonestRetry): // other workflows fill the slots, and another worker may be idle
		return time.Now().Add(soonestRetry)
	}
	defer func() { <-w.slots }()
	w.inHand.RLock()
	defer w.inHand.RUnlock()
	var run *record.Run
	err := ErrLater
	// A second drive here would take the first one's claim for a result that was never stored.
	if _, twice := w.driving.LoadOrStore(runID, true); !twice {
		defer w.driving.Delete(runID)
		run, err = w.driveStored(runID)
	}
	switch {
	case errors.Is(err, record.ErrNotFound):
		return time.Time{}
	case w.running.Err() != nil && (run == nil || run.Summary().Unfinished()):
		return time.Now()
	case err == nil:
		return gateDue(run)
	case !errors.Is(err, ErrLater):
		w.logLeft(runID, err)
	}
	// Soon at first, since another worker may well take it, and then ever more rarely.
	return time.Now().Add(min(max(waited/4, soonestRetry), retryAfter))
}

// logLeft keeps a great many runs that no worker takes from filling the log, as each is offered again and again.
func (w *Worker) logLeft(runID string, why error) {
	w.logging.Lock()
	defer w.logging.Unlock()
	if time.Since(w.leftSince) > retryAfter {
		w.left, w.leftSince = 0, time.Now()
	}
	if w.left++; w.left <= maxLeftLines {
		w.config.Log.Error("worker: run is left to another worker", "run_id", runID, "error", why.Error())
	} else if w.left == maxLeftLines+1 {
		w.config.Log.Error("worker: more runs are left to other workers than are logged")
	}
}

func (w *Worker) driveStored(runID string) (*record.Run, error) {
	if err := context.Cause(w.running); err != nil {
		return nil, err
	}
	run, err := w.read(runID)
	if err != nil || !run.Summary().Unfinished() {
		return run, err
	}
	if due := gateDue(run); run.Phase == record.PhaseGateWaiting && (due.IsZero() || time.Now().Before(due)) {
		return run, nil
	}
	defer w.library.tidy(keptDefinitions)
	return w.drive(task{runID: runID, workflowID: run.WorkflowID, hash: pinnedParts(run), read: run})
}

// pinnedParts names what a run brings from the host that started it, and so what a pin must be checked against.
func pinnedParts(run *record.Run) string {
	parts := run.DefinitionHash
	for _, name := range slices.Sorted(maps.Keys(run.ContextSnapshots)) {
		parts += " " + name + "=" + run.ContextSnapshots[name].ContentHash
	}
	return parts
}

// Stop begins no more steps, and cuts off those that are still going when grace ends.
func (w *Worker) Stop(grace context.Context) {
	w.windDown(errStopping)
	defer context.AfterFunc(grace, func() { w.cutOff(errStopping) })()
	w.inHand.Lock()
	defer w.inHand.Unlock()
	w.library.mount(nil)
}
