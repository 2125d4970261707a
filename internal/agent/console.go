package agent

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/internal/statusline"
	"github.com/palisade-dev/palisade/loader/identity"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/template"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const descriptionWidth = 80

// Console tells the operator how a drive goes.
type Console struct {
	Progress, Problems io.Writer
	report.Flags
	// Answers are repeated too, while their steps have not taken them.
	Answers Answers
	// ModelFlags are repeated by a command that continues the drive.
	ModelFlags []string
	Status     *statusline.Line

	definition *workflow.Definition
	run        func() *record.Run
	current    string // the step whose "→" line is the latest
	answered   string // the agent step that the engine is carrying on from
	awaited    string // the step that another driver holds
}

func (c *Console) begin(definition *workflow.Definition, run func() *record.Run) {
	c.definition, c.run = definition, run
	fmt.Fprintln(c.Progress)
	safetext.Linef(c.Progress, "Realm Agent — %s v%s", definition.Name, jsonv.FormatNumber(definition.Version))
	safetext.Linef(c.Progress, "Run ID: %s", run().ID)
}

// Observe is the engine's Observer.
func (c *Console) Observe(event engine.Event) {
	switch event.Kind {
	case engine.StepStarted:
		c.announce(event.Step)
		c.Status.Show(event.Step.Name)
	case engine.StepRetrying:
		safetext.Linef(c.Problems, "  ⚠ Step '%s' will be tried again in %s: %s", event.Step.Name, event.Wait, event.Err.Message)
	case engine.StepSettled:
		c.Status.Hide()
		if event.Evidence != nil {
			c.announce(event.Step)
			c.settled(event)
		}
	case engine.GateOpened: // shown by the drive, which may also find one open
	}
}

func (c *Console) announce(step *workflow.Step) {
	if c.current != step.Name {
		c.current = step.Name
		fmt.Fprintf(c.Progress, "\n→ [%s] %s\n", step.Execution, safetext.Line(step.Name))
	}
}

func (c *Console) settled(event engine.Event) {
	name, run := event.Step.Name, c.run()
	switch {
	case event.State == record.Completed:
		safetext.Linef(c.Progress, "  ✓ → %s", run.Phase)
	case event.State == record.Failed:
		chained, why := "", event.Evidence.Error
		if c.answered != "" && c.answered != name {
			chained = fmt.Sprintf(" (run by the engine after '%s' finished)", c.answered)
		}
		if event.Err != nil {
			why = event.Err.Message
		}
		safetext.Linef(c.Problems, "✗ Step '%s'%s failed: %s", name, chained, why)
		if last := event.Evidence.Error; last != "" && !strings.Contains(why, last) {
			safetext.Linef(c.Problems, "  Last error: %s", last)
		}
		report.Stack(c.Problems, "    ", event.Evidence.Stack)
	case run.Abort != nil && run.Abort.Step == name:
		safetext.Linef(c.Progress, "  ■ → %s", run.Phase)
	}
}

func (c *Console) replied(reply engine.Reply) {
	c.answered = ""
	c.Status.Hide()
	for _, warning := range reply.Warnings {
		if warning != identity.ChangedWarning {
			safetext.Linef(c.Problems, "⚠ %s", warning)
		}
	}
}

func (c *Console) asking(step *workflow.Step) {
	c.announce(step)
	c.answered = step.Name
	if description := strings.Join(strings.Fields(step.Description), " "); description != "" {
		safetext.Linef(c.Progress, "  %s", report.Cut(description, descriptionWidth))
	}
}

func (c *Console) waitingFor(step string) {
	if c.awaited != step {
		c.awaited = step
		safetext.Linef(c.Progress, "• Step '%s' is in flight in another program; waiting for it.", step)
	}
}

func (c *Console) gate(gate *record.Gate) {
	fmt.Fprintln(c.Progress)
	safetext.Linef(c.Progress, "⏸  Gate: %s | ID: %s", gate.Step, gate.ID)
	message := gate.Message
	if message == "" {
		message = rendering(c.definition.Step(gate.Step), gate.Preview)
	}
	safetext.Block(c.Progress, "   ", message)
	fmt.Fprintln(c.Progress)
	for _, choice := range gate.Choices {
		first, size := utf8.DecodeRuneInString(choice)
		safetext.Linef(c.Progress, "   %c%s: %s", unicode.ToUpper(first), choice[size:],
			c.CodeCommand("run", "respond", c.run().ID, "--gate", gate.ID, "--choice", choice))
	}
}

// ended reports the end of the run, and returns ErrIncomplete unless it completed.
func (c *Console) ended() error {
	run := c.run()
	if run.Phase != record.PhaseCompleted {
		safetext.Linef(c.Problems, "Run ended in phase: %s", run.Phase)
		if run.Abort != nil && run.Abort.Message != "" {
			safetext.Linef(c.Problems, "  Reason: %s", run.Abort.Message)
		}
		return ErrIncomplete
	}
	fmt.Fprintf(c.Progress, "\nRun complete: %s\n", run.ID)
	for _, entry := range slices.Backward(run.Evidence) {
		step := c.definition.Step(entry.Step)
		if step != nil && step.Execution == workflow.Agent && entry.Status == record.StatusSuccess && entry.Kind != record.KindGateResponse {
			fmt.Fprintf(c.Progress, "\nResult (%s):\n", safetext.Line(step.Name))
			safetext.Block(c.Progress, "", rendering(step, entry.Output))
			break
		}
	}
	return nil
}

// rendering shows a step's output as its author asked, or else as is clearest.
func rendering(step *workflow.Step, output jsonv.Value) string {
	if step.Display != "" {
		// A display too large to render falls back to the output itself.
		if text, err := template.Display(step.Display, output); err == nil {
			return text
		}
	}
	headline, message := output.Get("headline").Text(), output.Get("message").Text()
	switch {
	case headline != "" || message != "":
		return strings.TrimSpace(headline + "\n\n" + message)
	case output.Kind() == jsonv.KindObject && len(output.Fields()) == 0:
		return "(no output)"
	}
	return output.Indented()
}
