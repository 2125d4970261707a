package mcpserver

import (
	"errors"
	"slices"
	"sync"

	"github.com/palisade-dev/palisade/engine"
)

// visits keeps the codeless drivers of recent open runs, so that a call reads only what is new.
type visits struct {
	mu   sync.Mutex
	idle []*seat // longest unused first
}

// take returns a run's seat, which no other call then has, or nil.
func (v *visits) take(runID string) (s *seat) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if i := slices.IndexFunc(v.idle, func(s *seat) bool { return s.runID == runID }); i >= 0 {
		s = v.idle[i]
		v.idle = slices.Delete(v.idle, i, i+1)
	}
	return s
}

func (v *visits) keep(s *seat) {
	v.take(s.runID) // another call's, made meanwhile
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.idle) == maxKept {
		v.idle = slices.Delete(v.idle, 0, 1)
	}
	v.idle = append(v.idle, s)
}

// visit returns a driver without code, which waits for no other call. It is the call's until its next visit.
func (c *call) visit(runID string) (*seat, error) {
	c.endVisit(nil)
	s := c.visits.take(runID)
	if s == nil {
		run, p, err := c.read(runID)
		if err != nil {
			return nil, err
		}
		s = &seat{runID: runID, plan: p}
		if s.driver, err = p.bare.Resume(c.life, run); err != nil {
			return nil, err
		}
	} else if err := s.driver.Refresh(c.life); err != nil {
		return nil, err
	}
	c.saw(s.driver.Record())
	c.visited = s
	return s, nil
}

// endVisit is given what came of the work in the seat.
func (c *call) endVisit(err error) {
	if s := c.visited; s != nil && s.reusable(err) {
		c.visits.keep(s)
	}
	c.visited = nil
}

// reusable reports whether a seat's driver is worth keeping, and sound, after work that ended in err.
func (s *seat) reusable(err error) bool {
	return s.driver != nil && !s.driver.Record().Terminal && (err == nil || errors.As(err, new(*engine.Error)) || errors.As(err, new(*question)))
}
