// Package adapters holds the built-in adapters, such as filesystem, http and
// github. They reach the world only through the broker, whether a manifest
// names them or code imports them as classes.
package adapters

import (
	"context"
	"fmt"
	"slices"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Filesystem is the catalog name of the adapter that every project has.
const Filesystem = "filesystem"

// Methods are the service methods that every built-in adapter answers.
var Methods = []string{"fetch", "create", "update"}

// Adapter is a built-in adapter with its settings. It holds no state.
type Adapter struct {
	Catalog string      // its catalog name
	Config  jsonv.Value // for mock, the replies by operation
}

// Methods returns the service methods that the adapter answers.
func (a Adapter) Methods() []string {
	if v, _ := vendorOf(a.Catalog); v.deletes {
		return append(slices.Clip(Methods), "delete")
	}
	return Methods
}

// RetryAfter returns the seconds to wait after a rate limit that names no time, or 0.
func (a Adapter) RetryAfter() float64 {
	v, _ := vendorOf(a.Catalog)
	return v.retryAfter
}

// Check returns what is wrong with the config, in which references to secrets may be unfilled.
func (a Adapter) Check() error {
	if v, ok := vendorOf(a.Catalog); ok {
		return v.validate(a.Config)
	}
	return nil
}

// Origins returns the addresses of the company's API that the adapter uses when its config has no base_url.
func (a Adapter) Origins() []string {
	if v, ok := vendorOf(a.Catalog); ok {
		return v.origins(a.Config)
	}
	return nil
}

// call is one call of an adapter.
type call struct {
	engine.AdapterCall
	ctx      context.Context
	scope    *broker.Scope
	limits   policy.Limits
	settings jsonv.Value
	catalog  string
	class    string // the adapter's name in messages
	received policy.Size
}

// Call makes one call. Its error is an *engine.Error, a *policy.PermissionError,
// a *policy.LimitError, or the cause of ctx.
func (a Adapter) Call(ctx context.Context, scope *broker.Scope, limits policy.Limits, asked engine.AdapterCall) (result engine.AdapterResult, err error) {
	c := &call{AdapterCall: asked, ctx: ctx, scope: scope, limits: limits, settings: a.Config, catalog: a.Catalog}
	var serve func() (engine.AdapterResult, error)
	switch a.Catalog {
	case Filesystem:
		c.class, serve = "FileSystemAdapter", c.filesystem
	case "http":
		c.class, serve = "GenericHttpAdapter", c.http
	case "github":
		c.class, serve = "GitHubAdapter", c.github
	case "slack":
		c.class, serve = "SlackAdapter", c.slack
	case "mock":
		c.class, serve = "MockAdapter", c.mock
	default:
		v, known := vendorOf(a.Catalog)
		if !known {
			return result, failed("there is no built-in adapter '%s'", a.Catalog)
		}
		c.class, serve = v.class, func() (engine.AdapterResult, error) { return c.serveVendor(v) }
	}
	if result, err = serve(); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}

func (c *call) mock() (engine.AdapterResult, error) {
	reply := c.settings.Get(c.Operation)
	if reply.IsZero() {
		return engine.AdapterResult{}, c.unknownOperation()
	}
	return engine.AdapterResult{Status: reply.Get("status"), Data: reply.Get("data")}, nil
}

func answer(status int, data jsonv.Value) (engine.AdapterResult, error) {
	return engine.AdapterResult{Status: jsonv.Int(status), Data: data}, nil
}

func text(key, value string) jsonv.Field { return jsonv.F(key, jsonv.String(value)) }

func newError(code, category, action, format string, args ...any) *engine.Error {
	return &engine.Error{Message: fmt.Sprintf(format, args...), Code: code, Category: category, AgentAction: action, Details: jsonv.Object()}
}

func failed(format string, args ...any) *engine.Error {
	return newError(engine.CodeAdapterFailed, "ENGINE", engine.ActionStop, format, args...)
}

func (c *call) unknownOperation() error {
	return failed("%s: unknown operation: %s", c.class, c.Operation)
}

// invalid refuses a call's params before anything is sent.
func (c *call) invalid(format string, args ...any) *engine.Error {
	return newError("ADAPTER_VALIDATION_FAILED", "ENGINE", engine.ActionProvideInput, c.class+": "+format, args...)
}
