package mcpserver

import (
	"errors"

	"github.com/palisade-dev/palisade/engine"
)

// visit returns a driver without code, which waits for no other call. It is the call's until its next visit.
func (c *call) visit(runID string) (*seat, error) {
	c.endVisit(nil)
	s := c.visits.Take(runID)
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
		c.visits.Put(s.runID, s)
	}
	c.visited = nil
}

// reusable reports whether a seat's driver is worth keeping, and sound, after work that ended in err.
func (s *seat) reusable(err error) bool {
	return s.driver != nil && !s.driver.Record().Terminal && (err == nil || errors.As(err, new(*engine.Error)) || errors.As(err, new(*question)))
}
