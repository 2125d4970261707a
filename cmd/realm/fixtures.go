package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/fixture"
	"github.com/palisade-dev/palisade/internal/outfile"
	"github.com/palisade-dev/palisade/internal/safetext"
)

type testOptions struct {
	fixtures, junit string
	code            *codeOptions
}

func (a *app) testCommand() *cobra.Command {
	var opts testOptions
	cmd := &cobra.Command{
		Use:   "test PATH -f FOLDER",
		Short: "Run a workflow's fixtures, with no model, network or waiting",
		Long: `Run each fixture in a folder against a workflow. Handlers run for real, in a fresh
sandbox and on a virtual clock. Models, people, services and HTTP replies come from
the fixture. No secret is read, nothing is dialled and nothing is stored.`,
		Example: `  realm workflow test examples/refund -f examples/refund/fixtures
  realm workflow test . -f fixtures --junit results.xml`,
		Args: arguments("workflow-path"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.fixtures == "" {
				return usageError(cmd, "required option '-f, --fixtures <dir>' not specified")
			}
			return a.test(cmd.Context(), args[0], opts)
		},
	}
	cmd.Flags().VarP(nonEmpty(&opts.fixtures), "fixtures", "f", "the `folder` of fixtures (required)")
	cmd.Flags().Var(nonEmpty(&opts.junit), "junit", "also write the results to this `file`, as JUnit XML")
	opts.code = a.addCodeFlags(cmd).withOverride(cmd)
	cmd.Flags().Lookup("effect-log").Usage = "append every effect to this `file` (default: none, unless writes are granted)"
	return cmd
}

func (a *app) test(ctx context.Context, path string, opts testOptions) error {
	if info, err := os.Stat(opts.fixtures); err != nil {
		return fmt.Errorf("fixtures directory does not exist: %s", opts.fixtures)
	} else if !info.IsDir() {
		return fmt.Errorf("--fixtures must name a folder, and %s is a file", opts.fixtures)
	}
	code := opts.code
	// Tests leave nothing behind, unless they may write: a real write is always logged first.
	mayWrite := code.Policy.AllowAll || len(code.Policy.Write) > 0
	if code.Offline = true; code.logPath == "" && !mayWrite {
		code.Reserved, code.EffectLog = append(code.Reserved, code.EffectLog.Path()), nil
	}
	confined, err := a.confine(code, opts.fixtures)
	if err != nil {
		return err
	}
	defer confined.close()
	writeJUnit := confined.output(outfile.File{Path: opts.junit})
	project, err := openWorkflow(path, code)
	if err != nil {
		return err
	}
	a.warn(project.Workflow.Diagnostics)
	suite, unusable := fixture.Load(opts.fixtures, project)
	extensions, err := a.loadCode(suite.Loading(ctx), project, code)
	a.warn(project.Warnings)
	if err != nil {
		return err
	}
	defer extensions.Close()
	for _, folder := range suite.Unread {
		safetext.Linef(a.stderr, "⚠ The files in %s are not run. Name that folder with -f to run them.", folder)
	}
	if unusable != nil {
		return unusable
	}

	fmt.Fprintln(a.stdout)
	safetext.Linef(a.stdout, "Realm Test — %s", path)
	var results []fixture.Result
	passed := 0
	for result := range (fixture.Runner{Project: project, Extensions: extensions, Limits: code.Limits}).Run(ctx, suite.Fixtures) {
		a.printResult(result)
		if results = append(results, result); result.Failure == nil {
			passed++
		}
	}
	fmt.Fprintf(a.stdout, "\n%d/%d passed\n", passed, len(results))
	if opts.junit != "" {
		report, err := fixture.JUnit(project.Workflow.ID, results)
		if err == nil {
			err = writeJUnit(report)
		}
		if err != nil {
			return fmt.Errorf("The JUnit report cannot be written: %w", err)
		}
	}
	if passed < len(results) {
		return errReported
	}
	return nil
}

func (a *app) printResult(result fixture.Result) {
	for _, line := range result.Log {
		safetext.Block(a.stderr, assemble.GuestLogPrefix, line)
	}
	if result.Failure == nil {
		safetext.Linef(a.stdout, "  PASS %s", result.Fixture.Name)
		return
	}
	safetext.Hanging(a.stdout, "  FAIL "+safetext.Line(result.Fixture.Name)+": ", "    ", result.Failure.Error())
}
