package mcpserver

import (
	"errors"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/store"
)

// Counting reads every definition, so what other servers have added is found only this often.
const recountEvery = time.Minute

// quota counts the stored workflows that assistants made.
type quota struct {
	mu      sync.Mutex
	count   int
	counted time.Time
}

// register stores an assistant's plan if its ID is free and there is room. It returns what the ID then holds.
func (c *call) register(p *plan) (kept []byte, err error) {
	q := &c.created
	q.mu.Lock()
	defer q.mu.Unlock()
	if kept, err = c.config.Runs.Registered(c.life, p.ID); !errors.Is(err, store.ErrNotRegistered) {
		return kept, err
	}
	if time.Since(q.counted) > recountEvery {
		all, err := c.config.Runs.AllRegistered(c.life)
		if err != nil {
			return nil, err
		}
		q.count, q.counted = 0, time.Now()
		for _, definition := range all {
			if document, _ := jsonv.Parse(string(definition)); document.Get("origin").Text() == assistantOrigin {
				q.count++
			}
		}
	}
	if q.count >= c.config.MaxCreated {
		return nil, refuse(engine.CodeLimitExceeded, engine.ActionReportToUser,
			"The store holds %d workflow(s) that assistants made, and the limit is %d (--max-created-workflows). Nothing was created.", q.count, c.config.MaxCreated)
	}
	if kept, err = c.config.Runs.RegisterIfAbsent(c.life, p.ID, p.text); err == nil {
		q.count++
	}
	return kept, err
}
