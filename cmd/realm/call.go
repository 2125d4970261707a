package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// call is one call of a handler, an adapter or a processor, outside any run.
type call struct {
	kind, name        string
	method, operation string
	input, config     jsonv.Value
}

func (a *app) callCommand() *cobra.Command {
	var c call
	cmd := &cobra.Command{
		Use:   "call PATH KIND NAME",
		Short: "Call one handler, adapter or processor, and print its result as JSON",
		Long: `Call one handler, adapter or processor in the sandbox, and print its result as JSON.
PATH is a workflow or an extension file. KIND is handler, adapter or processor.
Nothing is stored.`,
		Example: `  realm extension call examples/refund handler pay --input '{"amount":20}' --config '{"ceiling":100}'
  realm extension call ext/crm.mjs adapter crm --operation get_customer --input '{"id":"C-9"}'
  realm extension call ext/text.ts processor clean --input '{"text":" hello ","metadata":{}}'`,
		Args: arguments("path", "kind", "name"),
	}
	flags := cmd.Flags()
	input := flags.String("input", "{}", "the params, or a processor's content, as a `JSON` object")
	config := flags.String("config", "{}", "the config, as a `JSON` object")
	flags.Var(nonEmpty(&c.method), "method", "an adapter's `function`: fetch (the default), create, update or delete")
	flags.Var(nonEmpty(&c.operation), "operation", "the `name` of an adapter's operation (default: the adapter's name)")
	code := a.addCodeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		c.kind, c.name = args[1], args[2]
		switch {
		case !slices.Contains([]string{"handler", "adapter", "processor"}, c.kind):
			return usageError(cmd, "KIND must be handler, adapter or processor, not '%s'", c.kind)
		case c.kind != "adapter" && c.method+c.operation != "":
			return usageError(cmd, "--method and --operation are only for adapters")
		case !slices.Contains([]string{"", "fetch", "create", "update", "delete"}, c.method):
			return usageError(cmd, "--method must be fetch, create, update or delete, not '%s'", c.method)
		}
		if c.input, err = parseObject("--input", *input); err != nil {
			return err
		}
		if c.config, err = parseObject("--config", *config); err != nil {
			return err
		}
		return a.call(cmd.Context(), args[0], c, code)
	}
	return cmd
}

func (a *app) call(ctx context.Context, path string, c call, opts *codeOptions) error {
	project, err := openCode(path, opts)
	if err != nil {
		return err
	}
	extensions, err := a.loadCode(ctx, project, opts)
	a.warn(project.Warnings)
	if err != nil {
		return err
	}
	defer extensions.Close()
	subject := fmt.Sprintf("%s%s '%s'", strings.ToUpper(c.kind[:1]), c.kind[1:], c.name)
	if !c.providedBy(extensions) {
		return fmt.Errorf("%s is not registered by '%s'", subject, path)
	}

	ctx, cancel := context.WithTimeoutCause(ctx, opts.Limits.RunTime, opts.Limits.RunTimeExceeded())
	defer cancel()
	result, observed, err := c.make(ctx, extensions)
	if err == nil {
		return report.JSON(a.stdout, result)
	}
	if coded, ok := errors.AsType[*engine.Error](err); ok {
		safetext.Linef(a.stderr, "Error: %s [%s]", coded.Message, coded.Code)
	} else if errors.As(err, new(*policy.LimitError)) || errors.As(err, new(*policy.DeniedError)) {
		safetext.Linef(a.stderr, "Error: %s %v", subject, err)
	} else {
		safetext.Linef(a.stderr, "Error: %s threw: %v", subject, err)
	}
	report.Stack(a.stderr, "    ", observed.Stack)
	return errReported
}

func isCode(path string) bool {
	return modules.IsCode(strings.ToLower(path))
}

// openCode opens an extension file, or else a workflow.
func openCode(path string, opts *codeOptions) (*loader.Project, error) {
	if isCode(path) {
		return loader.OpenExtension(path, opts.Options)
	}
	return openWorkflow(path, opts)
}

func (c call) providedBy(extensions *jsbridge.Extensions) bool {
	switch c.kind {
	case "handler":
		return extensions.HasHandler(c.name)
	case "processor":
		return extensions.HasProcessor(c.name)
	}
	_, provided := extensions.Adapter(c.name)
	return provided
}

func (c call) make(ctx context.Context, extensions *jsbridge.Extensions) (jsonv.Value, record.Report, error) {
	if c.kind == "processor" {
		return extensions.Process(ctx, c.name, c.input, c.config)
	}
	session := extensions.NewSession(uuid.NewString())
	defer session.Close()
	if c.kind == "adapter" {
		result, observed, err := session.CallAdapter(ctx, engine.AdapterCall{
			Step: c.name, Adapter: c.name, Method: cmp.Or(c.method, "fetch"), Operation: cmp.Or(c.operation, c.name),
			Params: c.input, Config: c.config,
		})
		return jsonv.Object(jsonv.F("status", result.Status), jsonv.F("data", result.Data)), observed, err
	}
	result, observed, err := session.CallHandler(ctx, engine.HandlerCall{
		Step: c.name, Handler: c.name, Params: c.input, RunParams: c.input, Config: c.config, Resources: noResources{},
	})
	return jsonv.Object(jsonv.F("data", result.Data), jsonv.F("warn", message(result.Warn)), jsonv.F("abort", message(result.Abort))), observed, err
}

func message(text *string) jsonv.Value {
	if text == nil {
		return jsonv.Value{}
	}
	return jsonv.Object(jsonv.F("message", jsonv.String(*text)))
}

// noResources is what the first step of a run sees.
type noResources struct{}

const settlement = "$settlement"

func (noResources) Names() []string { return []string{settlement} }

func (noResources) Get(name string) jsonv.Value {
	return jsonv.Object(jsonv.F(settlement, jsonv.Object())).Get(name)
}
