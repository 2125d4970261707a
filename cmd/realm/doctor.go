package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/internal/doctor"
	"github.com/palisade-dev/palisade/internal/english"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say which protections are active, and check the policy, store and cache",
		Long: `Say which protections are active on this host, and check the policy, the store, the
effect log and the cache. Give it the flags and variables of your real command.
It changes nothing, and exits 1 if it finds a problem.`,
		Example: `  realm doctor
  realm doctor --policy /etc/realm/policy.yaml --strict --json`,
		Args: arguments(),
	}
	asJSON, strict := cmd.Flags().Bool("json", false, "print the findings as JSON"), cmd.Flags().Bool("strict", false, "fail on warnings too")
	code := a.addCodeFlags(cmd)
	cmd.PreRunE = nil // a faulty policy is a finding
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		findings := doctor.Examine(cmd.Context(), a.setup(code))
		_ = cache.Trouble() // the findings say it
		counts := map[doctor.Status]int{}
		for _, finding := range findings {
			counts[finding.Status]++
		}
		healthy := counts[doctor.Problem] == 0 && (!*strict || counts[doctor.Warning] == 0)
		if !*asJSON {
			a.printFindings(findings)
			fmt.Fprintf(a.stdout, "\n%s, %s.\n", english.Count(counts[doctor.Problem], "problem"), english.Count(counts[doctor.Warning], "warning"))
		} else if err := report.JSON(a.stdout, map[string]any{
			"ok": healthy, "problems": counts[doctor.Problem], "warnings": counts[doctor.Warning], "findings": findings,
		}); err != nil {
			return err
		}
		if !healthy {
			return errReported
		}
		return nil
	}
	return cmd
}

func (a *app) setup(code *codeOptions) doctor.Setup {
	s := doctor.Setup{PolicyFile: code.policyFile(), PolicyErr: a.applyPolicy(code), Cache: cache.Open()}
	s.Policy, s.Root, s.Limits, s.Log, s.LogLimit = code.Policy, code.Root, code.Limits, code.EffectLog.Path(), code.logLimit
	s.Store, s.StoreErr = a.runs()
	return s
}

func (a *app) printFindings(findings []doctor.Finding) {
	marks := map[doctor.Status]string{doctor.OK: "✓", doctor.Warning: "⚠", doctor.Problem: "✗"}
	const indent = "              "
	for _, finding := range findings {
		safetext.Hanging(a.stdout, fmt.Sprintf("%s %-12s", marks[finding.Status], finding.Subject), indent, finding.Message)
		if finding.Fix != "" {
			safetext.Linef(a.stdout, "%sFix: %s", indent, finding.Fix)
		}
	}
}
