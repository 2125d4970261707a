package model

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

func TestExtract(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1} or {"a":2}`:                      `{"a":2}`,
		`{"a":1}, unlike {"b":2}`:                 `{"a":1}`,
		"```json\n{\"a\":1}\n```\nNot {\"a\":2}.": `{"a":1}`,
		`A { here, then {"a":"}"}`:                `{"a":"}"}`,
		`<think>{"a":1}</think>{"b":2}`:           `{"b":2}`,
		`<think>{"a":1}`:                          "null",
		`{"outer":{"a":1},"cut`:                   "null",
		`{outer: {"a":1}}`:                        "null",
		`[{"a":1},{"a":2}]`:                       "null",
		strings.Repeat("{", 1<<20):                "null",
	} {
		if got := extract(text, needsA).String(); got != want {
			t.Errorf("%.60s: got %s, want %s", text, got, want)
		}
	}
}

func TestExtractFindsAnyObjectInProse(t *testing.T) {
	prose := rapid.StringMatching("[a-z \"\n`}]*")
	rapid.Check(t, func(t *rapid.T) {
		want := jsonv.Object(jsonv.F("a", jsonv.String(rapid.StringMatching("[a{}\"\\\\`\n]*").Draw(t, "value"))))
		if got := extract(prose.Draw(t, "before")+want.Indented()+prose.Draw(t, "after"), needsA); got.String() != want.String() {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
