package main

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/store"
)

const (
	completionPatience = time.Second // a busy store must not hang the shell
	completedRuns      = 200
)

// source gives the words that could come next. It only reads the store, and
// gives none if it cannot.
type source func(ctx context.Context, cmd *cobra.Command, args []string) []cobra.Completion

// addCompletions goes by the names in usage lines and of flags, so that a new
// command is completed like its siblings.
func (a *app) addCompletions(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		a.addCompletions(child)
	}
	if cmd.HasSubCommands() {
		return
	}
	if cmd.ValidArgs == nil {
		cmd.ValidArgsFunction = a.completeArgument
	}
	sources := map[string]source{
		"run-id": a.runIDs, "run": a.runIDs, "registered": a.workflowIDs, "workflow": a.workflowIDs,
		"gate":   a.ofGate(func(gate *record.Gate) []string { return []string{gate.ID} }),
		"choice": a.ofGate(func(gate *record.Gate) []string { return gate.Choices }),
		"step":   a.ofRun(func(run *record.Run) []string { return run.InProgress }),
		"from":   a.ofRun(func(run *record.Run) []string { return run.Failed }),
		"void":   a.stepsOf(workflow.Finalizer, ""),
		"answer": a.stepsOf(workflow.Agent, "="),
		"with":   a.stepsOf("", "."),
		"status": fixed(phaseNames()...), "provider": fixed("openai", "anthropic"),
		"method": fixed("fetch", "create", "update", "delete"),
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		complete := cobra.NoFileCompletions
		switch kind, _ := pflag.UnquoteUsage(flag); {
		case kind == "file" || kind == "folder" || kind == "path":
			return
		case sources[flag.Name] != nil:
			complete = sources[flag.Name].complete
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // fails only for a flag that has one
	})
}

func (a *app) completeArgument(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	usage, _, _ := strings.Cut(cmd.Use, "--")
	names := strings.FieldsFunc(usage, func(r rune) bool { return strings.ContainsRune(" ()[]|", r) })[1:]
	if slices.Contains(names, "PATH...") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	if len(args) < len(names) {
		switch name := names[len(args)]; {
		case slices.Contains([]string{"PATH", "FILE", "FROM", "TO"}, name):
			return nil, cobra.ShellCompDirectiveDefault
		case name == "KIND":
			return fixed("handler", "adapter", "processor").complete(cmd, args, typed)
		case cmd.Parent().Name() == "run":
			return source(a.runIDs).complete(cmd, args, typed)
		}
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func (s source) complete(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	found := slices.DeleteFunc(slices.Clone(s(ctx, cmd, args)), func(word string) bool { return !strings.HasPrefix(word, typed) })
	directive := cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	if len(found) > 0 && strings.TrimRight(found[0], "=.") != found[0] {
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	return found, directive
}

// plain keeps the names that mean nothing to any shell or completion script.
// A project chooses them, and shells differ in what they quote.
func plain(names ...string) []string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./", r)
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == "" || name[0] == '-' || strings.ContainsFunc(name, special)
	})
}

func fixed(words ...string) source {
	return func(context.Context, *cobra.Command, []string) []string { return words }
}

func (a *app) runIDs(ctx context.Context, cmd *cobra.Command, _ []string) (ids []string) {
	runs, err := a.runs()
	if err != nil {
		return nil
	}
	query := store.Query{Limit: completedRuns}
	if cmd.Name() == "respond" {
		query.Phase = record.PhaseGateWaiting
	}
	page, _ := runs.List(ctx, query)
	for _, run := range page.Runs {
		ids = append(ids, cobra.CompletionWithDesc(run.ID, strings.Join(plain(run.WorkflowID, string(run.Phase)), " ")))
	}
	return ids
}

func (a *app) workflowIDs(ctx context.Context, cmd *cobra.Command, _ []string) (ids []string) {
	headings, _ := a.registered(ctx)
	for _, heading := range headings {
		ids = append(ids, heading.Get("id").Text())
	}
	// A run needs no registration.
	if runs, err := a.runs(); err == nil && cmd.Parent().Name() == "run" {
		page, _ := runs.List(ctx, store.Query{Limit: completedRuns})
		for _, run := range page.Runs {
			ids = append(ids, run.WorkflowID)
		}
	}
	slices.Sort(ids)
	return plain(slices.Compact(ids)...)
}

// namedRun returns the run that the command line names so far, or nil.
func (a *app) namedRun(ctx context.Context, cmd *cobra.Command, args []string) *record.Run {
	if flag := cmd.Flag("run-id"); flag != nil {
		args = []string{flag.Value.String()}
	}
	runs, err := a.runs()
	if err != nil || len(args) == 0 {
		return nil
	}
	run, err := engine.ReadRun(ctx, runs, args[0])
	if err != nil {
		return nil
	}
	return run
}

func (a *app) ofRun(pick func(*record.Run) []string) source {
	return func(ctx context.Context, cmd *cobra.Command, args []string) []string {
		if run := a.namedRun(ctx, cmd, args); run != nil {
			return plain(pick(run)...)
		}
		return nil
	}
}

func (a *app) ofGate(pick func(*record.Gate) []string) source {
	return a.ofRun(func(run *record.Run) []string {
		if run.PendingGate == nil {
			return nil
		}
		return pick(run.PendingGate)
	})
}

// stepsOf gives the named run's steps of one kind, or of all, each with a suffix.
func (a *app) stepsOf(kind workflow.Execution, suffix string) source {
	return func(ctx context.Context, cmd *cobra.Command, args []string) (names []string) {
		run := a.namedRun(ctx, cmd, args)
		if run == nil {
			return nil
		}
		stored, _ := a.store.Definition(ctx, run.DefinitionHash)
		definition, _ := jsonv.Parse(string(stored))
		for name, step := range definition.Get("steps").All() {
			if len(plain(name)) > 0 && (kind == "" || step.Get("execution").Text() == string(kind)) {
				names = append(names, name+suffix)
			}
		}
		return names
	}
}
