package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// Tool is one tool of a server. The model knows it by its bare Name.
type Tool struct {
	Server, Name, Description string
	InputSchema               jsonv.Value
}

// ID is the tool's name in the workflow file.
func (t Tool) ID() string { return t.Server + ":" + t.Name }

// Executor calls a tool and returns when ctx ends at the latest. Its result
// and its error go to the model and on the record, so neither may hold a secret.
type Executor func(ctx context.Context, tool Tool, args jsonv.Value) (string, error)

// Toolbox is the tools of one step. Every call goes through it, so the step's
// limits and record hold whichever provider makes the calls. It serves one call at a time.
type Toolbox struct {
	Tools   []Tool
	Execute Executor
	// MaxCalls limits all calls, and MaxFanOut, unless 0, those that start runs.
	MaxCalls, MaxFanOut int
	// Timeout limits one call.
	Timeout time.Duration

	// Calls are those made so far.
	Calls []record.ToolCall

	spent, fannedOut int
}

// errNoCallsLeft refuses a call past max_tool_calls or max_fan_out.
var errNoCallsLeft = errors.New("the step's budget of tool calls is spent")

// Exhausted reports whether no further call will be made.
func (b *Toolbox) Exhausted() bool {
	return b.spent >= b.MaxCalls || b.MaxFanOut > 0 && b.fannedOut >= b.MaxFanOut
}

// Call calls the tool with that ID. An error is for the model to read, unless ctx has ended.
func (b *Toolbox) Call(ctx context.Context, id string, args jsonv.Value) (string, error) {
	if b.Exhausted() {
		return "", errNoCallsLeft
	}
	b.spent++
	at := slices.IndexFunc(b.Tools, func(t Tool) bool { return t.ID() == id })
	if at < 0 {
		return "", fmt.Errorf("this step has no tool '%s'", id)
	}
	tool := b.Tools[at]
	if tool.Name == "start_run" || tool.Name == "start_run_batch" {
		b.fannedOut++
	}

	ctx, cancel := context.WithTimeoutCause(ctx, b.Timeout, fmt.Errorf("Tool call timed out after %dms", b.Timeout.Milliseconds()))
	defer cancel()
	began := time.Now()
	result, err := b.Execute(ctx, tool, args)
	call := record.ToolCall{Server: tool.Server, Tool: tool.Name, Args: args, DurationMillis: time.Since(began).Milliseconds()}
	if err == nil || result != "" { // a tool that reports its own failure gives both
		call.Result = &result
	}
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		call.Error = err.Error()
	}
	b.Calls = append(b.Calls, call)
	return result, err
}
