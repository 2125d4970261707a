package mcpserver

import (
	"context"
	"errors"
	"sync"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/store"
)

const (
	// maxPlans bounds the parsed definitions, of which assistants can make any number.
	maxPlans = 256
	// assistantOrigin marks a workflow that create_workflow made.
	assistantOrigin = "agent"
)

// plan is a stored definition, without its code.
type plan struct {
	*workflow.Definition
	text   []byte
	hash   string
	origin string
	bare   *engine.Engine
	// handsOver says that workers, and not this server, take its auto steps and finalizers.
	handsOver bool
}

func (p *plan) byAssistant() bool { return p.origin == assistantOrigin }

// catalog keeps definitions by content.
type catalog struct {
	config *Config
	mu     sync.Mutex
	plans  map[string]*plan
}

// registered returns the plan that a new run of a workflow would have.
func (c *catalog) registered(ctx context.Context, id string) (*plan, error) {
	text, err := c.config.Runs.Registered(ctx, id)
	if errors.Is(err, store.ErrNotRegistered) {
		return nil, refuse(codeNoWorkflow, engine.ActionReportToUser, "Workflow not found: %s", id)
	} else if err != nil {
		return nil, err
	}
	return c.parse(text)
}

// of returns the plan that a run started with.
func (c *catalog) of(ctx context.Context, run *record.Run) (*plan, error) {
	if p := c.known(run.DefinitionHash); p != nil {
		return p, nil
	}
	text, err := c.config.Runs.Definition(ctx, run.DefinitionHash)
	if err != nil {
		return nil, err
	}
	return c.parse(text)
}

func (c *catalog) known(hash string) *plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.plans[hash]
}

func (c *catalog) parse(text []byte) (*plan, error) {
	p := &plan{text: text, hash: record.HashDefinition(text)}
	if known := c.known(p.hash); known != nil {
		return known, nil
	}
	document, err := jsonv.Parse(string(text))
	if err == nil {
		p.Definition, err = workflow.FromStored(document)
	}
	if err != nil {
		return nil, refuse("STATE_WORKFLOW_UNREADABLE", engine.ActionReportToUser, "The stored workflow cannot be read: %v", err)
	}
	p.origin = document.Get("origin").Text()
	p.handsOver = c.config.HandOver && !p.byAssistant()
	p.bare = engine.New(engine.Config{Store: c.config.Runs, Definition: p.Definition, Limits: c.config.Limits, Program: c.config.Program, HandOver: p.handsOver})
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.plans) >= maxPlans {
		clear(c.plans)
	}
	c.plans[p.hash] = p
	return p, nil
}
