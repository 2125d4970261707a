package workflow

import (
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/english"
	"github.com/palisade-dev/palisade/loader/diag"
)

const codeStrictEligible = "STRUCTURED_OUTPUT_ELIGIBLE"

// Notes returns the load's notes. To explain, it gives a note for each agent step
// that does not ask for strict output, in place of their count.
func (d *Definition) Notes(explain bool) diag.List {
	notes := d.Diagnostics.Of(diag.Note)
	if !explain {
		return notes
	}
	r := newReader(d, false)
	r.found = slices.DeleteFunc(notes, func(note diag.Diagnostic) bool { return note.Code == codeStrictEligible })
	for _, step := range d.Steps {
		if step.Execution != Agent || step.StrictOutput || len(step.Tools) > 0 {
			continue
		}
		s, written := r.inStep(step.Name), d.stored.Lookup("steps", step.Name)
		verdict := assessStrict(written.Get("output_schema").Or(written.Get("input_schema")))
		if verdict.refusals != nil {
			s.note(codeStrictEligible, "not eligible for structured_output: strict — %s", listOf(verdict.refusals, "; "))
			continue
		}
		s.note(codeStrictEligible, "eligible for structured_output: strict — add 'structured_output: strict' to opt in.")
		for _, text := range verdict.caveats {
			s.noteCaveat(text)
		}
	}
	return r.found
}

func (s scope) noteCaveat(text string) {
	s.note("STRUCTURED_OUTPUT_CAVEAT", "structured_output caveat — %s", text)
}

func (r *reader) addNotes() {
	for _, step := range r.def.Steps {
		if step.Gate != nil && step.Gate.RejectAborts {
			r.inStep(step.Name).note("GATE_REJECT_ABORTS", "'reject' aborts the run, because steps depend on this gate and nothing reads its choice. "+
				"To run a step on any answer, give it 'when: %s.choice'.", step.Name)
		}
	}
	r.noteWideContext()
	if n := len(r.strictCandidates); n > 0 {
		r.top().note(codeStrictEligible, "%s ready for structured_output: strict: %s (REALM_NO_NUDGE=1 to silence).",
			english.Count(n, "step"), listOf(r.strictCandidates, ", "))
	}
}

// noteWideContext remarks on a context entry that most agent prompts repeat.
func (r *reader) noteWideContext() {
	prompts, lastUser, users := 0, map[string]*Step{}, map[string]int{}
	for _, step := range r.def.Steps {
		if step.Execution != Agent || step.Prompt == nil {
			continue
		}
		prompts++
		for _, e := range step.Prompt.Expressions() {
			name, isContext := strings.CutPrefix(strings.Join(e.Path, "."), "workflow.context.")
			if name = strings.TrimSuffix(name, ".raw"); isContext && lastUser[name] != step {
				lastUser[name] = step
				users[name]++
			}
		}
	}
	for _, entry := range r.def.Context {
		if n := users[entry.Name]; n > 1 && n*2 > prompts {
			r.top().note("CONTEXT_WIDELY_USED", "workflow.context.%s is referenced in %d of %d agent step prompts; its text is sent with each.", entry.Name, n, prompts)
		}
	}
}
