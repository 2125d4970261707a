package manifest

import (
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/testnode"
)

// A refusal names the file. In a manifest that passes, each reference is filled exactly once.
func FuzzParse(f *testing.F) {
	f.Add("version: 1\nsecrets: {sources: [env, dotenv], dotenv: a.env}\nhandlers:\n  h:\n    use: lib/h.ts#make\n    config: {'${secret:K}': ['${secret:B}-${secret:A}', 7], price: '$$5 $${secret:A} $'}\n")
	f.Add("version: 1\nadapters: {a: {use: http, config: {k: '${secret:OPEN'}}}\nprocessors:\nnotifiers: {slack_gate: {type: slack, config: {events_port: 80}}}")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Parse("/p/realm.yaml", []byte(text))
		if err != nil {
			if !strings.Contains(err.Error(), "realm.yaml") {
				t.Fatalf("the file is not named: %v", err)
			}
			return
		}
		const mark = "☃filled☃"
		texts := map[string]string{}
		for _, name := range m.SecretNames() {
			texts[name] = mark + "${secret:" + name + "}"
		}
		for _, entry := range m.Entries {
			filled := strings.Count(entry.Fill(texts).String(), mark) - strings.Count(entry.Config.String(), mark)
			if filled != len(entry.References) || entry.Line < 1 {
				t.Fatalf("%d places were filled in %+v", filled, entry)
			}
		}
	})
}

func FuzzDotenvAgreesWithNpm(f *testing.F) {
	const folder = "../../testdata/packages"
	testnode.RequireInstalled(f, folder+"/node_modules/dotenv")
	node := testnode.NewReference(f, folder, `(text) => require("dotenv").parse(text)`)
	for text := range dotenvCases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// For npm's dotenv the two separators end a comment, so that an assignment could hide in one.
		if !utf8.ValidString(text) || strings.Contains(text, "__proto__") || strings.ContainsAny(text, "\u2028\u2029") {
			return
		}
		var want map[string]string
		node.Call(t, &want, text)
		if got := ParseDotenv(text); !maps.Equal(got, want) {
			t.Fatalf("got %q, and Node %q", got, want)
		}
	})
}
