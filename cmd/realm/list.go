package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/store"
)

const (
	defaultPageSize  = 50
	maxPageSize      = 100_000
	defaultThreshold = "24h"
)

type listOptions struct {
	store.Query
	stuck     bool
	olderThan string
}

func (a *app) listCommand() *cobra.Command {
	var opts listOptions
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List runs, latest change first",
		Example: `  realm run list
  realm run list --workflow refund --status failed
  realm run list --stuck --older-than 6h`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.list(cmd.Context(), opts) },
	}
	flags := cmd.Flags()
	flags.Var(nonEmpty(&opts.WorkflowID), "workflow", "only runs of the workflow with this `id`")
	flags.Var(nonEmpty((*string)(&opts.Phase)), "status", "only runs in this `phase`: "+strings.Join(phaseNames(), ", "))
	flags.BoolVar(&opts.stuck, "stuck", false, "only runs that will not move on by themselves, and why")
	flags.Var(nonEmpty(&opts.olderThan), "older-than", "with --stuck, the `age` at which an idle run counts, such as 7d, 6h or 30m (default "+defaultThreshold+")")
	flags.IntVar(&opts.Limit, "limit", defaultPageSize, "the most runs to show")
	flags.Var(nonEmpty(&opts.After), "after", "go on from the `place` that the page before gave")
	return cmd
}

func phaseNames() (names []string) {
	for _, phase := range store.Phases() {
		names = append(names, string(phase))
	}
	return names
}

func (a *app) list(ctx context.Context, opts listOptions) error {
	switch {
	case opts.Phase != "" && !slices.Contains(store.Phases(), opts.Phase):
		return refusef("Invalid --status value '%s'. Valid values: %s", opts.Phase, strings.Join(phaseNames(), ", "))
	case opts.olderThan != "" && !opts.stuck:
		return refusal("--older-than is only valid with --stuck.")
	case opts.stuck && opts.Phase != "":
		return refusal("--stuck cannot be combined with --status.")
	case opts.Limit < 1 || opts.Limit > maxPageSize:
		return fmt.Errorf("--limit must be from 1 to %d.", maxPageSize)
	}
	show := a.listAll
	if opts.stuck {
		show = a.listStuck
	}
	err := show(ctx, opts)
	if errors.Is(err, store.ErrBadCursor) {
		return errors.New("--after takes the value that the end of the page before gave.")
	}
	return err
}

func (a *app) listAll(ctx context.Context, opts listOptions) error {
	runs, err := a.runs()
	if err != nil {
		return err
	}
	page, err := runs.List(ctx, opts.Query)
	if err != nil {
		return err
	}
	if len(page.Runs) == 0 {
		safetext.Linef(a.stdout, "No runs found%s.", opts.scope())
	}
	err = a.print(func(w io.Writer) { report.List(w, page.Runs, time.Now()) })
	a.offerPage("There are more runs.", page.Next)
	return err
}

func (a *app) listStuck(ctx context.Context, opts listOptions) error {
	threshold := cmp.Or(opts.olderThan, defaultThreshold)
	var idle ageFlag
	if err := idle.Set(threshold); err != nil {
		return refusal(safetext.Line(err.Error()))
	}
	reader, err := a.history()
	if err != nil {
		return err
	}
	stuck, next, err := reader.Stuck(ctx, opts.Query, time.Duration(idle))
	if err != nil {
		return err
	}
	if len(stuck) == 0 {
		safetext.Linef(a.stdout, "No stuck runs found%s (threshold %s).", opts.scope(), threshold)
		return nil
	}
	safetext.Linef(a.stdout, "Stuck runs (threshold %s):", threshold)
	err = a.print(func(w io.Writer) { report.Stuck(w, stuck, time.Now()) })
	a.offerPage("There are more runs to check.", next)
	return err
}

func (o listOptions) scope() string {
	if o.WorkflowID == "" {
		return ""
	}
	return " for workflow '" + o.WorkflowID + "'"
}

func (a *app) offerPage(why, next string) {
	if next != "" {
		safetext.Linef(a.stderr, "%s Raise --limit, or repeat the command with --after=%s", why, next)
	}
}
