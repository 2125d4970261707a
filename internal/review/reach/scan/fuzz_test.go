package scan

import (
	"strings"
	"testing"
)

// The analysis does not fail, places what it finds inside the file, and sees a use that comes before any source.
func FuzzAnalyse(f *testing.F) {
	for _, seed := range []string{
		"import fs, * as all from 'node:fs'; const {env: {A = 1, ...rest}} = process; export default async () => fs.readFileSync(`/a/${A}` + rest.b)",
		"const r = require, cp = r('child_' + 'process'); class A extends B { static #x = cp?.['exec'](['a', 'b'].join(' ')) }",
		"for (const [k, v] of x) try { new Function(atob('YQ=='))() } catch ({e}) { l: switch (k) { case 1: import(v) } }",
	} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Add("0", true)
	f.Fuzz(func(t *testing.T, source string, commonJS bool) {
		if len(source) > 400 { // longer ones can take the parser minutes, which is why it has a process of its own
			return
		}
		source = "import('first');\n" + source
		result := analyse(Input{Source: source, CommonJS: commonJS})
		if strings.Contains(result.Problem, "made the analysis fail") || result.Problem == "" && (len(result.Loads) == 0 || result.Loads[0].Specifier != "first") {
			t.Fatalf("got %+v", result)
		}
		lines := 1 + strings.Count(source, "\n") + strings.Count(source, "\r") + strings.Count(source, "\u2028") + strings.Count(source, "\u2029")
		for _, use := range result.Uses {
			if use.Line < 1 || use.Line > lines || use.Column < 1 || use.Column > len(source) {
				t.Fatalf("in %d lines: %+v", lines, use)
			}
		}
	})
}
