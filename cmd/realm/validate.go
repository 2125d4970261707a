package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/diag"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/sandbox/policy"
	"github.com/palisade-dev/palisade/store"
)

type validateOptions struct {
	path, registered      string
	json, strict, explain bool
	code                  *codeOptions
}

func (a *app) validateCommand() *cobra.Command {
	var opts validateOptions
	cmd := &cobra.Command{
		Use:   "validate [PATH]",
		Short: "Check a workflow and load its code, storing nothing",
		Long: `Check a workflow and load its code in the sandbox, storing nothing.
PATH is a .yaml or .yml file, or a folder that holds workflow.yaml.`,
		Example: `  realm workflow validate examples/refund
  realm workflow validate flows/intake.yaml --strict --json --max-load-time 2s
  realm workflow validate --registered refund`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case opts.registered == "" && len(args) == 1:
				opts.path = args[0]
			case opts.registered == "" || len(args) > 0:
				return usageError(cmd, "give either one workflow path or --registered <id>")
			}
			return a.validate(cmd.Context(), opts)
		},
	}
	flags := cmd.Flags()
	flags.Var(nonEmpty(&opts.registered), "registered", "check the registered workflow with this `id`")
	flags.BoolVar(&opts.json, "json", false, "print the verdict as JSON")
	flags.BoolVar(&opts.strict, "strict", false, "fail on warnings too")
	flags.BoolVar(&opts.explain, "explain", false, "say of each agent step whether it could use strict output")
	opts.code = a.addCodeFlags(cmd).withOverride(cmd).withSentinels("Validating")
	opts.code.KeepInvalid = true
	return cmd
}

// verdict is what checking a workflow found.
type verdict struct {
	definition *workflow.Definition // nil if the workflow itself was refused
	extensions string               // the line that counts what the code gave
	refusals   []policy.Effect      // what loading tried and was refused
	code       diag.List            // warnings about the code
	err        error
	loadErr    error // why the code of a refused workflow did not load either
}

func (v verdict) warnings() diag.List {
	if v.definition == nil {
		return v.code
	}
	return append(v.definition.Diagnostics.Warnings(), v.code...)
}

// check loads the code of a project that was just opened, or failed to open.
func (a *app) check(ctx context.Context, project *loader.Project, err error, opts *codeOptions) verdict {
	if err != nil {
		return verdict{err: err}
	}
	v := verdict{definition: project.Workflow}
	extensions, err := a.loadCode(ctx, project, opts)
	for _, effect := range project.Broker.Loaded().Effects {
		if effect.Outcome == policy.Denied {
			v.refusals = append(v.refusals, effect)
		}
	}
	v.code, v.err = project.Warnings, err
	if errors.As(err, new(*workflow.Error)) {
		// The error lists the workflow's warnings itself.
		v.definition = nil
	} else if project.Invalid != nil {
		v.definition, v.err, v.loadErr = nil, project.Invalid, err
	}
	if v.err != nil {
		return v
	}
	defer extensions.Close()
	if len(project.Entries) > 0 {
		var paths []string
		for _, entry := range project.Entries {
			paths = append(paths, entry.Declared)
		}
		adapters, handlers, processors := extensions.Counts()
		v.extensions = fmt.Sprintf("Extensions: %s (adapters: %d, handlers: %d, processors: %d)",
			strings.Join(paths, ", "), adapters, handlers, processors)
	}
	return v
}

func (a *app) validate(ctx context.Context, opts validateOptions) error {
	confined, err := a.confine(opts.code)
	if err != nil {
		return err
	}
	defer confined.close()
	project, err := a.openToValidate(ctx, opts)
	v := a.check(ctx, project, err, opts.code)
	tooStrict := opts.strict && v.err == nil && len(v.warnings()) > 0

	if opts.json {
		if err := report.JSON(a.stdout, v.json(opts, tooStrict)); err != nil {
			return err
		}
	} else {
		a.warn(v.warnings())
		if v.loadErr != nil {
			a.explain(v.err)
			return v.loadErr
		} else if v.err != nil {
			return v.err
		}
		a.printValid(v, tooStrict, opts.explain)
	}
	if v.err != nil || tooStrict {
		return errReported
	}
	return nil
}

func (a *app) openToValidate(ctx context.Context, opts validateOptions) (*loader.Project, error) {
	if opts.registered == "" {
		return openWorkflow(opts.path, opts.code)
	}
	runs, err := a.runs()
	if err != nil {
		return nil, err
	}
	definition, err := runs.Registered(ctx, opts.registered)
	runs.Close() // so that no connection is left inside the wall
	if errors.Is(err, store.ErrNotRegistered) {
		return nil, fmt.Errorf("Workflow not found: %s — register it with 'realm workflow register <path>'.", opts.registered)
	} else if err != nil {
		return nil, err
	}
	return assemble.OpenStored(definition, opts.code.Options)
}

func (a *app) printValid(v verdict, tooStrict, explain bool) {
	suffix := ""
	if tooStrict {
		suffix = workflow.StrictSuffix(len(v.warnings()))
	}
	safetext.Linef(a.stdout, "Valid: %s%s", v.definition.Summary(), suffix)
	if v.extensions != "" {
		safetext.Linef(a.stdout, "%s", v.extensions)
	}
	if explain || os.Getenv("REALM_NO_NUDGE") != "1" {
		for _, note := range v.definition.Notes(explain) {
			safetext.Linef(a.stdout, "ℹ %s", note.Message)
		}
	}
}

func (v verdict) json(opts validateOptions, tooStrict bool) jsonv.Value {
	var id string
	var errs, keys []string
	warnings, schemaVersion := v.warnings(), jsonv.Null()
	if invalid, ok := errors.AsType[*workflow.Error](v.err); ok {
		id, errs, keys = invalid.WorkflowID, invalid.Errors(), invalid.ExtensionKeys
		warnings = append(warnings, invalid.Diagnostics.Warnings()...)
	} else if v.err != nil {
		errs = []string{v.err.Error()}
	}
	if v.loadErr != nil {
		errs = append(errs, v.loadErr.Error())
	}
	if v.definition != nil {
		id, keys = v.definition.ID, v.definition.ExtensionKeys
	}
	mode := "file"
	if opts.registered != "" {
		mode, id = "registered", opts.registered
		if v.definition != nil {
			schemaVersion = v.definition.Stored().Get("schema_version").Or(schemaVersion)
		}
	}
	diagnostics := make([]jsonv.Value, len(warnings))
	for i, warning := range warnings {
		diagnostics[i] = warning.JSON()
	}
	var refusals jsonv.Value
	if len(v.refusals) > 0 {
		refusals, _ = jsonv.From(v.refusals) // plain fields always encode
	}
	return jsonv.Object(
		jsonv.F("valid", jsonv.Bool(v.err == nil)),
		jsonv.F("mode", jsonv.String(mode)),
		jsonv.F("path", textOrNull(opts.path)),
		jsonv.F("workflow_id", textOrNull(id)),
		jsonv.F("loader_version", jsonv.String(version)),
		jsonv.F("schema_version", schemaVersion),
		jsonv.F("error_count", jsonv.Int(len(errs))),
		jsonv.F("warning_count", jsonv.Int(len(warnings))),
		jsonv.F("strict", jsonv.Object(jsonv.F("requested", jsonv.Bool(opts.strict)), jsonv.F("failed", jsonv.Bool(tooStrict)))),
		jsonv.F("diagnostics", jsonv.Array(diagnostics...)),
		jsonv.F("errors", jsonv.Strings(errs)),
		jsonv.F("checks_not_run", jsonv.Array()),
		jsonv.F("extension_keys", jsonv.Strings(keys)),
		jsonv.F("refusals", refusals),
	)
}

func textOrNull(text string) jsonv.Value {
	if text == "" {
		return jsonv.Null()
	}
	return jsonv.String(text)
}
