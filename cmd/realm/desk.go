package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/operate"
	"github.com/palisade-dev/palisade/store/postgres"
)

// atDesk carries out a command that acts on stored runs. Code is nil if it loads none.
func (a *app) atDesk(cmd *cobra.Command, code *codeOptions, work func(context.Context, *operate.Desk) error) error {
	blank, err := a.newRig(cmd.Name(), code)
	if err != nil {
		return err
	}
	desk := &operate.Desk{Runs: blank.runs, Program: blank.program, Out: a.stdout, Err: a.stderr, Flags: a.repeatedFlags(code), Load: blank.loadCopy}
	if database, ok := blank.runs.(*postgres.Store); ok {
		desk.Wake = database.Wake
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	if code != nil {
		a.holdOnFullDisk(ctx)
	}
	return work(ctx, desk)
}

// loadCopy opens a run in a copy of a new rig.
func (r *rig) loadCopy(ctx context.Context, run *record.Run, observer func(engine.Event)) (*operate.Loaded, error) {
	own := *r
	err := own.openRun(ctx, run)
	if err == nil {
		err = own.loadCode(ctx, observer)
	}
	if err == nil {
		err = own.attach(ctx)
	}
	if err != nil {
		own.close()
		return nil, err
	}
	return &operate.Loaded{
		Driver: own.driver, Workflow: own.project.Workflow, Identity: own.project.Identity(), Program: own.program, Release: own.close,
	}, nil
}

// acceptProject lets a script written for Realm run unchanged. There the flag
// serves a workflow without a folder, and here every run has one.
func acceptProject(cmd *cobra.Command) {
	cmd.Flags().Func("project", "a `folder` that is not used, since every workflow has its own project", func(string) error {
		cmd.PrintErrln("[realm] --project is not used: realm.yaml is read from the workflow's trust root, which --root sets.")
		return nil
	})
}

// acceptNonce is for a command that answers steps. In Realm the flag keeps other writers' traces
// out of their evidence, and these commands always do.
func acceptNonce(cmd *cobra.Command) {
	cmd.Flags().Bool("mint-writer-nonce", false, "keep other writers' traces out of a step's evidence, which is always done")
}

// runOr requires either a run's ID or the flag that selects many.
func runOr(flag string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > 1:
			return arguments("run-id")(cmd, args)
		case (len(args) == 1) == flagGiven(cmd, flag):
			return usageError(cmd, "give either a run's ID or --%s", flag)
		}
		return nil
	}
}

// flagGiven does not count --flag=false.
func flagGiven(cmd *cobra.Command, name string) bool {
	flag := cmd.Flag(name)
	return flag.Changed && (flag.Value.Type() != "bool" || flag.Value.String() == "true")
}
