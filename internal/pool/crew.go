package pool

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
)

// crew is how a Pool and a Worker drive one run.
type crew struct {
	config  Config
	library library
	// No step begins once running has ended, and those in hand are cut off when drives does.
	running, drives  context.Context
	windDown, cutOff context.CancelCauseFunc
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
		if t.driver, err = t.code.Engine.Open(c.drives, t.runID); err != nil {
			return nil, err
		}
		if run = t.driver.Record(); !run.Summary().Unfinished() {
			return run, nil // it ended after it was listed
		}
	}
	defer t.driver.Close()
	t.driver.WindDownOn(c.running)
	err = t.code.Drive(c.drives, t.driver)
	return t.driver.Record(), err
}

// gateDue returns when the engine must act on a run's open gate, or the zero time.
func gateDue(run *record.Run) time.Time {
	if gate := run.PendingGate; gate != nil && gate.OnExpiry != "" {
		return gate.ExpiresAt.Time
	}
	return time.Time{}
}
