package safetext_test

import (
	"regexp"
	"testing"
	"unicode/utf8"
)

// However any bytes are cut, the output is the same, and holds no escape and no command for a CI runner.
func FuzzWriter(f *testing.F) {
	f.Add("a\n \u00a0::error::x ##[group] ##vso[y]\x1b[2J\u202e\xc2", uint8(4))
	unsafe := regexp.MustCompile(`(?m)^[\s\p{Z}]*::|##(?i:vso)?\[|[\x00-\x08\x0b-\x1f\x7f-\x9f\x{2028}-\x{202e}\x{2066}-\x{2069}]`)
	f.Fuzz(func(t *testing.T, text string, at uint8) {
		cut := min(int(at), len(text))
		got := written(t, text[:cut], text[cut:], "\n")
		if whole := written(t, text+"\n"); got != whole || unsafe.MatchString(got) || !utf8.ValidString(got) {
			t.Fatalf("split: %q, whole: %q", got, whole)
		}
	})
}
