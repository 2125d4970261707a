package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// Driver moves one run, from one goroutine at a time. Any number of drivers, in
// any number of processes, may share a run.
//
// A failed step or a refusal is told in the Reply. A returned error is the
// store's, or the cause of the context's end; the run can then be continued.
type Driver struct {
	*schedule
	engine *Engine
	store  Store
	clock  Clock

	runID   string
	run     *record.Run
	session Session

	driverID string
	dead     map[string]bool // of the drivers that held a claim when last checked

	anyPolicy bool // during Drain
	windDown  func() error

	spent     time.Duration // in calls that have returned
	callStart time.Time
}

func (e *Engine) newDriver(runID string) *Driver {
	return &Driver{
		schedule: newSchedule(e.plan), engine: e, store: e.config.Store, clock: e.config.Clock,
		runID: runID, run: record.New(), windDown: func() error { return nil },
	}
}

// WindDownOn makes the driver finish the step in hand, and begin no other, once
// ctx ends. A call that leaves the run unfinished then returns ctx's cause.
func (d *Driver) WindDownOn(ctx context.Context) {
	d.windDown = func() error { return context.Cause(ctx) }
}

// Record returns the run as last read or written. The caller must not change it.
func (d *Driver) Record() *record.Run { return d.run }

// Refresh reads what other drivers have written.
func (d *Driver) Refresh(ctx context.Context) error {
	changes, err := d.store.Changes(ctx, d.runID, d.run.Version+1)
	if err != nil {
		return err
	}
	return d.absorb(changes...)
}

func (d *Driver) absorb(changes ...record.Change) error {
	for _, change := range changes {
		if err := d.run.Apply(change); err != nil {
			return err
		}
		for i := range change.Facts {
			d.observe(&change.Facts[i])
		}
	}
	return nil
}

// Close releases the run's sandbox. The driver stays usable, but its code loses
// its module state.
func (d *Driver) Close() {
	if d.session != nil {
		d.session.Close()
		d.session = nil
	}
}

// Rest is Close for a driver that is kept for later. Its run time starts afresh, as a new driver's does.
func (d *Driver) Rest() {
	d.Close()
	d.spent = 0
}

// Drift returns the run's last recorded identity if the loaded code differs
// from it, and otherwise nil.
func (d *Driver) Drift() *record.Identity {
	if loaded := d.engine.config.Identity; loaded != nil && d.identity != nil && d.identity.Differs(loaded) {
		return d.identity
	}
	return nil
}

// Advance does the engine's work: an expired gate, guards, auto steps in file
// order, and finalizers. It returns when a step fails, a gate opens or no such
// work is left. With nothing to do it writes nothing.
func (d *Driver) Advance(ctx context.Context) (Reply, error) {
	return d.drive(ctx, true, func(t *draft) {
		if t.ending != nil && t.nextFinalizer() == nil {
			t.alreadyEnded()
			return
		}
		t.expireGate()
		t.recoverClaims()
	})
}

// drive makes one call: first's decision, and then each piece of work that
// follows. A result and the claim on the next step share a commit. Without
// chain, only finalizers follow.
func (d *Driver) drive(ctx context.Context, chain bool, first func(*draft)) (Reply, error) {
	if err := d.prepare(ctx); err != nil {
		return Reply{}, err
	}
	d.callStart = d.clock.Now()
	reply, err := d.work(ctx, chain, first)
	if err == nil {
		err = d.checkDrivers(context.WithoutCancel(ctx))
	}
	if err == nil {
		reply.Next = d.next()
		d.finishReply(&reply)
	}
	d.spent += d.clock.Now().Sub(d.callStart)
	if err == nil && reply.Next.Need != NeedNothing {
		err = cmp.Or(context.Cause(ctx), d.windDown())
	}
	return reply, err
}

func (d *Driver) prepare(ctx context.Context) (err error) {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if d.driverID, err = d.store.DriverID(ctx); err != nil {
		return err
	}
	if err := d.Refresh(ctx); err != nil {
		return err
	}
	return d.checkDrivers(ctx)
}

func (d *Driver) work(ctx context.Context, chain bool, decide func(*draft)) (Reply, error) {
	reply := Reply{Status: StatusOK}
	for {
		t, err := d.commit(ctx, reply, func(t *draft) {
			decide(t)
			if t.job == nil && ctx.Err() == nil && d.windDown() == nil && d.timeLeft() > 0 {
				t.claimNext(chain)
			}
		})
		if err != nil {
			return reply, err
		}
		if reply = t.reply; t.job == nil {
			return reply, nil
		}
		result := d.attempt(ctx, t.job)
		if d.starved(result) {
			result.interrupted, d.anyPolicy = true, false
		}
		decide = func(next *draft) { next.takeResult(t.job, result) }
	}
}

// timeLeft is what remains of the run time limit, which counts the time spent
// inside this driver's calls.
func (d *Driver) timeLeft() time.Duration {
	return d.engine.config.Limits.RunTime - d.spent - d.clock.Now().Sub(d.callStart)
}

func (t *draft) alreadyEnded() {
	t.reply.Action = ActionStop
	t.reply.Hint = fmt.Sprintf("Run '%s' is already terminal (%s); no steps executed.", t.runID, t.ending.SealedBy.Arm.Phase())
}

func (d *Driver) stepNotFound(name string) *Error {
	return newError(CodeStepNotFound, ActionReportToUser, "Step '%s' not found in workflow '%s'", name, d.plan.ID)
}

// Eligible lists, in file order, the auto and agent steps that can run now, and
// why the others that are due cannot.
func (d *Driver) Eligible() (steps []*workflow.Step, obstacles []Obstacle) {
	if d.ending != nil || d.gate != nil {
		return nil, nil
	}
	for _, step := range d.plan.Steps {
		n := &d.nodes[step.Index]
		if n.standing == ready && step.Execution != workflow.Guard && d.admit(step) {
			steps = append(steps, step)
		} else if n.standing == parked {
			obstacles = append(obstacles, *n.obstacle)
		}
	}
	return steps, obstacles
}

// Ready returns, in file order, the first steps of a kind that can run now. Its cost does not grow with the workflow.
func (d *Driver) Ready(kind workflow.Execution, limit int) (steps []*workflow.Step) {
	if d.ending != nil || d.gate != nil {
		return nil
	}
	q := d.queueOf(kind)
	for step := d.first(kind); step != nil && len(steps) < limit; step = d.first(kind) {
		if len(steps) == 0 || steps[len(steps)-1] != step { // a queue may hold a step twice
			steps = append(steps, step)
		}
		q.drop()
	}
	for _, step := range steps {
		q.add(step.Index)
	}
	return steps
}

// Failure says why a step of the workflow failed.
func (d *Driver) Failure(step string) string { return d.nodes[d.plan.Step(step).Index].failure }
