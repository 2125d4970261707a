package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/statusline"
	"github.com/palisade-dev/palisade/loader/diag"
	"github.com/palisade-dev/palisade/store"
)

// app is what the commands share.
type app struct {
	stdout, stderr io.Writer
	status         *statusline.Line
	storeGiven     string // as given to --store
	store          store.Store
	ownsProcess    bool // it is not one of several commands in a process, and so may confine it
}

// rootCommand returns the tree of commands. Given a command line, it may leave out those that it does not name.
func (a *app) rootCommand(args ...string) *cobra.Command {
	root := group("realm", "Run Realm workflows, with their JavaScript and TypeScript in a sandbox",
		group("workflow", "Write, check, test and register workflows",
			leaf(a.initCommand), leaf(a.validateCommand), leaf(a.testCommand), leaf(a.interactiveCommand), leaf(a.registerCommand), leaf(a.watchCommand), leaf(a.workflowsCommand), leaf(a.graphCommand)),
		leaf(a.agentCommand),
		leaf(a.mcpCommand),
		leaf(a.listenCommand),
		leaf(a.serveCommand),
		leaf(a.workerCommand),
		leaf(a.reviewCommand),
		leaf(a.hashCommand),
		leaf(a.doctorCommand),
		leaf(a.schemaCommand),
		leaf(a.completionCommand),
		group("run", "Work with stored runs", leaf(a.listCommand), leaf(a.inspectCommand),
			leaf(a.attemptsCommand), leaf(a.diffCommand), leaf(a.replayCommand), leaf(a.exportCommand), leaf(a.verifyCommand), leaf(a.reproduceCommand),
			leaf(a.respondCommand), leaf(a.advanceCommand), leaf(a.resumeCommand),
			leaf(a.abandonCommand), leaf(a.drainCommand), leaf(a.reclaimCommand), leaf(a.cleanupCommand), leaf(a.purgeCommand)),
		group("store", "Check, back up and move the store", leaf(a.checkCommand), leaf(a.backupCommand), leaf(a.copyCommand)),
		group("extension", "Try a project's code without a run", leaf(a.callCommand)),
	)(append([]string{"realm"}, args...))
	arrangeHelp(root)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(flagError)
	root.PersistentFlags().Var(nonEmpty(&a.storeGiven), "store", "the store's file or postgres:// `URL` (default $REALM_STORE, else ~/.realm/runs.bolt)")

	wantsVersion, otherwise := root.Flags().BoolP("version", "V", false, "print the version"), root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *wantsVersion {
			fmt.Fprintln(a.stdout, version)
			return nil
		}
		return otherwise(cmd, args)
	}
	return root
}

// builder makes a command, given the command line from where its name would be.
type builder func(args []string) *cobra.Command

func leaf(build func() *cobra.Command) builder {
	return func([]string) *cobra.Command { return build() }
}

// group stops at the command that is asked for, since building them all is a tenth of a short command's time.
func group(name, summary string, builders ...builder) builder {
	return func(args []string) *cobra.Command {
		var rest []string
		if len(args) > 0 && args[0] == name {
			rest = args[1:]
		}
		var commands []*cobra.Command
		for _, build := range builders {
			cmd := build(rest)
			if commands = append(commands, cmd); len(rest) > 0 && rest[0] == cmd.Name() {
				break
			}
		}
		return holder(name, summary, commands)
	}
}

// holder returns a command that only holds others. Its examples are their first.
func holder(name, summary string, commands []*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: summary, Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var names []string
			for _, known := range commands {
				names = append(names, known.Name())
			}
			return usageError(cmd, "unknown command '%s'%s", quotable(args[0]), diag.DidYouMean(diag.Suggest(args[0], names)))
		},
	}
	var examples []string
	for _, child := range commands {
		first, _, _ := strings.Cut(child.Example, "\n")
		examples = append(examples, first)
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.AddCommand(commands...)
	return cmd
}

// arguments requires exactly the named arguments.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usageError(cmd, "missing required argument '%s'", names[len(args)])
		case len(args) > len(names):
			return usageError(cmd, "unexpected argument '%s'", quotable(args[len(names)]))
		}
		return nil
	}
}

func flagError(cmd *cobra.Command, err error) error {
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 { // the flag was meant for a command that does not exist
		return cmd.RunE(cmd, args)
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return refusef("error: option '--%s' argument '%s' is invalid. %v", invalid.GetFlag().Name, invalid.GetValue(), invalid.Unwrap())
	}
	return usageError(cmd, "%v", err)
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return refusef("error: %s\nSee '%s --help'.", fmt.Sprintf(format, args...), cmd.CommandPath())
}

func (a *app) close() {
	a.reportCache()
	if a.store != nil {
		a.store.Close()
	}
}

func (a *app) warn(diagnostics diag.List) { assemble.Warn(a.stderr, diagnostics) }
