package schema_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/schema"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func TestRefusalsNameTheKeyword(t *testing.T) {
	for _, c := range []struct {
		source, path string
		strict       bool
	}{
		{`{"properties":{"a":{"format":"email"}}}`, "properties.a.format", true},
		{`{"items":[{},{"minimun":1}]}`, "items.1.minimun", true},
		{`{"if":{}}`, "if", true},
		{`{"$async":true}`, "$async", true},
		{`{"properties":{"a":{"type":["string","text"]}}}`, "properties.a.type.1", false},
		{`{"$defs":{"a":{"minLength":"x"}},"$ref":"#/$defs/a"}`, "$defs.a.minLength", false},
		{`{"not":{"$ref":"https://example.com/s"}}`, "not.$ref", false},
		{`{"$ref":"#"}`, "$ref", false},
		{`{"$ref":"%"}`, "$ref", false},
		{`{"title":"x","$ref":"#/title"}`, "title", false},
		{`{"patternProperties":{"(":false}}`, "patternProperties.(", false},
		{`null`, "", false},
	} {
		_, err := schema.Compile(parse(t, c.source))
		refusal, ok := errors.AsType[*schema.Error](err)
		if !ok || strings.Join(refusal.Path, ".") != c.path || refusal.Strict != c.strict {
			t.Errorf("%s: got %#v, want %s, strict %v", c.source, err, c.path, c.strict)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	nested := func(open, core, end string, n int) string {
		return strings.Repeat(open, n) + core + strings.Repeat(end, n)
	}
	doubling := `{"$ref":"#/$defs/0","$defs":{"60":{"type":"number"}`
	for i := range 60 {
		doubling += fmt.Sprintf(`,"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]}`, i, i+1)
	}
	for _, c := range []struct{ limit, source, value string }{
		{"schema work", doubling + "}}", "1"},
		{"schema work", `{"anyOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}],"type":"array"}`, nested("[", "1", "]", 60)},
		{"schema work", `{"allOf":[true` + strings.Repeat(",true", 300_000) + `]}`, "1"},
		{"schema recursion", `{"not":{"$ref":"#"}}`, "1"},
		{"schema depth", nested(`{"not":`, "{}", "}", 900), "1"},
		{"pattern length", `{"pattern":"` + strings.Repeat("a", 9000) + `"}`, "1"},
		{"pattern backtracking time", `{"not":{"pattern":"^(?=a)(a+)+$"}}`, `"` + strings.Repeat("a", 60) + `!"`},
		{"pattern time", `{"pattern":"(?:[ab]{1,900}){1}c"}`, `"` + strings.Repeat("a", 20<<20) + `"`},
	} {
		s, err := schema.Compile(parse(t, c.source))
		if err == nil {
			_, err = s.Validate(parse(t, c.value))
		}
		if limit, ok := errors.AsType[*policy.LimitError](err); !ok || limit.Limit != c.limit {
			t.Errorf("%.60s: got %v, want the %s limit", c.source, err, c.limit)
		}
	}
}

func TestLargeValuesFit(t *testing.T) {
	s, err := schema.Compile(parse(t, `{"type":"array","uniqueItems":true,"items":{"type":"object","required":["id"],
		"properties":{"id":{"type":"string","pattern":"^(\\w+)+$"}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	rows := make([]jsonv.Value, 20_000)
	for i := range rows {
		rows[i] = jsonv.Object(jsonv.F("id", jsonv.String(fmt.Sprint("row", i))))
	}
	rows[len(rows)-1] = jsonv.Object(jsonv.F("id", jsonv.String(strings.Repeat("a", 60)+"!")))
	problems, err := s.Validate(jsonv.Array(rows...))
	if want := `[/19999/id must match pattern "^(\w+)+$"]`; err != nil || fmt.Sprint(problems) != want {
		t.Errorf("got %v, %v, want %s", problems, err, want)
	}
}

func FuzzValidate(f *testing.F) {
	for _, c := range readCases(f, "ajv.jsonl")[:60] {
		f.Add(c.Get("schema").String(), c.Lookup("values", "0", "value").String())
	}
	f.Add(`{"pattern":"^(?<x>[\\w-]\\u{41})\\k<x>{1,2}(?!\\p{L})"}`, `"a"`)
	f.Fuzz(func(t *testing.T, source, data string) {
		parsed, _ := jsonv.Parse(source)
		value, _ := jsonv.Parse(data)
		s, err := schema.Compile(parsed)
		if err != nil {
			return
		}
		if _, err := s.Validate(value); err != nil && !errors.As(err, new(*policy.LimitError)) {
			t.Errorf("an error that is no limit: %v", err)
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	source := parse(b, `{"type":"object","required":["a"],"properties":{"a":{"type":"string"},"b":{"type":"number","minimum":1}}}`)
	for b.Loop() {
		if _, err := schema.Compile(source); err != nil {
			b.Fatal(err)
		}
	}
}
