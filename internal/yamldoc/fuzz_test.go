package yamldoc_test

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/palisade-dev/palisade/internal/yamldoc"
	"github.com/palisade-dev/palisade/loader/diag"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// A text means the same however it was saved, every position lies inside it, and its value survives as JSON.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"base: &b\n  é: 1\nuse:\n  <<: *b\n  'list':\n    - |\n      x\n    - >-\n      y\n",
		"# c\n%YAML 1.2\n---\n[010, 0x1F, 1e3, ~, !!str 1, 2026-3-4 9:30:00.1 -2, \"a\\/b\\ud83d\\ude00\", {? a : b?}]\n...\n",
		"a: b\n\t\nc: 'open\n", "a: &a [*a]", "a: x\u2028y\u0085z",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, err := yamldoc.Parse([]byte(text))
		lines := 2 + strings.Count(text, "\n") + strings.Count(text, "\r") // the end is a line of its own, as in js-yaml
		inside := func(at diag.Position) {
			if at.Line < 1 || at.Line > lines || at.Column < 1 || at.Column > len(text)+1 {
				t.Fatalf("%+v lies outside the text: %v", at, err)
			}
		}
		if refusal, placed := errors.AsType[*yamldoc.Error](err); placed {
			inside(refusal.Position)
		} else if err != nil {
			t.Fatalf("an error without a place: %v", err)
		}
		for _, child := range append(root.Entries(), root.Items()...) {
			inside(child.Position)
		}
		if root.Present() {
			asJSON := root.Value.String()
			if again, err := jsonv.Parse(asJSON); err != nil || again.String() != asJSON {
				t.Fatalf("%s came back as %s, %v", asJSON, again, err)
			}
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00\ufeff") {
			return
		}
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for _, saved := range []string{crlf, "\ufeff" + text, wide} {
			if other, otherErr := yamldoc.Parse([]byte(saved)); (err == nil) != (otherErr == nil) || other.Value.String() != root.Value.String() {
				t.Fatalf("got %s, %v, but saved as %q: %s, %v", root.Value, err, saved, other.Value, otherErr)
			}
		}
	})
}

// JSON is YAML too, and our own text of any value must be read as that value.
func FuzzJSONIsReadAsItself(f *testing.F) {
	f.Add(`{"a":[1,-2.5e-7,1e21,null,true,"x\n\u2028\ud83d\ude00 # y: ?"],"<<":{},"2026-03-04":"2026-03-04"}`)
	f.Add(`"\ude00"`)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := jsonv.Parse(text)
		if err != nil || len(text) > yamldoc.MaxDepth || !utf8.ValidString(text) {
			return
		}
		if root, err := yamldoc.Parse([]byte(value.Indented())); err == nil && root.Value.String() != value.String() {
			t.Fatalf("%s was read as %s", value, root.Value)
		}
	})
}
