package schema_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/schema"
)

func parse(t testing.TB, text string) jsonv.Value {
	t.Helper()
	value, err := jsonv.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func readCases(t testing.TB, name string) (cases []jsonv.Value) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		cases = append(cases, parse(t, line))
	}
	return cases
}

// ajv.jsonl holds what Ajv 8.21.0 said of chosen and of random schemas and values.
func TestAgreesWithAjv(t *testing.T) {
	for _, c := range readCases(t, "ajv.jsonl") {
		source, refusal := c.Get("schema"), c.Get("error").Text()
		s, err := schema.Compile(source)
		if err != nil || refusal != "" {
			if err == nil || err.Error() != refusal {
				t.Errorf("%s\nerror %v\nwant  %s", source, err, refusal)
			}
			continue
		}
		var advisories []string
		for _, a := range s.Advisories() {
			if !slices.Contains(advisories, a.Message) {
				advisories = append(advisories, a.Message)
			}
		}
		if got, want := jsonv.Strings(advisories), c.Get("advisories").Or(jsonv.Array()); got.String() != want.String() {
			t.Errorf("%s\nadvisories %s\nwant       %s", source, got, want)
		}
		for _, v := range c.Get("values").Items() {
			problems, err := s.Validate(v.Get("value"))
			var rows []jsonv.Value
			for _, p := range problems {
				texts := jsonv.Strings([]string{p.InstancePath, p.SchemaPath, p.Keyword, p.Message})
				rows = append(rows, jsonv.Array(append(texts.Items(), p.Params)...))
			}
			if got, want := jsonv.Array(rows...), v.Get("first").Or(jsonv.Array()); err != nil || got.String() != want.String() {
				t.Errorf("%s on %s\ngot  %s %v\nwant %s", source, v.Get("value"), got, err, want)
			}
		}
	}
}

// patterns.jsonl holds, for each pattern, which of the texts Node 24 matched.
func TestPatternsAgreeWithNode(t *testing.T) {
	cases := readCases(t, "patterns.jsonl")
	for _, c := range cases[1:] {
		s, err := schema.Compile(jsonv.Object(jsonv.F("pattern", c.Get("pattern"))))
		if refused := c.Get("refused").Truthy(); refused || err != nil {
			if refused != (err != nil) {
				t.Errorf("%s: error %v", c, err)
			}
			continue
		}
		for i, text := range cases[0].Get("texts").Items() {
			problems, err := s.Validate(text)
			if want := c.Get("matches").Text()[i] == '1'; err != nil || want != (len(problems) == 0) {
				t.Errorf("%s on %s: %v %v, want a match: %v", c.Get("pattern"), text, problems, err, want)
			}
		}
	}
}
