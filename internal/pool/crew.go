package pool

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/shelf"
)

// crew is how a Pool and a Worker drive one run.
type crew struct {
	config  Config
	library library
	// resting holds the drivers of recent runs that wait, so that going on reads only what is new.
	resting shelf.Shelf[keptDriver]
	// No step begins once running has ended, and those in hand are cut off when drives does.
	running, drives  context.Context
	windDown, cutOff context.CancelCauseFunc
}

type keptDriver struct {
	code   *Code
	driver *engine.Driver
}

func newCrew(config Config) *crew {
	c := &crew{config: config}
	c.library = library{load: config.Load, mounted: map[string]*Code{}, older: map[string]*Code{}, failed: map[string]failure{}}
	c.running, c.windDown = context.WithCancelCause(context.Background())
	c.drives, c.cutOff = context.WithCancelCause(context.Background())
	return c
}

// drive returns the run as it was left, if it could be read.
func (c *crew) drive(t task) (run *record.Run, err error) {
	defer func() {
		if fault := recover(); fault != nil { // one run's fault must not end the others
			err = fmt.Errorf("realm met a fault of its own: %v\n%s", fault, debug.Stack())
		}
	}()
	if t.code == nil {
		if t.code, err = c.library.borrowFor(c.drives, t); err != nil {
			return nil, err
		}
	}
	defer c.library.giveBack(t.code)
	if t.driver == nil {
		if t.driver, err = c.open(t); err != nil {
			return nil, err
		}
		if run = t.driver.Record(); !run.Summary().Unfinished() {
			return run, nil // it ended after it was listed
		}
	}
	defer t.driver.Close()
	t.driver.WindDownOn(c.running)
	err = t.code.Drive(c.drives, t.driver)
	if run = t.driver.Record(); err == nil && !run.Terminal {
		t.driver.Rest()
		c.resting.Put(t.runID, keptDriver{t.code, t.driver})
	}
	return run, err
}

func (c *crew) open(t task) (*engine.Driver, error) {
	switch kept := c.resting.Take(t.runID); {
	case kept.code == t.code:
		return kept.driver, kept.driver.Refresh(c.drives)
	case t.read != nil:
		return t.code.Engine.Resume(c.drives, t.read)
	}
	return t.code.Engine.Open(c.drives, t.runID)
}

// read returns a run as it is stored. Nobody else may be driving it here.
func (c *crew) read(runID string) (*record.Run, error) {
	if kept := c.resting.Take(runID); kept.driver != nil {
		if err := kept.driver.Refresh(c.running); err != nil {
			return nil, err
		}
		c.resting.Put(runID, kept)
		return kept.driver.Record(), nil
	}
	return engine.ReadRun(c.running, c.config.Store, runID)
}

// gateDue returns when the engine must act on a run's open gate, or the zero time.
func gateDue(run *record.Run) time.Time {
	if gate := run.PendingGate; gate != nil && gate.OnExpiry != "" {
		return gate.ExpiresAt.Time
	}
	return time.Time{}
}
