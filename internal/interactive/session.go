// Package interactive drives a run with a person at a terminal, who answers its
// agent steps and its gates.
package interactive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// Session is one person's work on one run.
type Session struct {
	Definition                  *workflow.Definition
	Input                       io.Reader
	Progress, Prompts, Problems io.Writer
	report.Flags

	driver   *engine.Driver
	lines    <-chan string
	current  string // the step whose "→" line is the latest
	answered string // the step that the engine is carrying on from
}

// Run drives until the run ends or stalls, or the person leaves. It has told
// them which, unless it returns an error.
func (s *Session) Run(ctx context.Context, driver *engine.Driver) (completed bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.driver, s.lines = driver, readLines(ctx, s.Input)
	s.begin()
	reply, err := driver.Advance(ctx)
	for err == nil {
		for _, warning := range reply.Warnings {
			safetext.Linef(s.Problems, "⚠ %s", warning)
		}
		switch next := reply.Next; next.Need {
		case engine.NeedNothing:
			return s.ended(), nil
		case engine.NeedRepair:
			s.stalled(next.Obstacles)
			return false, nil
		case engine.NeedAnswer:
			reply, err = s.answer(ctx, s.Definition.Step(next.Step))
		case engine.NeedChoice:
			reply, err = s.choose(ctx, *driver.Record().PendingGate)
		case engine.NeedWait:
			time.Sleep(pollInterval)
			reply, err = driver.Advance(ctx)
		case engine.NeedAdvance:
			reply, err = driver.Advance(ctx)
		}
		if errors.Is(err, errOvertaken) {
			fmt.Fprintln(s.Progress, "  The run has moved on without an answer from here.")
			reply, err = driver.Advance(ctx)
		}
	}
	if errors.Is(err, errInputEnded) || ctx.Err() != nil {
		s.detached()
		return false, nil
	}
	return false, err
}

func (s *Session) answer(ctx context.Context, step *workflow.Step) (engine.Reply, error) {
	if s.announce(step) {
		prompt, err := s.driver.Prompt(step.Name)
		if err != nil {
			return engine.Reply{}, err
		}
		if prompt != "" {
			safetext.Block(s.Prompts, "  │ ", prompt)
		}
		if step.OutputSchema != nil || step.InputSchema != nil {
			written := s.Definition.Stored().Lookup("steps", step.Name)
			safetext.Linef(s.Prompts, "  Schema: %s", written.Get("output_schema").Or(written.Get("input_schema")))
		}
	}
	due := func() bool {
		return !s.driver.Record().Terminal && s.driver.Record().State(step.Name) == record.NotStarted
	}
	value, err := s.askObject(ctx, due)
	if err != nil {
		return engine.Reply{}, err
	}
	s.answered = step.Name
	reply, err := s.driver.Execute(ctx, step.Name, engine.Answer{Value: value, By: "operator"})
	if err == nil && due() {
		s.refused(reply)
	}
	return reply, err
}

func (s *Session) choose(ctx context.Context, gate record.Gate) (engine.Reply, error) {
	message, err := s.driver.GateDisplay()
	if err != nil {
		return engine.Reply{}, err
	}
	s.current = gate.Step
	safetext.Linef(s.Progress, "  Gate opened for '%s'.", gate.Step)
	safetext.Linef(s.Progress, "  ⏸  Gate: %s | gate_id: %s", gate.Step, gate.ID)
	if message != "" {
		safetext.Block(s.Prompts, "  │ ", message)
	}
	safetext.Linef(s.Prompts, "  Preview: %s", gate.Preview.Or(jsonv.Object()))

	open := func() bool {
		now := s.driver.Record().PendingGate
		return now != nil && now.ID == gate.ID && !gate.Due(time.Now())
	}
	for {
		choice, err := s.ask(ctx, "  Choice ["+strings.Join(gate.Choices, "/")+"]: ", open)
		if err != nil {
			return engine.Reply{}, err
		}
		s.answered = gate.Step
		reply, err := s.driver.Respond(ctx, engine.Choice{GateID: gate.ID, Choice: choice})
		if err != nil {
			return reply, err
		}
		if s.refused(reply); !open() {
			return reply, nil
		}
	}
}

func (s *Session) refused(reply engine.Reply) {
	switch {
	case reply.Status == engine.StatusBlocked:
		safetext.Linef(s.Problems, "  ✗ %s: %s", reply.Status, reply.Hint)
	case reply.Status == engine.StatusError && reply.Err != nil:
		safetext.Linef(s.Problems, "  ✗ %s: %s", reply.Status, reply.Err.Message)
		for _, problem := range reply.Err.Details.Get("errors").Items() {
			safetext.Linef(s.Problems, "    - %s: %s", cmp.Or(problem.Get("instancePath").Text(), "(root)"), problem.Get("message").Text())
		}
	}
}
