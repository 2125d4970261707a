package pool

import (
	"context"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/store"
)

const (
	recountAfter = 500 * time.Millisecond
	// A count misses the starts that are not yet committed, so this near to the limit each start counts again.
	nearLimit = 256
)

// Queued is a store that gives each new run a job.
type Queued interface {
	store.Store
	Backlog(ctx context.Context, workflowID string, limit int) (int, error)
}

// Front starts runs as a Pool does, and leaves them to workers. It is safe for concurrent use.
type Front struct {
	runs      Queued
	maxQueued int

	mu       sync.Mutex
	mounted  map[string]*Code
	backlogs map[string]backlog
}

// backlog is a count of a workflow's waiting jobs, plus the runs started here since.
type backlog struct {
	jobs    int
	counted time.Time
}

// NewFront returns a front that refuses a workflow's runs while more than maxQueued wait for a worker.
func NewFront(runs Queued, maxQueued int) *Front {
	return &Front{runs: runs, maxQueued: maxQueued, backlogs: map[string]backlog{}}
}

// Mount replaces the workflows that runs start with. Only their engines are used.
func (f *Front) Mount(codes []*Code) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mounted = map[string]*Code{}
	for _, code := range codes {
		f.mounted[code.WorkflowID] = code
	}
}

// Start is Pool.Start.
func (f *Front) Start(ctx context.Context, workflowID string, params jsonv.Value, key string) (runID string, existed bool, err error) {
	return startOnce(ctx, f.runs, f.start, workflowID, params, key)
}

func (f *Front) start(ctx context.Context, workflowID string, opts engine.StartOptions) error {
	f.mu.Lock()
	code := f.mounted[workflowID]
	f.mu.Unlock()
	if code == nil { // a reload has just removed it
		return ErrFull
	}
	err := f.Admit(ctx, workflowID)
	if err == nil { // a sender that hangs up must not leave the commit in doubt
		_, err = code.Engine.Start(context.WithoutCancel(ctx), opts)
	}
	return err
}

// Admit counts one more run of a workflow, or returns ErrFull.
func (f *Front) Admit(ctx context.Context, workflowID string) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	waiting := f.backlogs[workflowID]
	if time.Since(waiting.counted) > recountAfter || waiting.jobs+nearLimit > f.maxQueued {
		f.mu.Unlock() // or, with the database away, each caller's wait would begin only after the last one's
		waiting.jobs, err = f.runs.Backlog(ctx, workflowID, f.maxQueued+1)
		f.mu.Lock()
		if err != nil {
			return err
		}
		waiting.counted = time.Now()
	}
	if waiting.jobs > f.maxQueued {
		return ErrFull
	}
	waiting.jobs++
	f.backlogs[workflowID] = waiting
	return nil
}

// Watch has nothing to do, since every write to a run tells the workers.
func (*Front) Watch(context.Context) {}

// Stop has nothing to wait for.
func (*Front) Stop(context.Context) {}
