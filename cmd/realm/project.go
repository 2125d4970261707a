package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const guestLogPrefix = "[extension] "

// codeOptions are the flags of every command that loads a project's code.
type codeOptions struct {
	loader.Options
	policyOptions
	flags  *pflag.FlagSet
	record bool
	// vet, if set, may refuse a project whose code has been read and has not run.
	vet   func(*loader.Project) error
	doing string // what the command does without secrets, such as "Validating"
}

func (a *app) addCodeFlags(cmd *cobra.Command) *codeOptions {
	o := &codeOptions{flags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	o.Limits = policy.DefaultLimits()
	o.flags.Var(nonEmpty(&o.Root), "root", "the `folder` that the project may import from (default: the nearest with package.json or .git)")
	o.flags.Var((*durationFlag)(&o.Limits.LoadTime), "max-load-time", "time to load the project's code")
	o.flags.Var((*durationFlag)(&o.Limits.CPU), "max-cpu", "computing time per attempt; waiting does not count")
	o.flags.Var((*durationFlag)(&o.Limits.RunTime), "max-run-time", "time to drive one run, waits at gates aside")
	o.flags.Var(&o.Limits.Memory, "max-memory", "memory for the project's code")
	o.flags.Var(&o.Limits.Output, "max-output", "size of one result")
	o.addPolicyFlags()
	cmd.PreRunE = func(*cobra.Command, []string) error { return a.applyPolicy(o) }
	cmd.Flags().AddFlagSet(o.flags)
	return o
}

func (o *codeOptions) withOverride(cmd *cobra.Command) *codeOptions {
	o.flags.Var(nonEmpty(&o.ExtensionsModule), "extensions-module", "load this `file` in place of the workflow's extensions")
	cmd.Flags().AddFlagSet(o.flags)
	return o
}

// withSentinels is for a command that runs no step, and so can do without secrets.
func (o *codeOptions) withSentinels(doing string) *codeOptions {
	o.Sentinels, o.doing = true, doing
	return o
}

// given returns the flags that the operator set, quoted for a shell.
func (o *codeOptions) given() []string { return givenFlags(o.flags) }

func givenFlags(flags *pflag.FlagSet) (words []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		switch repeated, repeats := flag.Value.(*grantFlag); {
		case !flag.Changed:
		case repeats:
			for _, value := range repeated.given {
				words = append(words, "--"+flag.Name, safetext.ShellWord(value))
			}
		case flag.Value.Type() == "bool":
			if flag.Value.String() == "true" {
				words = append(words, "--"+flag.Name)
			}
		default:
			words = append(words, "--"+flag.Name, safetext.ShellWord(flag.Value.String()))
		}
	})
	return words
}

func hasExtension(path string, endings ...string) bool {
	for _, ending := range endings {
		if strings.EqualFold(filepath.Ext(path), ending) {
			return true
		}
	}
	return false
}

// workflowFile returns a workflow file's path, or that of the workflow.yaml in a folder.
func workflowFile(path string) string {
	if hasExtension(path, ".yaml", ".yml") {
		return path
	}
	return filepath.Join(path, "workflow.yaml")
}

func openWorkflow(path string, opts *codeOptions) (*loader.Project, error) {
	return loader.Open(workflowFile(path), opts.Options)
}

func openStored(definition []byte, opts *codeOptions) (*loader.Project, error) {
	document, err := jsonv.Parse(string(definition))
	if err != nil {
		return nil, fmt.Errorf("The stored workflow cannot be read: %w", err)
	}
	return loader.OpenStored(document, opts.Options)
}

// loadError means that a project's code did not load.
type loadError struct{ cause error }

func (e *loadError) Error() string { return "Error loading extensions: " + e.cause.Error() }
func (e *loadError) Unwrap() error { return e.cause }

// loadCode loads a project's code into the sandbox, and checks the workflow
// against it. Its error is a *loadError, a *loader.PinError or a *workflow.Error.
func (a *app) loadCode(ctx context.Context, project *loader.Project, opts *codeOptions) (*jsbridge.Extensions, error) {
	if err := a.readCode(ctx, project); err != nil {
		return nil, err
	}
	if opts.vet != nil {
		if err := opts.vet(project); err != nil {
			return nil, err
		}
	}
	if project.SecretsErr != nil {
		a.explainIndented("⚠ ", project.SecretsErr)
		a.notice("⚠ " + opts.doing + " with SENTINEL credentials — execution paths still require real secret resolution.")
	}
	extensions, err := jsbridge.Load(ctx, project, a.guestOptions(project, opts))
	if err != nil {
		return nil, &loadError{project.ExplainRoot(err)}
	}
	if project.Workflow != nil {
		if err := project.Workflow.Check(extensions); err != nil {
			extensions.Close()
			return nil, err
		}
	}
	return extensions, nil
}

// readCode reads a project's code, and runs none of it.
func (a *app) readCode(ctx context.Context, project *loader.Project) error {
	if project.HasCode() {
		jsbridge.Warm()
	}
	err := project.LoadCode(ctx)
	for _, text := range project.Notices {
		a.notice(text)
	}
	if errors.As(err, new(*loader.PinError)) {
		return err
	} else if err != nil {
		return &loadError{project.ExplainRoot(err)}
	}
	return nil
}

func (a *app) notice(text string) { safetext.Linef(a.stderr, "%s", text) }

func (a *app) guestOptions(project *loader.Project, opts *codeOptions) jsbridge.Options {
	return jsbridge.Options{
		Limits: opts.Limits,
		Cache:  project.Cache,
		Log:    func(line string) { safetext.Block(a.stderr, guestLogPrefix, line) },
		Notice: a.notice,
		Record: opts.record,
	}
}
