package workflow_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const whole = `
x-team: billing
extensions: ./registry.mjs
protocol: { quick_start: Go, rules: [] }
services:
  crm: { adapter: crm, rate_limit: { requests_per_second: 4 } }
mcp_servers: [{ id: git, transport: stdio, command: git-mcp, args: [--port, 80], env: { KEY: "${KEY}" } }]
workflow_context:
  guide: { source: { path: ./guide.md }, description: House rules }
templates:
  review:
    params: { topic: { required: true }, tone: { default: calm } }
    steps:
      read:
        description: "{{topic}}, {{ tone }}, {{ prefix }}, {{ run.params.x }}, {{ extra }}"
        execution: agent
        agent_profile: reviewer
        trust: human_confirmed
steps:
  fetch:
    description: d
    execution: auto
    uses_service: crm
    config: { region: eu }
    retry: { max_attempts: 3 }
    input_map: { id: run.params.id, gone: run.params.gone, to: { via: { $literal: null } } }
  entry: { use_template: review, prefix: tax, params: { topic: 7, extra: dropped } }
  pay: { description: d, execution: auto, handler: pay, depends_on: [tax_read, fetch, fetch], when: fetch.ok, timeout_seconds: 1e30 }
  close: { description: d, execution: finalizer, handler: note, on_outcome: always, prompt: ignored }
`

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func names(steps []*workflow.Step) (out []string) {
	for _, step := range steps {
		out = append(out, step.Name)
	}
	return out
}

func TestDefinition(t *testing.T) {
	def := mustLoad(t, whole)
	fetch, read, pay, last := def.Step("fetch"), def.Step("tax_read"), def.Step("pay"), def.Step("close")
	same(t, "summary", def.Summary(), "w v1 (4 steps)")
	same(t, "steps", names(def.Steps), []string{"fetch", "tax_read", "pay", "close"})
	same(t, "x- keys", def.ExtensionKeys, []string{"x-team"})
	same(t, "protocol", def.Protocol, workflow.Protocol{QuickStart: "Go", Rules: []string{}})
	same(t, "rate limit", fetch.Service.RateLimit, workflow.RateLimit{RequestsPerSecond: 4, Burst: 4})
	same(t, "servers", def.MCPServers, []workflow.MCPServer{{ID: "git", Command: "git-mcp", Args: []string{"--port", "80"}, Env: map[string]string{"KEY": "${KEY}"}}})
	same(t, "context", def.Context, []workflow.ContextEntry{{Name: "guide", Path: "/project/guide.md", Description: "House rules"}})
	same(t, "profile", def.Profiles["reviewer"], workflow.Profile{Content: "abc", Hash: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"})
	same(t, "call", []string{fetch.ServiceMethod, fetch.Operation}, []string{"fetch", "fetch"})
	same(t, "timeouts", []int{fetch.TimeoutSeconds, pay.TimeoutSeconds, last.TimeoutSeconds}, []int{3600, math.MaxInt32, 30})
	same(t, "retry", *fetch.Retry, workflow.Retry{MaxAttempts: 3, Backoff: workflow.Fixed, MaxDelayMS: math.Inf(1)})
	same(t, "description", read.Description, "7, calm, tax, {{ run.params.x }}, {{ extra }}")
	same(t, "gate", *read.Gate, workflow.Gate{Choices: []string{"approve", "reject"}, RejectAborts: true})
	same(t, "threshold", read.Exhaustion.Threshold, 6)
	same(t, "dependencies", names(pay.Dependencies), []string{"tax_read", "fetch"})
	same(t, "dependants", names(fetch.Dependants), []string{"pay"})
	same(t, "ignored prompt", last.Prompt, nil)

	view, _ := jsonv.Parse(`{"run":{"params":{"id":5}}}`)
	params := fetch.InputMap.Build(func(path []string) jsonv.Value { return view.Lookup(path...) })
	same(t, "params", params.String(), `{"id":5,"to":{"via":null}}`)

	stored := def.Stored()
	same(t, "stored extensions", stored.Get("extensions").String(), `["./registry.mjs"]`)
	same(t, "stored place", []string{stored.Get("source_dir").Text(), stored.Get("source_file").Text(), stored.Get("origin").Text()}, []string{"/project", "workflow.yaml", "human"})
	checkRoundTrip(t, def)
}

func checkRoundTrip(t *testing.T, def *workflow.Definition) {
	t.Helper()
	doc, err := jsonv.Parse(def.Stored().String())
	if err != nil {
		t.Fatal(err)
	}
	again, err := workflow.FromStored(doc)
	if err != nil {
		t.Fatal(err)
	}
	for i, step := range again.Steps {
		step.Line = def.Steps[i].Line
	}
	again.Diagnostics, again.Webhook = def.Diagnostics, def.Webhook
	if !equal(reflect.ValueOf(def), reflect.ValueOf(again), map[uintptr]bool{}) {
		t.Errorf("it differs after storing: %s", doc)
	}
}

// equal compares exported fields, and JSON values by their text.
func equal(a, b reflect.Value, seen map[uintptr]bool) bool {
	if v, ok := a.Interface().(jsonv.Value); ok {
		return v.String() == b.Interface().(jsonv.Value).String()
	}
	switch a.Kind() {
	case reflect.Pointer:
		if a.IsNil() || b.IsNil() || seen[a.Pointer()] {
			return a.IsNil() == b.IsNil()
		}
		seen[a.Pointer()] = true
		return equal(a.Elem(), b.Elem(), seen)
	case reflect.Struct:
		for i := range a.NumField() {
			if a.Type().Field(i).IsExported() && !equal(a.Field(i), b.Field(i), seen) {
				return false
			}
		}
		return true
	case reflect.Slice:
		for i := range min(a.Len(), b.Len()) {
			if !equal(a.Index(i), b.Index(i), seen) {
				return false
			}
		}
		return a.Len() == b.Len()
	default:
		return reflect.DeepEqual(a.Interface(), b.Interface())
	}
}

func TestFromStored(t *testing.T) {
	stored := mustLoad(t, whole).Stored()
	lax, _ := jsonv.Parse(`{"a":{"description":"d","execution":"auto","later_field":1,"when":"gone.x","input_map":{"k":"nowhere"}}}`)
	if _, err := workflow.FromStored(stored.With(jsonv.F("steps", lax))); err != nil {
		t.Errorf("an author's check refused a stored workflow: %v", err)
	}
	for want, doc := range map[string]jsonv.Value{
		"must be a non-null object":        jsonv.Null(),
		"schema_version 2":                 stored.With(jsonv.F("schema_version", jsonv.Int(2))),
		"carries no source_dir/trust_root": stored.Without("trust_root"),
		"was created by an agent":          stored.With(jsonv.F("origin", jsonv.String("agent"))),
	} {
		if _, err := workflow.FromStored(doc); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSchemaFileBecomesContext(t *testing.T) {
	def, err := loadFiles(map[string]string{"workflow.yaml": "steps: {}" + header, "schema.json": "{}"})
	if err != nil {
		t.Fatal(err)
	}
	same(t, "context", def.Context, []workflow.ContextEntry{{Name: "schema", Path: "/project/schema.json"}})
	checkRoundTrip(t, def)
}

func TestRejectAborts(t *testing.T) {
	for _, c := range []struct {
		gate, next string
		want       bool
	}{
		{"{}", "depends_on: [ask]", true},
		{"{}", "depends_on: [ask], when: ask.amount > 1", true},
		{"{}", "depends_on: [ask], input_map: { all: context.resources.ask }", true},
		{"{ message: '{{ context.resources.ask.choice }}' }", "depends_on: [ask]", true},
		{"{}", "depends_on: []", false},
		{"{ choices: [left, right] }", "depends_on: [ask]", false},
		{"{}", "depends_on: [ask], when: ask.choice", false},
		{"{}", `depends_on: [ask], when: "ask.amount < 5 || ask.choice == 'approve'"`, false},
		{"{}", "depends_on: [ask], preconditions: [ask.choice == approve]", false},
		{"{}", "depends_on: [ask], input_map: { c: context.resources.ask.choice }", false},
		{"{}", "depends_on: [ask], prompt: '{{ context.resources.ask.choice }}'", false},
	} {
		def := mustLoad(t, "steps:\n  ask: { description: d, execution: auto, trust: human_confirmed, gate: "+c.gate+
			" }\n  next: { description: d, execution: auto, "+c.next+" }")
		same(t, c.gate+" "+c.next, def.Step("ask").Gate.RejectAborts, c.want)
	}
}

// catalog maps an adapter to its config_schema, and a handler to its uses_resources.
type catalog map[string]string

func (c catalog) ConfigSchema(adapter string) (jsonv.Value, bool) {
	text, provided := c[adapter]
	schema, _ := jsonv.Parse(text)
	return schema, provided
}

func (c catalog) UsesResources(handler string) []string { return strings.Fields(c[handler]) }

func TestCheck(t *testing.T) {
	def := mustLoad(t, whole)
	for _, c := range []struct {
		catalog catalog
		want    string
	}{
		{catalog{}, ""},
		{catalog{"crm": `{"type":"object"}`, "pay": "fetch"}, ""},
		{catalog{"crm": ""}, "Invalid workflow: Step 'fetch': 'config' declared but adapter 'crm' does not declare 'config_schema' (step at line 20)"},
		{catalog{"crm": `{"properties":{"region":{"enum":["us"]}}}`},
			"Invalid workflow: Step 'fetch': config validation failed against adapter config_schema: must be equal to one of the allowed values (step at line 20)"},
		{catalog{"crm": `{"type":"banana"}`}, "Invalid workflow: Step 'fetch': the 'config_schema' of adapter 'crm' cannot be used: "},
		{catalog{"pay": "gone"}, "Invalid workflow: Step 'pay': handler 'pay' declares uses_resources 'gone' but no step with that ID exists in this workflow (step at line 28)"},
	} {
		if err := def.Check(c.catalog); (err == nil) != (c.want == "") || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%v: got %v, want %q", c.catalog, err, c.want)
		}
	}
}

func TestOutcomes(t *testing.T) {
	for text, want := range map[string]string{
		"steps:\n  a: { execution: auto }": "Invalid workflow: Step 'a': missing required field 'description' (step at line 2)",
		"steps:\n  a: {}": "Invalid workflow — 2 errors:\n  Step 'a': missing required field 'description' (step at line 2)\n" +
			"  Step 'a': missing required field 'execution' (step at line 2)",
		"steps: {}\ncolour: red": "Invalid: 1 warning, 1 escalated to an error by policy: UNKNOWN_WORKFLOW_KEY 'colour'",
		"steps: {}\nsteps: {}":   "Invalid: YAML parse error: duplicated mapping key 'steps' (2:1)",
	} {
		if _, err := load(text); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	_, err := loadFiles(nil)
	same(t, "absent file", err.Error(), "Invalid: Failed to read workflow file: ENOENT: no such file or directory, open '/project/workflow.yaml'")

	found := findings(load("steps:\n  a:\n    description: d\n    execution: auto\n    depend_on: []"))
	same(t, "JSON", found[0].JSON().String(), `{"code":"UNKNOWN_STEP_KEY","severity":"error",`+
		`"message":"step 'a': unknown key 'depend_on' (line 5) — ignored (did you mean 'depends_on'?)","scope":"step",`+
		`"key":"depend_on","step":"a","did_you_mean":"depends_on","line":5,"column":5,"endLine":5,"endColumn":14}`)
	if !slices.Equal(found.Warnings(), found) {
		t.Error("an escalated warning is not among the warnings")
	}
}
