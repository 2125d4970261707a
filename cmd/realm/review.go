package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/outfile"
	"github.com/palisade-dev/palisade/internal/review"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/internal/review/policygen"
	"github.com/palisade-dev/palisade/internal/review/render"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// errReviewFailed is a review's answer. Any other error means that there is none.
var errReviewFailed = errors.New("the project failed its review")

type reviewOptions struct {
	review.Options
	format         func(io.Writer, *facts.Report) error
	out, policyOut string
}

func (a *app) reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review PATH",
		Short: "Say what a project declares, can reach and tries to do, and which grants it needs",
		Long: `Say what a project declares, what its code can reach, and what it tries when run
with stand-in replies and decoy secrets. PATH is a workflow or an extension file.
Nothing real is granted: a policy and grant flags are only compared with its needs.

Exits 0 if the project passes, 1 if it fails, and 2 if it could not be reviewed.`,
		Example: `  realm review examples/refund
  realm review shop -f shop/fixtures --write-policy policy.yaml
  realm review shop --baseline base/shop --policy policy.yaml --format sarif --out review.sarif`,
		Args: arguments("path"),
	}
	var o reviewOptions
	format, failOn, flags := "text", string(facts.High), cmd.Flags()
	flags.VarP(nonEmpty(&o.Fixtures), "fixtures", "f", "also run the fixtures in this `folder`")
	flags.Var(nonEmpty(&format), "format", "the report's `format`: text, json, markdown, sarif or html")
	flags.Var(nonEmpty(&o.out), "out", "write the report to this `file`")
	flags.Var(nonEmpty(&failOn), "fail-on", "the least `severity` that fails: high, medium, low, info or none")
	flags.Var(nonEmpty(&o.Baseline), "baseline", "show only the change from this JSON report or project `folder`")
	flags.Var(nonEmpty(&o.policyOut), "write-policy", "write the smallest policy that covers the project to this new `file`")
	code := a.addCodeFlags(cmd)
	for _, unused := range []string{"effect-log", "max-effect-log", "fail-on-denied"} {
		flags.Lookup(unused).Hidden = true
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.format = map[string]func(io.Writer, *facts.Report) error{
			"text": review.Text, "json": review.JSON, "markdown": render.Markdown, "sarif": render.SARIF, "html": render.HTML,
		}[format]
		if o.format == nil {
			return usageError(cmd, "--format must be text, json, markdown, sarif or html, not '%s'", format)
		}
		if failOn != "none" {
			if o.FailOn = facts.Severity(failOn); o.FailOn.Rank() == 0 {
				return usageError(cmd, "--fail-on must be high, medium, low, info or none, not '%s'", failOn)
			}
		}
		if o.Path, o.Extension = args[0], isCode(args[0]); !o.Extension {
			o.Path = assemble.WorkflowFile(o.Path)
		}
		o.Loader, o.Waivers = code.Options, code.waivers
		policyFile := code.policyFile()
		if policyFile != "" || code.granted.Hash() != (policy.Policy{}).Hash() {
			o.Policy = &code.Policy
		}
		for _, kept := range []string{o.Path, policyFile, o.policyOut} {
			if o.out != "" && kept != "" && samePath(o.out, kept) {
				return usageError(cmd, "--out would replace '%s'", kept)
			}
		}
		return a.review(cmd.Context(), o)
	}
	return cmd
}

func samePath(a, b string) bool {
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b
}

func (a *app) review(ctx context.Context, o reviewOptions) error {
	jsbridge.SayIfInterpreted(a.notice)
	var granted codeOptions // nothing is
	confined, err := a.confine(&granted, o.Fixtures)
	if err != nil {
		return err
	}
	defer confined.close()
	writeReport, writeNew := confined.output(outfile.File{Path: o.out}), confined.output(outfile.File{Path: o.policyOut, New: true})
	o.Loader.Confiner = granted.Confiner
	report, err := review.Run(ctx, o.Options)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := o.format(&text, report); err != nil {
		return err
	}
	if o.policyOut != "" {
		if err := writePolicy(o.policyOut, report, writeNew); err != nil {
			return err
		}
	}
	if o.out == "" {
		_, err = text.WriteTo(a.stdout)
	} else if err = writeReport(text.Bytes()); err == nil {
		safetext.Linef(a.stderr, "%s The report is in %s.", report.Verdict.Summary, o.out)
	}
	if err != nil {
		return fmt.Errorf("The report cannot be written: %w", err)
	}
	if report.Verdict.Failed {
		return errReviewFailed
	}
	return nil
}

func writePolicy(path string, report *facts.Report, write func([]byte) error) error {
	var text bytes.Buffer
	err := policygen.Write(&text, report, filepath.Dir(path))
	if err == nil {
		err = write(text.Bytes())
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and --write-policy replaces no file. Remove it, or name another.", path)
	} else if err != nil {
		return fmt.Errorf("The policy cannot be written: %w", err)
	}
	return nil
}
