package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/jsbridge"
)

func (a *app) reproduceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reproduce RUN_ID",
		Short: "Run a recorded run's code again offline, and show the first difference",
		Long: `Run the handlers and adapters of a run made with 'agent --record' again, under the
present code, with the recorded replies, files, clock and randomness. It needs no
grant, makes no effect and stores nothing. It exits 1 at the first difference.`,
		Example: `  realm run reproduce 0c6f4b1e-52d7-4a39-8e10-7b9d2f3a6c45
  realm run reproduce 0c6f4b1e-52d7-4a39-8e10-7b9d2f3a6c45 --extensions-module ext/fixed.mjs`,
		Args: arguments("run-id"),
	}
	code := a.addCodeFlags(cmd).withOverride(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		code.Offline, code.EffectLog = true, nil
		return a.reproduce(cmd.Context(), args[0], code)
	}
	return cmd
}

func (a *app) reproduce(ctx context.Context, runID string, code *codeOptions) error {
	r, err := a.newRig("reproduce", code)
	if err != nil {
		return err
	}
	run, err := engine.ReadRun(ctx, r.runs, runID)
	if err != nil {
		return namingRun(err, runID)
	}
	if !run.Recorded {
		return refusef("Run '%s' cannot be reproduced: it was not started with 'realm agent --record', so its replies, clock and randomness were not kept.", safetext.Line(runID))
	}
	if _, err := a.verified(ctx, runID); err != nil {
		return err
	}
	if err := r.openRun(ctx, run); err != nil {
		return err
	}
	if err := a.codeLoader(code).Read(ctx, r.project); err != nil {
		return err
	}
	again := &jsbridge.Reproduction{Project: r.project, Options: a.codeLoader(code).GuestOptions(r.project), Run: run.Origin}
	defer again.Close()
	attempts, total := map[string]int{}, 0
	for recording, resources := range engine.Recordings(r.project.Workflow, run.Folded()) {
		attempts[recording.Step]++
		name := recording.Step
		if total++; attempts[name] > 1 {
			name = fmt.Sprintf("%s (attempt %d)", name, attempts[name])
		}
		difference, err := again.Attempt(ctx, recording, resources)
		if err != nil {
			return fmt.Errorf("Step %s cannot be reproduced: %w", name, err)
		} else if difference != nil {
			a.showDifference(name, difference, recording.Masked)
			return errReported
		}
		safetext.Linef(a.stdout, "✓ %s", name)
	}
	safetext.Linef(a.stdout, "Run '%s' is reproduced with no difference. Attempts: %d.", run.ID, total)
	return nil
}

func (a *app) showDifference(attempt string, d *jsbridge.Difference, masked []string) {
	if d.Loading {
		attempt = "loading the code, before " + attempt
	}
	safetext.Linef(a.stdout, "✗ %s: a different %s", attempt, d.What)
	for _, row := range [][2]string{{"at:", d.Path}, {"recorded:", d.Recorded}, {"now:", d.Now}, {"code:", d.Caller}} {
		if row[1] != "" {
			safetext.Linef(a.stdout, "  %-9s %s", row[0], row[1])
		}
	}
	if len(masked) > 0 {
		safetext.Linef(a.stdout, "The recording masks %s, so whatever the code works out from that can differ too.", strings.Join(masked, ", "))
	}
}
