package main

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/history"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/sandbox/policy"
	"github.com/palisade-dev/palisade/store"
)

type inspectOptions struct {
	json, verbose, checkDrift bool
	granted                   []string
}

func (a *app) inspectCommand() *cobra.Command {
	var opts inspectOptions
	cmd := &cobra.Command{
		Use:   "inspect RUN_ID",
		Short: "Show a run's state and evidence",
		Example: `  realm run inspect 0c6f4b1e-52d7-4a39-8e10-7b9d2f3a6c45
  realm run inspect 0c6f4b1e-52d7-4a39-8e10-7b9d2f3a6c45 --check-drift`,
		Args: arguments("run-id"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.inspect(cmd.Context(), args[0], opts) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.json, "json", false, "print the run record as JSON")
	flags.BoolVar(&opts.verbose, "verbose", false, "show long values whole, with every effect, trace entry and tool result")
	flags.BoolVar(&opts.checkDrift, "check-drift", false, "compare the code on disk with the run's, and exit 1 if they differ")
	flags.Var(listFlag(&opts.granted, grantedPath), "allow-read", "let --check-drift follow imports to this `path`; may be repeated")
	return cmd
}

func (a *app) inspect(ctx context.Context, runID string, opts inspectOptions) error {
	_, run, err := a.storedRun(ctx, runID)
	if err != nil {
		return err
	}
	inspection := examine(ctx, a.store, run)
	if opts.checkDrift {
		inspection.Drift = report.Drift{}
		if n := len(run.Identities); n > 0 {
			inspection.Drift = loader.CheckDrift(ctx, &run.Identities[n-1], policy.DefaultLimits(), opts.granted...)
		}
	}

	if opts.json {
		err = report.JSON(a.stdout, inspection)
	} else {
		style := report.Style{Now: time.Now(), Verbose: opts.verbose, Flags: a.repeatedFlags(nil)}
		err = a.print(func(w io.Writer) { inspection.Write(w, style) })
	}
	if err == nil && inspection.Drift.Found() {
		return errReported
	}
	return err
}

func examine(ctx context.Context, runs store.Store, run *record.Run) report.Inspection {
	return report.Inspection{Run: run, Condition: history.NewReader(runs).Examine(ctx, run, record.DefaultIdle)}
}
