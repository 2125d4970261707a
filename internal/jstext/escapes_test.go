package jstext

import "testing"

func TestUnescape(t *testing.T) {
	for text, want := range map[string]string{
		`plain é`:           "plain é",
		`\x61\u0062\u{63}`:  "abc",
		`\ud83d\ude00`:      "😀",
		`\n\t\'\\\q`:        "\n\t'\\q",
		`\141\0\08\477`:     "a\x00\x008'7",
		"a\\\r\nb\\\u2028c": "abc",
	} {
		if got := Unescape(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
