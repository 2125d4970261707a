package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/operate"
)

func (a *app) drainCommand() *cobra.Command {
	var how operate.Draining
	var void string
	cmd := &cobra.Command{
		Use:   "drain (RUN_ID | --all)",
		Short: "Run the finalizers that ended runs still owe",
		Long: `List the finalizers that ended runs still owe. With --force, run them under the
grants given here, whatever policy the run had.`,
		Example: `  realm run drain 0c6f4b1e-52d7-4a39-8e10-7b9d2f3a6c45 --force --allow-net api.shop.example
  realm run drain --all --expired
  realm run drain 0c6f4b1e-52d7-4a39-8e10-7b9d2f3a6c45 --void notify`,
		Args: runOr("all"),
	}
	all := cmd.Flags().Bool("all", false, "every run that has something to drain")
	cmd.Flags().BoolVar(&how.Force, "force", false, "do it, and do not only list it")
	cmd.Flags().BoolVar(&how.Expired, "expired", false, "also carry out the on_expiry of overdue gates")
	cmd.Flags().Var(nonEmpty(&void), "void", "cancel this `finalizer` of the run, at once")
	code := a.addCodeFlags(cmd).withOverride(cmd)
	cmd.Flags().Func("folder", "this host's copy of the workflow's `folder`, for a run that another host started", func(path string) (err error) {
		if path, err = filepath.Abs(path); err == nil {
			code.Folder, err = filepath.EvalSymlinks(path)
		}
		return err
	})
	cmd.MarkFlagsMutuallyExclusive("folder", "all")
	acceptProject(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if void != "" && (*all || how.Expired) {
			return usageError(cmd, "--void cannot be combined with --all or --expired")
		}
		return a.atDesk(cmd, code, func(ctx context.Context, desk *operate.Desk) error {
			switch {
			case *all:
				return desk.DrainAll(ctx, how)
			case void != "":
				return desk.Void(ctx, args[0], void)
			}
			return desk.Drain(ctx, args[0], how)
		})
	}
	return cmd
}
