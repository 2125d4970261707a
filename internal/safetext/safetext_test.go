package safetext_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/palisade-dev/palisade/internal/safetext"
	_ "github.com/palisade-dev/palisade/internal/testseed"
)

func written(t rapid.TB, pieces ...string) string {
	var out strings.Builder
	w := safetext.NewWriter(&out)
	for _, piece := range pieces {
		if n, err := w.Write([]byte(piece)); n != len(piece) || err != nil {
			t.Fatalf("Write(%q) = %d, %v", piece, n, err)
		}
	}
	return out.String()
}

func TestWriter(t *testing.T) {
	for text, want := range map[string]string{
		"plain ✓ é\tx\n":        "plain ✓ é\tx\n",
		"a::b [1] # [x] ## [y]": "a::b [1] # [x] ## [y]",
		"\x1b[2J\a\r\x7f":       `\u001b[2J\u0007\u000d\u007f`,
		"\u009b\u202e\u2028":    `\u009b\u202e\u2028`,
		"::error::x":            `:\u003aerror::x`,
		"a\n \t\u00a0::x":       "a\n \t\u00a0:\\u003ax",
		"x ###[group]":          `x ###\u005bgroup]`,
		"##VSO[task.x]":         `##VSO\u005btask.x]`,
		"\x9b1m":                "\ufffd1m",
	} {
		if got := written(t, text); got != want {
			t.Errorf("%q was written as %q, want %q", text, got, want)
		}
	}
}

func awkwardText() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		":", "::", "#", "##", "[", "vso", "\n", "\r", " ", "\t", "\x1b", "\u0085", "\u202e", "\u2066", "\u2028", `\`, `"`, "é", "😀",
	})
	return rapid.Map(rapid.SliceOf(piece), func(pieces []string) string { return strings.Join(pieces, "") })
}

func TestNoCommandSurvivesAnySplit(t *testing.T) {
	unsafe := regexp.MustCompile(`(?m)^\s*::|##\[|##vso\[|[\r\x1b\x{85}\x{202e}\x{2066}\x{2028}]`)
	rapid.Check(t, func(t *rapid.T) {
		text := awkwardText().Draw(t, "text")
		cut := rapid.IntRange(0, len(text)).Draw(t, "cut")
		got := written(t, text[:cut], text[cut:])
		if whole := written(t, text); got != whole || unsafe.MatchString(got) {
			t.Fatalf("split: %q, whole: %q", got, whole)
		}
	})
}

func TestJSONKeepsItsValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(awkwardText(), awkwardText()).Draw(t, "object")
		text, err := json.MarshalIndent(want, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]string
		if err := json.Unmarshal([]byte(written(t, string(text))), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestFrames(t *testing.T) {
	var out strings.Builder
	safetext.Linef(&out, "Step: %s", "a\r\nPhase: completed")
	safetext.Block(&out, "> ", "one\r\ntwo\n")
	safetext.Linef(&out, "%s %s %s", safetext.ShellWord("ok-1"), safetext.ShellWord("it's $x"), safetext.ShellWord(""))
	want := "Step: a\\nPhase: completed\n> one\n> two\nok-1 'it'\\''s $x' ''\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
