package mcpserver

import (
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

const (
	defaultBatch = 100
	maxBatch     = 1000
)

func (c *call) startRun() (jsonv.Value, error) {
	p, err := c.catalog.registered(c.life, c.arg("workflow_id"))
	if err != nil {
		return jsonv.Value{}, err
	}
	return c.start(p, c.args)
}

// start makes a run from an item's params and key, and runs what is due.
func (c *call) start(p *plan, item jsonv.Value) (envelope jsonv.Value, err error) {
	if err := checkItem(p, item); err != nil {
		return envelope, err
	}
	loaded, giveBack, err := c.library.borrow(c.life, p, nil)
	if err != nil {
		return envelope, err
	}
	s := &seat{runID: uuid.NewString(), plan: p, giveBack: giveBack}
	defer s.vacate()
	if c.config.HandOver {
		return c.begin(s, loaded, item)
	}
	err = c.drivers.with(c.waiting, s.runID, func(kept *seat) (err error) {
		kept.plan, kept.giveBack, s.giveBack = p, giveBack, nil
		envelope, err = c.begin(kept, loaded, item)
		return err
	})
	return envelope, err
}

func (c *call) begin(s *seat, loaded *engine.Engine, item jsonv.Value) (none jsonv.Value, err error) {
	var existing *record.Run
	if s.driver, existing, err = c.create(loaded, s.plan, s.runID, item); err != nil {
		return none, err
	} else if existing != nil {
		return c.matched(existing)
	}
	c.saw(s.driver.Record())
	reply := engine.Reply{Status: engine.StatusOK}
	if s.plan.handsOver {
		reply = c.follow(s, reply, 0)
	} else if reply, err = s.driver.Advance(c.life); err != nil {
		c.saw(s.driver.Record())
		return none, err
	}
	for _, obstacle := range reply.Next.Obstacles {
		if obstacle.Check == engine.CheckCapability {
			reply.Warnings = append(reply.Warnings, fmt.Sprintf("Step '%s' is blocked: %s", obstacle.Step, obstacle.Why))
		}
	}
	return c.outcome(s, reply, created(s.driver.Record())).With(flag("deduped", false), optional("rerun_of", s.driver.Record().RerunOf)), nil
}

func checkItem(p *plan, item jsonv.Value) error {
	if key, given := item.Get("idempotency_key").AsString(); given && key == "" {
		return refuse(codeEmpty, engine.ActionProvideInput, "idempotency_key must not be empty.")
	}
	return engine.CheckParams(p.Definition, item.Get("params").Or(jsonv.Object()))
}

func (c *call) create(loaded *engine.Engine, p *plan, id string, item jsonv.Value) (*engine.Driver, *record.Run, error) {
	opts := engine.StartOptions{ID: id, Params: item.Get("params"), IdempotencyKey: item.Get("idempotency_key").Text(), ParentRunID: c.arg("parent_run_id")}
	if p.handsOver {
		opts.Trigger = record.TriggerMCP
		if err := c.admit(p.ID, opts.IdempotencyKey); err != nil {
			return nil, nil, err
		}
	}
	return loaded.StartOnce(c.life, opts, engine.Match{FailIfOpen: c.arg("on_live_match") == "fail", OnEnded: engine.OnEnded(c.arg("on_terminal_match"))})
}

func created(run *record.Run) string {
	return fmt.Sprintf("Run '%s' created for workflow '%s'.", run.ID, run.WorkflowID)
}

// matched is the reply for a run that owns the key. It runs nothing.
func (c *call) matched(existing *record.Run) (jsonv.Value, error) {
	s, err := c.visit(existing.ID)
	if err != nil {
		return jsonv.Value{}, err
	}
	run := s.driver.Record()
	c.saw(run)
	actions, _, err := c.prospects(s)
	envelope := c.envelope(engine.StatusOK, fmt.Sprintf("Matched existing run '%s' (idempotent) in phase '%s'; no new run created.", run.ID, run.Phase)).
		With(array("next_actions", actions), flag("deduped", true), when(run.Terminal, text("agent_action", engine.ActionStop)))
	switch {
	case run.PendingGate != nil:
		envelope = envelope.With(s.gateFields("")...)
		fallthrough
	case !run.Terminal:
		envelope = withWarnings(envelope, fmt.Sprintf("Idempotency key matched a run still in phase '%s'.", run.Phase))
	case run.Phase != record.PhaseCompleted:
		envelope = withWarnings(envelope, fmt.Sprintf("Idempotency key matched a run that ended as '%s'.", run.Phase))
	}
	return envelope, err
}

func (c *call) startBatch() (none jsonv.Value, err error) {
	items := c.args.Get("items").Items()
	most, _ := c.args.Get("max_items").Or(jsonv.Int(defaultBatch)).AsNumber()
	if limit := int(max(0, min(most, maxBatch))); len(items) > limit {
		return none, detailed(refuse("VALIDATION_BATCH_TOO_LARGE", engine.ActionProvideInput, "The batch has %d items, and the limit is %d.", len(items), limit),
			number("count", len(items)), number("max_items", limit))
	}
	p, err := c.catalog.registered(c.life, c.arg("workflow_id"))
	if err != nil {
		return none, err
	}
	var failures, started, failed []jsonv.Value
	for i, item := range items {
		if err := checkItem(p, item); err != nil {
			failures = append(failures, jsonv.Object(number("index", i), text("reason", err.Error())))
		}
	}
	if failures != nil {
		return none, detailed(refuse("VALIDATION_BATCH_ITEMS", engine.ActionProvideInput, "%d item(s) are invalid, so no run was created.", len(failures)),
			array("failures", failures))
	}
	loaded, giveBack, err := c.library.borrow(c.life, p, nil)
	if err != nil {
		return none, err
	}
	defer giveBack()
	for i, item := range items {
		given := []jsonv.Field{jsonv.F("idempotency_key", item.Get("idempotency_key")), jsonv.F("params", item.Get("params"))}
		entry, err := c.startItem(loaded, p, item)
		if err == nil {
			started = append(started, jsonv.Object(text("run_id", c.runID)).With(given...).With(entry...))
			continue
		}
		code := ""
		if refusal, ok := errors.AsType[*engine.Error](err); ok {
			code = refusal.Code
		}
		failed = append(failed, jsonv.Object(number("index", i)).With(given...).With(text("error", err.Error()), optional("error_code", code)))
	}
	return jsonv.Object(array("started", started), array("failed", failed)), nil
}

func (c *call) startItem(loaded *engine.Engine, p *plan, item jsonv.Value) ([]jsonv.Field, error) {
	driver, run, err := c.create(loaded, p, "", item)
	var envelope jsonv.Value
	switch {
	case err != nil:
		return nil, err
	case run != nil:
		envelope, err = c.matched(run)
	default:
		run = driver.Record()
		c.saw(run)
		var actions []jsonv.Value
		actions, _, err = c.prospects(&seat{runID: run.ID, driver: driver, plan: p})
		envelope = c.envelope(engine.StatusOK, created(run)).With(array("next_actions", actions), flag("deduped", false))
	}
	fields := []jsonv.Field{optional("terminal_reason", run.Reason), optional("rerun_of", run.RerunOf)}
	for _, key := range []string{"deduped", "run_phase", "warnings", "next_actions", "context_hint"} {
		fields = append(fields, jsonv.F(key, envelope.Get(key)))
	}
	return fields, err
}
