package engine_test

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/palisade-dev/palisade/engine/record"
)

// modelStep is a step, with all that its code and its people will do.
type modelStep struct {
	name, execution, rule string
	deps                  []string
	action                string // succeed, fail or abort; a guard fails by being undecidable
	when                  string // "true", "false", or a dependency that must have completed
	gate                  string // none, or approve, reject, settle_default or abort; the last two on expiry
	outcomes              []string
	idempotent            bool
	stumbles, attempts    int // retryable errors before the action, and max_attempts
}

func (s *modelStep) yaml() string {
	fields := []string{"execution: " + s.execution}
	add := func(format string, args ...any) { fields = append(fields, fmt.Sprintf(format, args...)) }
	switch s.execution {
	case "finalizer":
		return fmt.Sprintf("%s: {execution: finalizer, handler: act, on_outcome: [%s]}", s.name, strings.Join(s.outcomes, ", "))
	case "guard":
		add("abort_unless: run.params.%s", map[string]string{"succeed": "yes == true", "abort": "yes == false", "fail": "absent == true"}[s.action])
	case "auto":
		if add("handler: act, idempotent: %t", s.idempotent); s.attempts > 1 {
			add("retry: {max_attempts: %d, backoff: fixed, base_delay_ms: 1}", s.attempts)
		}
		fallthrough
	default:
		add("trigger_rule: %s", s.rule)
	}
	if add("depends_on: [%s]", strings.Join(s.deps, ", ")); slices.Contains(s.deps, s.when) {
		add("when: %s.ok == true", s.when)
	} else {
		add("when: run.params.yes == %s", s.when)
	}
	switch s.gate {
	case "approve", "reject":
		add("trust: human_confirmed")
	case "abort":
		add("trust: human_confirmed, gate: {timeout_seconds: 1, on_expiry: abort}")
	case "settle_default":
		add("trust: human_confirmed, gate: {timeout_seconds: 1, on_expiry: settle_default, default_choice: approve}")
	}
	return fmt.Sprintf("%s: {%s}", s.name, strings.Join(fields, ", "))
}

// drawSteps gives a graph. If calm, no step in it ends the run early, so its outcome is the same in any order.
func drawSteps(t *rapid.T, calm bool) []*modelStep {
	pick := func(label, usual, upsets string) string {
		if !calm {
			usual += " " + upsets
		}
		return rapid.SampledFrom(strings.Fields(usual)).Draw(t, label)
	}
	var steps []*modelStep
	for i := range rapid.IntRange(1, 14).Draw(t, "steps") {
		s := &modelStep{name: fmt.Sprint("s", i), rule: "all_success", action: "succeed", attempts: 1}
		whens := "true true true true false"
		if i > 0 {
			for _, dep := range rapid.SliceOfNDistinct(rapid.IntRange(0, i-1), 0, min(i, 3), rapid.ID).Draw(t, "deps") {
				if s.deps = append(s.deps, steps[dep].name); steps[dep].execution != "guard" {
					whens += " " + steps[dep].name
				}
			}
		}
		s.when, s.execution = pick("when", whens, ""), pick("execution", "auto auto auto guard agent", "")
		if s.execution == "guard" {
			s.action = pick("action", "succeed succeed", "fail abort")
		} else {
			s.rule = pick("rule", "all_success all_done none_failed one_failed one_success all_failed", "")
			s.gate = pick("gate", "none none approve none settle_default none", "reject abort")
		}
		if s.execution == "auto" {
			s.action, s.idempotent = pick("action", "succeed fail succeed succeed", "abort"), rapid.Bool().Draw(t, "idempotent")
			s.stumbles, s.attempts = max(0, rapid.IntRange(-4, 3).Draw(t, "stumbles")), rapid.IntRange(1, 3).Draw(t, "attempts")
		}
		steps = append(steps, s)
	}
	outcome := rapid.SampledFrom([]string{"always", "fail", "complete", "abort", "completed_with_failed_steps"})
	for i := range rapid.IntRange(0, 3).Draw(t, "finalizers") {
		steps = append(steps, &modelStep{
			name: fmt.Sprint("f", i), execution: "finalizer", action: pick("action", "succeed fail", ""), attempts: 1,
			outcomes: rapid.SliceOfNDistinct(outcome, 1, 2, rapid.ID).Draw(t, "outcomes"),
		})
	}
	return rapid.Permutation(steps).Draw(t, "file order")
}

// model schedules as docs/runs.md says, in the plainest way: by scanning every step, again and again.
type model struct {
	steps  []*modelStep
	run    record.Run
	mended string // a step whose code works since the run was resumed
}

func (m *model) step(name string) *modelStep {
	return m.steps[slices.IndexFunc(m.steps, func(s *modelStep) bool { return s.name == name })]
}

func (m *model) open(s *modelStep) bool {
	return !slices.Contains(slices.Concat(m.run.Completed, m.run.Failed, m.run.Skipped), s.name)
}

// judge says whether a step is due, and whether it never will be.
func (m *model) judge(s *modelStep) (due, hopeless bool) {
	if !m.open(s) || s.execution == "finalizer" {
		return false, false
	}
	count := func(list []string) int {
		return len(slices.DeleteFunc(slices.Clone(s.deps), func(dep string) bool { return !slices.Contains(list, dep) }))
	}
	all, good, bad, skipped := len(s.deps), count(m.run.Completed), count(m.run.Failed), count(m.run.Skipped)
	pending := all - good - bad - skipped
	rule := func(good, bad int) bool {
		return all == 0 || map[string]bool{
			"all_success": good == all, "all_failed": bad == all, "all_done": true,
			"none_failed": bad == 0, "one_failed": bad > 0, "one_success": good > 0,
		}[s.rule]
	}
	when := s.when == "true" || slices.Contains(m.run.Completed, s.when)
	return pending == 0 && rule(good, bad) && when, pending == 0 && !when || !rule(good+pending, bad) && !rule(good, bad+pending)
}

// next returns the first step of those kinds that is due, or nil.
func (m *model) next(executions ...string) *modelStep {
	for _, execution := range executions {
		for _, s := range m.steps {
			if due, _ := m.judge(s); due && s.execution == execution {
				return s
			}
		}
	}
	return nil
}

// fate returns how a step settles once it runs, and the phase in which that ends the run at once, if any.
func (m *model) fate(s *modelStep) (record.State, record.Phase) {
	works := s.name == m.mended && s.execution == "auto"
	switch {
	case s.action == "fail" && s.execution == "guard":
		return record.Failed, record.PhaseFailed
	case !works && (s.action == "fail" || s.stumbles >= s.attempts):
		return record.Failed, ""
	case !works && s.action == "abort", s.gate == "abort":
		return record.Skipped, record.PhaseAborted
	case s.gate == "reject" && slices.ContainsFunc(m.steps, func(other *modelStep) bool { return slices.Contains(other.deps, s.name) }):
		return record.Completed, record.PhaseAborted
	}
	return record.Completed, ""
}

func (m *model) settle(name string, state record.State) {
	list := map[record.State]*[]string{record.Completed: &m.run.Completed, record.Failed: &m.run.Failed, record.Skipped: &m.run.Skipped}[state]
	*list = append(*list, name)
}

func (m *model) reset(name string) {
	same := func(other string) bool { return other == name }
	m.run.Failed, m.run.Skipped = slices.DeleteFunc(m.run.Failed, same), slices.DeleteFunc(m.run.Skipped, same)
}

func (m *model) skip() {
	for changed := true; changed; {
		changed = false
		for _, s := range m.steps {
			if _, hopeless := m.judge(s); hopeless {
				m.run.Skipped, changed = append(m.run.Skipped, s.name), true
			}
		}
	}
}

// verdict is the phase of a run whose steps have all settled.
func (m *model) verdict() record.Phase {
	for _, failed := range m.run.Failed {
		handles := func(s *modelStep) bool {
			return slices.Contains(s.deps, failed) && slices.Contains(m.run.Completed, s.name)
		}
		if m.step(failed).execution != "finalizer" && !slices.ContainsFunc(m.steps, handles) {
			return record.PhaseFailed
		}
	}
	return record.PhaseCompleted
}

// finalizers lists those that the run's end calls for, in order.
func (m *model) finalizers() (owed []*modelStep) {
	named := []string{map[record.Phase]string{record.PhaseCompleted: "complete", record.PhaseFailed: "fail", record.PhaseAborted: "abort"}[m.run.Phase]}
	if m.run.Phase == record.PhaseCompleted && len(m.run.Failed) > 0 {
		named = append(named, "completed_with_failed_steps")
	}
	for _, group := range [][]string{named, {"always"}} {
		for _, s := range m.steps {
			if m.open(s) && !slices.Contains(owed, s) && slices.ContainsFunc(s.outcomes, func(o string) bool { return slices.Contains(group, o) }) {
				owed = append(owed, s)
			}
		}
	}
	return owed
}

// play takes the run to its end.
func (m *model) play() {
	if m.next("guard", "auto", "agent") == nil {
		m.skip()
	}
	for m.run.Phase = ""; m.run.Phase == ""; m.skip() {
		if s := m.next("guard", "auto", "agent"); s == nil {
			m.run.Phase = m.verdict()
		} else {
			var state record.State
			state, m.run.Phase = m.fate(s)
			m.settle(s.name, state)
		}
	}
	for _, s := range m.finalizers() {
		state, _ := m.fate(s)
		m.settle(s.name, state)
	}
}

func (m *model) resume(from string) {
	m.mended, m.run.Skipped = from, nil
	m.reset(from)
	m.skip()
}
