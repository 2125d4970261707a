// Package pool drives the runs that servers start, a bounded number at a time: a Pool
// in the server itself, or a Worker on any host, to which a Front leaves them.
// The store is the only durable state: whatever the pool forgets, it finds there again.
package pool

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/store"
)

const retryAfter = 30 * time.Second

// ErrFull means that the pool takes no run now, and that nothing was stored.
var ErrFull = errors.New("too many runs are waiting to be driven")

// ErrLater is how a Drive asks for another when the run changes, or after a while.
var ErrLater = errors.New("the run cannot be driven yet")

var errStopping = errors.New("the server is stopping")

// Starter is a Pool or a Front.
type Starter interface {
	Start(ctx context.Context, workflowID string, params jsonv.Value, key string) (runID string, existed bool, err error)
	Mount(codes []*Code)
	Watch(ctx context.Context)
	Stop(grace context.Context)
}

// Config is what a Pool works with.
type Config struct {
	Store store.Store
	Log   *slog.Logger
	// Slots is how many runs are driven at once, and Queue how many more may wait for a slot.
	Slots, Queue int
	// Load loads the definition that a stored run started with.
	Load func(ctx context.Context, runID string) (*Code, error)
}

// Pool is safe for concurrent use.
type Pool struct {
	*crew
	workers sync.WaitGroup

	mu      sync.Mutex
	wake    *sync.Cond
	stopped bool
	queue   []task
	// active holds each run that is being stored, queued or driven, so that none has two drivers.
	active  map[string]bool
	resting map[string]*rest
}

// task is a run that waits for a slot.
type task struct {
	runID, workflowID, hash string
	version                 int
	// These are set for a new run that will be driven at once, and so need not be read back.
	driver *engine.Driver
	code   *Code
	// read is set if the run has just been read.
	read *record.Run
}

// rest is all that is kept of a run that cannot move until it changes, or its alarm rings.
type rest struct {
	version int
	since   time.Time
	alarm   *time.Timer
}

// New returns a pool whose workers wait for runs. The caller stops it.
func New(config Config) *Pool {
	p := &Pool{crew: newCrew(config), active: map[string]bool{}, resting: map[string]*rest{}}
	p.wake = sync.NewCond(&p.mu)
	for range config.Slots {
		p.workers.Go(p.work)
	}
	return p
}

// Mount replaces the code that new runs start with. A drive that has begun keeps its own.
func (p *Pool) Mount(codes []*Code) { p.library.mount(codes) }

// Start stores a run and queues it. If a run owns the key, that one is returned
// and left alone. Params that do not fit give an *engine.Error.
func (p *Pool) Start(ctx context.Context, workflowID string, params jsonv.Value, key string) (runID string, existed bool, err error) {
	return startOnce(ctx, p.config.Store, p.start, workflowID, params, key)
}

func startOnce(ctx context.Context, runs store.Store, start func(context.Context, string, engine.StartOptions) error,
	workflowID string, params jsonv.Value, key string,
) (runID string, existed bool, err error) {
	// IDs in order of time keep new runs together in the store, so a commit that they share writes few pages.
	runID = uuid.Must(uuid.NewV7()).String()
	err = start(ctx, workflowID, engine.StartOptions{ID: runID, Params: params, IdempotencyKey: key, Trigger: record.TriggerWebhook})
	if taken, ok := errors.AsType[*record.KeyTakenError](err); ok {
		return taken.RunID, true, nil
	}
	if err != nil && key != "" { // a redelivery needs neither room nor good params
		if owner, _ := runs.KeyOwner(ctx, workflowID, key); owner != "" {
			return owner, true, nil
		}
	}
	return runID, false, err
}

func (p *Pool) start(ctx context.Context, workflowID string, opts engine.StartOptions) error {
	code := p.library.borrow(workflowID, "")
	if code == nil { // a reload has just removed it
		return ErrFull
	}
	defer func() { p.library.giveBack(code) }()
	if !p.reserve(opts.ID) {
		return ErrFull
	}
	// A sender that hangs up must not leave the commit in doubt.
	driver, err := code.Engine.Start(context.WithoutCancel(ctx), opts)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		delete(p.active, opts.ID)
		return err
	}
	t := task{runID: opts.ID, workflowID: workflowID, hash: code.DefinitionHash}
	if len(p.queue) < p.config.Slots { // further back, its params would only take up memory
		t.driver, t.code, code = driver, code, nil
	}
	p.enqueue(t)
	return nil
}

func (p *Pool) reserve(runID string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped || len(p.active)-p.config.Slots >= p.config.Queue {
		return false
	}
	p.active[runID] = true
	return true
}

// enqueue, like forget and putToRest, needs the lock.
func (p *Pool) enqueue(t task) {
	p.forget(t.runID)
	p.active[t.runID] = true
	p.queue = append(p.queue, t)
	p.wake.Signal()
}

func (p *Pool) forget(runID string) {
	if r := p.resting[runID]; r != nil && r.alarm != nil {
		r.alarm.Stop()
	}
	delete(p.resting, runID)
}

// putToRest leaves a run alone until its version changes or, unless that is zero, until a time.
func (p *Pool) putToRest(t task, until time.Time) {
	p.forget(t.runID)
	t.driver, t.code = nil, nil
	r := &rest{version: t.version, since: time.Now()}
	p.resting[t.runID] = r
	if until.IsZero() {
		return
	}
	r.alarm = time.AfterFunc(time.Until(until), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.resting[t.runID] == r {
			p.enqueue(t)
		}
	})
}

func (p *Pool) next() (t task, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) == 0 && !p.stopped {
		p.wake.Wait()
	}
	if p.stopped {
		return t, false
	}
	t, p.queue[0] = p.queue[0], task{}
	p.queue = p.queue[1:]
	return t, true
}

func (p *Pool) work() {
	for t, ok := p.next(); ok; t, ok = p.next() {
		run, err := p.drive(t)
		var until time.Time
		if run != nil {
			t.version, until = run.Version, gateDue(run)
		}
		gone := errors.Is(err, record.ErrNotFound)
		if err != nil && !gone && !errors.Is(err, errStopping) {
			if !errors.Is(err, ErrLater) {
				p.config.Log.Error("listen: run cannot be driven, and will be tried again", "run_id", t.runID, "error", err.Error())
			}
			until = time.Now().Add(retryAfter)
		}
		p.mu.Lock()
		delete(p.active, t.runID)
		if over := gone || run != nil && !run.Summary().Unfinished(); !over {
			p.putToRest(t, until)
		}
		p.mu.Unlock()
	}
}

// Stop begins no more steps, and cuts off those that are still going when
// grace ends. Queued runs stay in the store for the next start.
func (p *Pool) Stop(grace context.Context) {
	p.windDown(errStopping)
	p.config.Log.Debug("listen: no more steps begin")
	p.mu.Lock()
	p.stopped = true
	p.wake.Broadcast()
	p.mu.Unlock()
	defer context.AfterFunc(grace, func() { p.cutOff(errStopping) })()
	p.workers.Wait()
	p.library.mount(nil)
}
