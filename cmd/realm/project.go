package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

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

// repeatedFlags returns the flags for suggested commands. Code is nil if this command loads none.
func (a *app) repeatedFlags(code *codeOptions) report.Flags {
	flags := report.Flags{StoreFlags: a.storeFlags()}
	if code != nil {
		flags.CodeFlags = code.given()
	}
	return flags
}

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

func openWorkflow(path string, opts *codeOptions) (*loader.Project, error) {
	return loader.Open(assemble.WorkflowFile(path), opts.Options)
}

// loadCode loads a project's code into the sandbox. See assemble.Code.Load.
func (a *app) loadCode(ctx context.Context, project *loader.Project, opts *codeOptions) (*jsbridge.Extensions, error) {
	defer a.reportCache()
	return a.codeLoader(opts).Load(ctx, project)
}

func (a *app) reportCache() {
	if trouble := cache.Trouble(); trouble != "" {
		a.notice("[realm] " + trouble)
	}
}

func (a *app) codeLoader(opts *codeOptions) assemble.Code {
	vet := func(project *loader.Project) error {
		if opts.vet != nil {
			if err := opts.vet(project); err != nil {
				return err
			}
		}
		if project.SecretsErr != nil {
			a.explainIndented("⚠ ", project.SecretsErr)
			a.notice("⚠ " + opts.doing + " with SENTINEL credentials — execution paths still require real secret resolution.")
		}
		return nil
	}
	return assemble.Code{Limits: opts.Limits, Record: opts.record, Log: a.stderr, Vet: vet}
}

func (a *app) notice(text string) { safetext.Linef(a.stderr, "%s", text) }
