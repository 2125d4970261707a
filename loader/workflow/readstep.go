package workflow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/loader/condition"
	"github.com/palisade-dev/palisade/loader/template"
)

// stepReader fills in one Step.
type stepReader struct {
	scope
	step *Step
	// written is the whole step, and used only the fields that its kind uses.
	written, used node
	dependsOn     map[string]bool
}

// readSteps reports whether it got to the end.
func (r *reader) readSteps(root node, steps []node) bool {
	def := r.def
	def.byName = make(map[string]*Step, len(steps))
	hasFinalizer := false
	for i, n := range steps {
		step := &Step{Name: n.Key, Index: i, Line: n.Position.Line}
		if kind := Execution(n.Value.Get("execution").Text()); slices.Contains(executions, kind) {
			step.Execution = kind
		}
		hasFinalizer = hasFinalizer || step.Execution == Finalizer
		def.Steps, def.byName[n.Key], r.stepNames = append(def.Steps, step), step, append(r.stepNames, n.Key)
	}
	r.stepNodes = steps
	for i, n := range steps {
		s := stepReader{scope: r.inStep(n.Key), step: def.Steps[i], written: n}
		s.read(root)
		if r.outOfTime() {
			return false
		}
		if s.step.Idempotent && hasFinalizer {
			s.warn("IDEMPOTENT_INERT_IN_FINALIZER", n.Get("idempotent"),
				"'idempotent: true' cannot enable auto-reclaim in a workflow that has a finalizer")
		}
	}
	return true
}

func (s *stepReader) read(root node) {
	switch name := s.step.Name; {
	case name == "run" || name == "context" || name == settlementRoot:
		s.top().fail(s.written, "Step name '%s' is reserved and cannot be used as a step identifier", name)
	case name == "":
		s.top().fail(s.written, "Step name '' is invalid: it must not be empty")
	case isDigits(name):
		s.top().fail(s.written, "Step name '%s' is invalid: a name of digits only would not keep its place in the file; add a letter", name)
	}
	if !isMap(s.written) {
		s.failStep(s.written.Position, "must be an object")
		return
	}
	s.used = s.usedFields(s.written, s.step.Execution)
	s.require("description", "missing required field 'description'")
	s.require("execution", "missing required field 'execution'")
	if kind := s.written.Value.Get("execution"); !kind.IsZero() && s.step.Execution == "" {
		s.failStep(s.written.Position, "invalid execution value '%s'; must be %s", show(kind), alternatives(executions))
	}
	s.step.Description = s.text(s.used.Get("description"))
	s.readOrder()
	s.readWork(root.Get("services"))
	s.citingStep().readRetry()
	s.readTexts()
	s.step.InputSchema = s.schema(s.used.Get("input_schema"))
	s.readGate()
	switch s.step.Execution {
	case Agent:
		s.readAgent(root.Get("mcp_servers"))
	case Guard:
		s.require("abort_unless", "execution: guard requires 'abort_unless'")
		s.step.AbortUnless = s.citingStep().conditions(condition.AbortUnless)
		s.step.AbortMessage = s.text(s.used.Get("abort_message"))
	case Finalizer:
		s.readFinalizer()
	case Auto:
	}
}

// citingStep returns a reader whose refusals end in "(step at line N)".
func (s *stepReader) citingStep() *stepReader {
	citing := *s
	citing.stepLine = s.step.Line
	return &citing
}

func (s *stepReader) require(key, message string) {
	if s.written.Value.Get(key).IsZero() {
		s.failStep(s.written.Position, "%s", message)
	}
}

func (s *stepReader) readOrder() {
	s.readDependencies()
	s.step.TriggerRule = word(s.scope, "trigger_rule", s.used.Get("trigger_rule"), AllSuccess, AllFailed, AllDone, OneFailed, OneSuccess, NoneFailed)
	s.step.When = s.citingStep().conditions(condition.When)
	s.step.Preconditions = s.citingStep().conditions(condition.Preconditions)
}

func (s *stepReader) readDependencies() {
	n, step := s.used.Get("depends_on"), s.step
	if n.Present() && !isList(n) {
		s.fail(n, "'depends_on' must be an array")
	}
	s.dependsOn = map[string]bool{}
	for _, item := range n.Items() {
		name, isText := item.Value.AsString()
		switch dependency := s.def.byName[name]; {
		case !isText:
			s.fail(item, "depends_on entries must be strings")
		case dependency == step:
			s.fail(item, "a step cannot depend on itself")
		case dependency == nil && s.incomplete: // it may be one of the missing steps
		case dependency == nil:
			s.failWith(s.suggest(name, s.stepNames), item, "depends_on references unknown step '%s'", name)
		case dependency.Execution == Finalizer:
			s.fail(item, "depends_on references finalizer step '%s' — finalizers run after the run has ended", name)
		case !s.dependsOn[name]:
			step.Dependencies = append(step.Dependencies, dependency)
			dependency.Dependants = append(dependency.Dependants, step)
		}
		s.dependsOn[name] = true
		step.DependsOn = append(step.DependsOn, name)
	}
}

// readWork reads which code the step calls, and with what.
func (s *stepReader) readWork(services node) {
	step := s.step
	step.Handler = s.text(s.used.Get("handler"))
	if n := s.used.Get("uses_service"); n.Present() {
		name := show(n.Value)
		if step.Service = s.def.Services[name]; step.Service == nil {
			s.citingStep().failWith(s.suggestKey(name, services), n, "uses_service '%s' is not defined in 'services'", name)
		}
	}
	if config := s.used.Get("config"); s.optionalBlock(config) {
		step.Config = config.Value
	}
	if n := s.used.Get("input_map"); s.block(n) {
		step.InputMap = s.citingStep().inputMap(n, nil)
	}
	step.Idempotent = s.flag(s.used.Get("idempotent"))
	switch timeout := s.used.Get("timeout_seconds"); step.Execution {
	case Auto:
		step.ServiceMethod = word(s.scope, "service_method", s.used.Get("service_method"), "fetch", "create", "update", "delete")
		step.Operation = cmp.Or(s.text(s.used.Get("operation")), step.Name)
		step.TimeoutSeconds = s.count(timeout, 3600)
	case Finalizer:
		step.TimeoutSeconds = s.count(timeout, 30)
	case Agent, Guard:
	}
}

func (s *stepReader) readTexts() {
	s.step.Prompt = s.template(s.scope, s.used.Get("prompt"))
	s.step.Display = s.text(s.used.Get("display"))
	instructions := s.used.Get("instructions")
	s.step.Instructions = s.text(instructions)
	s.recordExpressions(instructions.Key, instructions, template.Parse(s.step.Instructions))
}

func (s *stepReader) template(in scope, n node) *template.Template {
	if n.Value.IsNullish() {
		return nil
	}
	t := template.Parse(in.text(n))
	s.recordExpressions(in.keyOf(n), n, t)
	return t
}

func (s *stepReader) readFinalizer() {
	s.require("on_outcome", "execution: finalizer requires 'on_outcome'")
	if !s.used.Value.Get("handler").Truthy() {
		s.failStep(s.written.Position, "execution: finalizer requires 'handler' (handler-only in v1)")
	}
	n := s.used.Get("on_outcome")
	if isList(n) && len(n.Value.Items()) == 0 {
		s.fail(n, "'on_outcome' must not be empty")
	}
	for _, item := range oneOrMany(n) {
		s.step.OnOutcome = append(s.step.OnOutcome,
			word(s.scope, "on_outcome value", item, OnComplete, OnFail, OnAbort, OnAlways, OnCompletedWithFailedSteps))
	}
}

func (s *stepReader) conditions(field condition.Field) []*condition.Condition {
	n := s.used.Get(string(field))
	entries := oneOrMany(n)
	switch {
	case field == condition.Preconditions && n.Present() && !isList(n):
		s.fail(n, "'preconditions' must be an array of strings")
		return nil
	case field != condition.Preconditions && n.Present() && len(entries) == 0:
		s.fail(n, "'%s' array must not be empty", field)
	}
	var parsed []*condition.Condition
	for _, entry := range entries {
		if s.late() {
			break
		}
		if strings.TrimSpace(entry.Value.Text()) == "" {
			s.fail(entry, "'%s' entries must be non-empty strings", field)
			continue
		}
		c, err := condition.Parse(field, entry.Value.Text(), func(name string) bool { return s.def.byName[name] != nil })
		if err != nil {
			s.fail(entry, "%s", err.Error())
			continue
		}
		s.recordCondition(field, entry, c)
		parsed = append(parsed, c)
	}
	return parsed
}
