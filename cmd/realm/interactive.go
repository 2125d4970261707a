package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/interactive"
)

func (a *app) interactiveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PATH",
		Short: "Run a workflow at a terminal, answering its steps yourself",
		Long: `Run a workflow at a terminal. You answer its agent steps and gates, so it needs no
model. Handlers and services really run. Ctrl+C or Ctrl+D leaves the run saved.`,
		Example: `  realm workflow run examples/refund
  realm workflow run intake --params '{"lot":"L-7"}'`,
		Args: arguments("path"),
	}
	params := cmd.Flags().String("params", "{}", "the run's params, as a `JSON` object")
	acceptProject(cmd)
	acceptNonce(cmd)
	code := a.addCodeFlags(cmd).withOverride(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		a.holdOnFullDisk(ctx)
		return a.interact(ctx, args[0], *params, code)
	}
	return cmd
}

func (a *app) interact(ctx context.Context, path, paramsText string, code *codeOptions) error {
	r, err := a.newRig("run", code)
	if err != nil {
		return err
	}
	defer r.close()
	if r.project, err = openWorkflow(path, code); err != nil {
		return err
	}
	a.warn(r.project.Workflow.Diagnostics)
	session := &interactive.Session{
		Definition: r.project.Workflow, Input: os.Stdin, Progress: a.stdout, Prompts: a.stdout, Problems: a.stderr,
		Flags: a.repeatedFlags(code),
	}
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		session.Prompts = a.stderr
	}
	if err := r.loadCode(ctx, session.Observe); err != nil {
		return err
	}
	params, err := parseObject("--params", paramsText)
	if err != nil {
		return err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("dev-mode run is interactive — it asks for answers, and stdin is not a terminal. " +
			"Without one, use 'realm agent --answer STEP=JSON' or 'realm workflow test'. No run was created.")
	}
	if err := engine.CheckParams(r.project.Workflow, params); err != nil {
		return err
	}
	if err := r.start(ctx, engine.StartOptions{Params: params}); err != nil {
		return err
	}
	completed, err := session.Run(ctx, r.driver)
	if err == nil && !completed {
		return errReported
	}
	return err
}
