package mcpserver

import (
	"container/list"
	"context"
	"sync"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/identity"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// Each driver may have a sandbox, so together these bound guest memory.
const (
	maxKept   = 64 // drivers of runs that wait for their next call
	maxActive = 64 // runs that are being driven
)

// seat is the right to drive one run, which one call has at a time.
type seat struct {
	runID    string
	turn     chan struct{}
	driver   *engine.Driver // nil until it is opened
	plan     *plan
	giveBack func() // the driver's code

	users int           // calls that have the turn or wait for it
	place *list.Element // in drivers.idle, if there are no users
}

func (s *seat) vacate() {
	if s.driver != nil {
		s.driver.Close()
	}
	if s.giveBack != nil {
		s.giveBack()
	}
	s.driver, s.giveBack = nil, nil
}

// drivers keeps the drivers of recent runs, and with them their module state.
type drivers struct {
	active chan struct{}
	mu     sync.Mutex
	seats  map[string]*seat
	idle   list.List // longest unused first
}

func (d *drivers) init() { d.active, d.seats = make(chan struct{}, maxActive), map[string]*seat{} }

// with does work in a run's seat. Ctx bounds only the wait for it.
func (d *drivers) with(ctx context.Context, runID string, work func(*seat) error) error {
	s := d.join(runID)
	defer d.leave(s)
	for _, gate := range []chan struct{}{s.turn, d.active} {
		select {
		case gate <- struct{}{}:
			defer func() { <-gate }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	keep := false // not after a panic either
	defer func() {
		if !keep {
			s.vacate()
		}
	}()
	err := work(s)
	keep = s.reusable(err)
	return err
}

func (d *drivers) join(runID string) *seat {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.seats[runID]
	if s == nil {
		s = &seat{runID: runID, turn: make(chan struct{}, 1)}
		d.seats[runID] = s
	} else if s.users == 0 {
		d.idle.Remove(s.place)
	}
	s.users++
	return s
}

func (d *drivers) leave(s *seat) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch s.users--; {
	case s.users > 0:
	case s.driver == nil:
		delete(d.seats, s.runID)
	default:
		s.place = d.idle.PushBack(s)
		d.trim(maxKept)
	}
}

func (d *drivers) trim(size int) {
	for d.idle.Len() > size {
		oldest, _ := d.idle.Remove(d.idle.Front()).(*seat)
		delete(d.seats, oldest.runID)
		oldest.vacate()
	}
}

func (d *drivers) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.trim(0)
}

// drive does work on the call's run, with its code.
func (c *call) drive(work func(*seat) (jsonv.Value, error)) (reply jsonv.Value, err error) {
	if c.config.HandOver { // there is no sandbox to keep, and a call that waits must hold up no other
		s, err := c.visit(c.runID)
		if err != nil {
			return reply, err
		}
		return work(s)
	}
	err = c.drivers.with(c.waiting, c.runID, func(s *seat) (err error) {
		if s.driver == nil {
			err = c.open(s)
		} else {
			err = s.driver.Refresh(c.life)
		}
		if err == nil {
			reply, err = work(s)
			c.saw(s.driver.Record())
		}
		return err
	})
	return reply, err
}

func (c *call) open(s *seat) error {
	run, p, err := c.read(s.runID)
	if err != nil {
		return err
	}
	loaded, giveBack, err := c.library.borrow(c.life, p, run)
	if err != nil {
		return err
	}
	s.giveBack = giveBack
	if s.driver, err = loaded.Resume(c.life, run); err != nil {
		return err
	}
	if s.plan = p; s.driver.Drift() != nil {
		c.config.Log("Run " + run.ID + ": " + identity.ChangedWarning)
	}
	return nil
}

// read returns a run and its plan. The run comes back even if its plan cannot be read.
func (c *call) read(runID string) (*record.Run, *plan, error) {
	run, err := engine.ReadRun(c.life, c.config.Runs, runID)
	if err != nil {
		return nil, nil, err
	}
	c.saw(run)
	p, err := c.catalog.of(c.life, run)
	return run, p, err
}
