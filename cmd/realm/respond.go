package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/operate"
	"github.com/palisade-dev/palisade/internal/safetext"
)

func (a *app) respondCommand() *cobra.Command {
	var choice engine.Choice
	cmd := &cobra.Command{
		Use:   "respond RUN_ID --gate GATE_ID --choice CHOICE",
		Short: "Answer a gate",
		Long: `Answer a gate, decide the guards that follow, and run the finalizers if the run
ends. It runs no other step: a waiting agent goes on, or else use advance.`,
		Example: `  realm run respond 0c6f4b1e-52d7-4a39-8e10-7b9d2f3a6c45 --gate 7d1e9a40-3b6c-4f52-a1c8-5e0f2d9b7c31 --choice approve --by Ada`,
		Args:    arguments("run-id"),
	}
	cmd.Flags().Var(nonEmpty(&choice.GateID), "gate", "the open gate's `id`")
	cmd.Flags().Var(nonEmpty(&choice.Choice), "choice", "one of the gate's choices, as `text`")
	cmd.Flags().Var(nonEmpty(&choice.By), "by", "who answers; the `name` is recorded, and not verified")
	code := a.addCodeFlags(cmd).withOverride(cmd)
	acceptProject(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if choice.GateID == "" || choice.Choice == "" {
			return usageError(cmd, "--gate and --choice are required; 'realm run inspect' shows both")
		}
		if choice.By = strings.TrimSpace(choice.By); cmd.Flags().Changed("by") && safetext.NameProblem(choice.By) != "" {
			return errors.New("--by must be 1 to 200 characters, with no control characters.")
		}
		return a.atDesk(cmd, code, func(ctx context.Context, desk *operate.Desk) error { return desk.Respond(ctx, args[0], choice) })
	}
	return cmd
}
