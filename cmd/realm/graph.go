package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/mermaid"
	"github.com/palisade-dev/palisade/loader"
)

func (a *app) graphCommand() *cobra.Command {
	var runID, root string
	cmd := &cobra.Command{
		Use:   "graph (PATH | --run RUN_ID)",
		Short: "Print a workflow's steps as a Mermaid flowchart",
		Long: `Print a workflow's steps as a Mermaid flowchart, with their kinds, gates, conditions
and trigger rules. No code is loaded. With --run, the workflow is the one that the
run started with, whatever PATH now holds, and is coloured by the run's results.`,
		Example: `  realm workflow graph examples/refund
  realm workflow graph --run 0c6f4b1e-52d7-4a39-8e10-7b9d2f3a6c45`,
		Args: func(cmd *cobra.Command, args []string) error {
			if runID != "" && len(args) == 0 {
				return nil
			}
			return arguments("path")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if runID != "" {
				return a.graphRun(cmd.Context(), runID)
			}
			project, err := loader.Open(assemble.WorkflowFile(args[0]), loader.Options{Root: root, Offline: true})
			if err != nil {
				return err
			}
			return a.print(func(w io.Writer) { mermaid.Write(w, project.Workflow, nil) })
		},
	}
	cmd.Flags().Var(nonEmpty(&runID), "run", "draw the run with this `id`, and its results")
	cmd.Flags().Var(nonEmpty(&root), "root", "the `folder` that the workflow may read from (default: the nearest with package.json or .git)")
	return cmd
}

func (a *app) graphRun(ctx context.Context, runID string) error {
	reader, run, err := a.storedRun(ctx, runID)
	if err != nil {
		return err
	}
	definition, err := reader.Workflow(ctx, run)
	if err != nil {
		return err
	}
	return a.print(func(w io.Writer) { mermaid.Write(w, definition, run) })
}
