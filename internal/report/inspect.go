package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/history"
	"github.com/palisade-dev/palisade/internal/safetext"
)

// Inspection is a run, and what was worked out on reading it. Its JSON form is
// the run record with those fields added.
type Inspection struct {
	*record.Run
	history.Condition
	Drift Drift `json:"drift,omitzero"`
}

// Style says how an inspection is written.
type Style struct {
	Now     time.Time
	Verbose bool // values are whole
	Flags
}

type page struct {
	Style
	w io.Writer
}

func (p page) line(format string, args ...any) { safetext.Linef(p.w, format, args...) }

// optional writes a line about text, unless that is empty.
func (p page) optional(format, text string) {
	if text != "" {
		p.line(format, text)
	}
}

func (p page) heading(format string, args ...any) {
	fmt.Fprintln(p.w)
	p.line(format, args...)
}

func (p page) since(t record.Time) string { return age(p.Now.Sub(t.Time)) }

// Write writes the inspection for a person.
func (in Inspection) Write(w io.Writer, style Style) {
	p := page{style, w}
	p.header(in.Run)
	p.gates(in.Run)
	p.outlook(in.Run, in.Outlook)
	p.line("Created: %s", in.CreatedAt)
	p.line("Updated: %s", in.UpdatedAt)
	p.driveFailures(in.DriveFailures)
	p.health(in.Condition.Health)
	p.identities(in.Identities)
	p.drift(in.Drift)
	p.loads(in.Loads)
	p.traceSummary(in.Evidence)
	p.evidence(in.Run)
}

func (p page) header(run *record.Run) {
	p.line("Run: %s", run.ID)
	p.line("Workflow: %s", workflowName(run.WorkflowID, run.WorkflowVersion))
	p.optional("Rerun of: %s", run.RerunOf)
	if run.Phase == record.PhaseCompleted {
		p.line("Phase: %s  ✓", run.Phase)
	} else {
		p.line("Phase: %s", run.Phase)
	}
	if seal := run.SealedBy; seal.Step == "" || seal.Arm == record.ArmComplete {
		p.optional("Sealed by: %s", string(seal.Arm))
	} else {
		p.line("Sealed by: %s (%s)", seal.Arm, seal.Step)
	}
	p.optional("Cause: %s", run.Reason)
	if run.Reason == "" && run.Abort != nil {
		p.optional("Reason: %s", run.Abort.Message)
	}

	p.line("Completed: %s", names(run.Completed))
	p.line("In Progress: %s", names(run.InProgress))
	for _, step := range run.InProgress {
		if claim := run.Claims[step]; claim.Holder.By == "" {
			p.line("  %s: no program name was recorded on this claim", step)
		} else if run.Gated(step) {
			p.line("  %s: question opened through %s, %s ago", step, program(claim.Holder), p.since(claim.Since))
		} else {
			p.line("  %s: taken by %s, %s ago", step, program(claim.Holder), p.since(claim.Since))
		}
	}
	p.line("Failed: %s", names(run.Failed))
	p.line("Skipped: %s", names(run.Skipped))
	for _, step := range run.Skipped {
		if skip, ok := run.SkipDetails[step]; ok {
			p.line("  %s: %s", step, skipReason(skip))
		}
	}
	p.optional("Defaulted (settled by default): %s", strings.Join(run.DefaultedSteps, ", "))
	if count := len(run.Refusals); count > 0 {
		p.line("Refused answers: %d — %s", count, p.Command("run", "attempts", run.ID))
	}
}

func (p page) gates(run *record.Run) {
	if gate := run.PendingGate; gate != nil {
		p.line("Gate: %s (gate %s, opened %s ago)", gate.Step, gate.ID, p.since(gate.OpenedAt))
		p.line("  Choices: %s", names(gate.Choices))
		p.optional("  Message: %s", p.cut(gate.Message))
		p.optional("  Owner: %s", gate.Owner)
		if !gate.ExpiresAt.IsZero() {
			p.line("  Expires: %s (on_expiry: %s)", gate.ExpiresAt, strings.TrimSpace(cmp.Or(gate.OnExpiry, "none")+" "+gate.DefaultChoice))
		}
	}
	for _, gate := range run.QueuedGates {
		p.line("Queued gate: %s (opens once the gates before it are answered)", gate.Step)
	}
}

func (p page) outlook(run *record.Run, outlook engine.Outlook) {
	if len(outlook.Owed) > 0 {
		p.line("Owed to the engine: '%s' — %s", strings.Join(outlook.Owed, "', '"), p.Command("run", "advance", run.ID))
	}
	for _, obstacle := range outlook.Obstacles {
		verb := "Cannot"
		if obstacle.Check == engine.CheckCapability { // no code was loaded, so only the past is known
			verb = "Could not"
		}
		p.line("%s run '%s' (%s): %s", verb, obstacle.Step, obstacle.Check, obstacle.Why)
	}
}

func program(who record.Program) string {
	source := "as stated"
	switch who.BySource {
	case "derived":
		source = "from the OS user"
	case "ambient":
		source = "from REALM_OPERATOR"
	}
	return fmt.Sprintf("%s (%s, via %s)", who.By, source, who.Channel)
}

func skipReason(skip record.Skip) string {
	var parts []string
	switch skip.Kind {
	case record.SkipWhenFalse:
		for _, leaf := range skip.Leaves {
			parts = append(parts, leaf.Leaf+" ["+leafValue(leaf)+"]")
		}
		return fmt.Sprintf("%s: %s", skip.Kind, strings.Join(parts, " && "))
	case record.SkipRuleUnsatisfiable:
		for _, dep := range skip.BlockingDeps {
			parts = append(parts, fmt.Sprintf(", dep %s %s", dep.Dep, dep.State))
		}
		return fmt.Sprintf("%s: %s%s", skip.Kind, skip.Rule, strings.Join(parts, ""))
	}
	return string(skip.Kind)
}

func leafValue(leaf record.Leaf) string {
	switch {
	case leaf.Error != "":
		return "error: " + leaf.Error
	case !leaf.LHSPresent:
		return "lhs → missing"
	}
	return "lhs → " + leaf.ResolvedValue.String()
}

func (p page) driveFailures(failures *record.DriveFailures) {
	if failures == nil {
		return
	}
	p.heading("Drive failures:")
	for _, f := range failures.Entries {
		p.line("  %s  %s  %s  %s after %dms: %s", f.At, f.Step, f.Provider, f.ErrorClass, f.ElapsedMillis, f.Message)
		p.billed(f)
	}
	if earlier := failures.Total - len(failures.Entries); earlier > 0 {
		p.line("  (+%d earlier, since %s)", earlier, failures.FirstFailedAt)
	}
}

func (p page) health(findings []record.Finding) {
	if len(findings) == 0 {
		return
	}
	p.heading("Run Health (%d finding(s)):", len(findings))
	for _, finding := range findings {
		if finding.Step == "" {
			p.line("  %s: %s", finding.Kind, finding.Reason)
		} else {
			p.line("  %s [%s]: %s", finding.Kind, finding.Step, finding.Reason)
		}
	}
}
