package agent

import (
	"maps"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// MissingCode warns, before anything runs, of steps that will be blocked.
func (c *Console) MissingCode(run *record.Run, obstacles []engine.Obstacle) {
	for _, o := range obstacles {
		if run.State(o.Step).Settled() {
			continue
		}
		safetext.Linef(c.Problems, "⚠ Step '%s' needs %s '%s', which is not registered in this runner. The run will stay open when it gets there.",
			o.Step, o.Requirement.Kind, o.Requirement.Name)
	}
}

func (c *Console) unanswered(step *workflow.Step) {
	safetext.Linef(c.Problems, "✗ Step '%s' is an agent step, and no --answer was given for it.", step.Name)
	safetext.Linef(c.Problems, "  Give one, or have a model answer with --model.")
	c.staysOpen(step.Name)
}

func (c *Console) refused(step *workflow.Step, err *engine.Error, toAnswer string) {
	safetext.Linef(c.Problems, "✗ Step '%s' failed: %s", step.Name, err.Message)
	for _, problem := range problems(err) {
		safetext.Linef(c.Problems, "  %s", problem)
	}
	c.staysOpen(toAnswer)
}

func (c *Console) failed(step *workflow.Step, how string, err error) {
	safetext.Hanging(c.Problems, "✗ Step '"+safetext.Line(step.Name)+"' "+how+": ", "  ", err.Error())
	c.staysOpen("")
}

func (c *Console) notice(text string) { safetext.Linef(c.Problems, "  ⚠ %s", text) }

func (c *Console) downgraded(strict *record.StructuredOutput) {
	why := strings.Join(append([]string{strict.DowngradeReason}, strict.Caveats...), ", ")
	c.notice("strict output was not used (" + why + "); the answer is still checked against the schema")
}

func (c *Console) obstructed(obstacles []engine.Obstacle) {
	for _, o := range obstacles {
		if o.Check == engine.CheckCapability {
			safetext.Linef(c.Problems, "⚠ Step '%s' is blocked: %s '%s' is not registered in this runner. Add it to the workflow's extensions, or load it with --extensions-module.",
				o.Step, o.Requirement.Kind, o.Requirement.Name)
			continue
		}
		if o.Check == engine.CheckPolicy {
			safetext.Linef(c.Problems, "⚠ %s Run them with this command, adding any grants that they need:", o.Why)
			safetext.Linef(c.Problems, "  %s", c.CodeCommand("run", "drain", c.run().ID, "--force"))
			return
		}
		safetext.Linef(c.Problems, "✗ The drive stops: nothing else can run, and '%s' cannot run (%s). %s", o.Step, o.Check, o.Why)
		if o.Check == engine.CheckInterrupted {
			safetext.Linef(c.Problems, "  If it is safe to run it again: %s", c.Command("run", "reclaim", c.run().ID, "--step", o.Step, "--force"))
		}
	}
	c.staysOpen("")
}

func (c *Console) interrupted(cause error) {
	safetext.Linef(c.Problems, "Stopped: %s.", cause)
	c.staysOpen("")
}

// staysOpen gives the command that continues the run, with a place for an answer
// to the step named, if one is.
func (c *Console) staysOpen(toAnswer string) {
	run := c.run()
	words := []string{c.Command("agent", "--run-id", run.ID)}
	words = slices.Concat(words, c.ModelFlags, c.CodeFlags)
	for _, step := range slices.Sorted(maps.Keys(c.Answers)) {
		if step != toAnswer && run.State(step) == record.NotStarted {
			words = append(words, "--answer", safetext.ShellWord(step+"="+c.Answers[step].String()))
		}
	}
	if toAnswer != "" {
		words = append(words, "--answer", safetext.ShellWord(toAnswer+"={…}"))
	}
	if run.Terminal {
		safetext.Linef(c.Problems, "Run %s has ended (phase '%s'), and may still owe finalizers. Run them with:", run.ID, run.Phase)
	} else {
		safetext.Linef(c.Problems, "Run %s stays open (phase '%s'). Continue it with:", run.ID, run.Phase)
	}
	safetext.Linef(c.Problems, "  %s", strings.Join(words, " "))
}
