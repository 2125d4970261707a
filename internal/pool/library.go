package pool

import (
	"context"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/engine"
)

// Code is one definition of a workflow, with its project loaded.
type Code struct {
	WorkflowID, DefinitionHash string
	Engine                     *engine.Engine
	// Drive moves a run until it ends, waits at a gate or can go no further, and
	// reports that itself. An error means that it is worth trying again.
	Drive func(context.Context, *engine.Driver) error
	// Close is called once no run uses the code.
	Close func()

	users int // the library counts as one
}

// library lends out code: that which is mounted, and that of older definitions while their runs need it.
type library struct {
	load func(ctx context.Context, runID string) (*Code, error)

	mu      sync.Mutex
	mounted map[string]*Code // by workflow ID; nil for one that was mounted before
	older   map[string]*Code // by definition hash

	loading sync.Mutex
	failed  map[string]failure // by definition hash; guarded by loading
}

type failure struct {
	err error
	at  time.Time
}

func (l *library) mount(codes []*Code) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, code := range l.mounted {
		l.drop(code)
		l.mounted[id] = nil
	}
	for _, code := range l.older {
		l.drop(code)
	}
	clear(l.older)
	for _, code := range codes {
		code.users = 1
		l.mounted[code.WorkflowID] = code
	}
}

// knows reports whether the workflow has been mounted since the start.
func (l *library) knows(workflowID string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, known := l.mounted[workflowID]
	return known
}

// borrow returns loaded code, or nil. Without a hash it gives what is mounted.
func (l *library) borrow(workflowID, hash string) *Code {
	l.mu.Lock()
	defer l.mu.Unlock()
	code := l.mounted[workflowID]
	if hash != "" && (code == nil || code.DefinitionHash != hash) {
		code = l.older[hash]
	}
	if code != nil {
		code.users++
	}
	return code
}

// borrowFor returns the code of a run's own definition, and loads it if need be.
func (l *library) borrowFor(ctx context.Context, t task) (*Code, error) {
	if code := l.borrow(t.workflowID, t.hash); code != nil {
		return code, nil
	}
	l.loading.Lock()
	defer l.loading.Unlock()
	if code := l.borrow(t.workflowID, t.hash); code != nil {
		return code, nil
	}
	if last := l.failed[t.hash]; time.Since(last.at) < retryAfter {
		return nil, last.err
	}
	code, err := l.load(ctx, t.runID)
	if err != nil {
		l.failed[t.hash] = failure{err, time.Now()}
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	code.users = 2
	l.older[t.hash] = code
	return code, nil
}

func (l *library) giveBack(code *Code) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drop(code)
}

func (l *library) drop(code *Code) {
	if code == nil {
		return
	}
	if code.users--; code.users == 0 {
		code.Close()
	}
}

// tidy closes older code that no run is using, down to so many definitions.
func (l *library) tidy(keep int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for hash, code := range l.older {
		if code.users == 1 && len(l.older) > keep {
			l.drop(code)
			delete(l.older, hash)
		}
	}
}
