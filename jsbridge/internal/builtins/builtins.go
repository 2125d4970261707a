// Package builtins is the host's half of the built-in adapters' classes.
package builtins

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/adapters"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Operations returns the operations whose names start with "builtins.".
func Operations() op.Table { return op.Table{"builtins.call": call} }

// call takes a catalog name, a service method and the rest as JSON. It gives
// {status, data}, or {error} with the makings of a WorkflowError.
func call(c op.Context, args op.Args) (sandbox.Value, error) {
	catalog, method, limits := args.String(0), args.String(1), c.Limits()
	if !slices.Contains(adapters.Adapter{Catalog: catalog}.Methods(), method) {
		return nil, fmt.Errorf("a built-in adapter has no method '%s'", method)
	}
	if policy.Size(len(args.String(2))) > limits.Output {
		return nil, limits.OutputExceeded()
	}
	given, err := jsonv.Parse(args.String(2))
	if err != nil {
		return nil, err
	}
	// Calls in flight hold their params outside the guest's memory.
	held, err := c.Hold(given, policy.Size(len(args.String(2))), false)
	if err != nil {
		return nil, err
	}
	adapter, scope := adapters.Adapter{Catalog: catalog, Config: given.Get("settings")}, c.Effects()
	return c.StartRequest(func(ctx context.Context) (sandbox.Value, error) {
		result, err := adapter.Call(ctx, scope, limits, engine.AdapterCall{
			Method: method, Operation: given.Get("operation").Text(), Params: given.Get("params"), Config: given.Get("config"),
		})
		outcome := jsonv.Object(jsonv.F("status", result.Status), jsonv.F("data", result.Data))
		if failure, ok := errors.AsType[*engine.Error](err); ok {
			outcome, err = jsonv.Object(jsonv.F("error", describe(failure))), nil
		}
		return op.Finish(func(c op.Context) (sandbox.Value, error) {
			c.Release(held.(int))
			return sandbox.JSON(outcome.String()), err
		}), nil
	})
}

func describe(e *engine.Error) jsonv.Value {
	var retryAfter jsonv.Value
	if e.RetryAfter != nil {
		retryAfter = jsonv.Number(*e.RetryAfter)
	}
	return jsonv.Object(
		jsonv.F("message", jsonv.String(e.Message)), jsonv.F("code", jsonv.String(e.Code)), jsonv.F("category", jsonv.String(e.Category)),
		jsonv.F("agentAction", jsonv.String(e.AgentAction)), jsonv.F("retryable", jsonv.Bool(e.Retryable)),
		jsonv.F("details", e.Details), jsonv.F("retry_after", retryAfter),
	)
}
