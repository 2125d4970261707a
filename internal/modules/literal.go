package modules

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// value returns what a name or a string stands for.
func (t token) value() string {
	text := t.text
	if t.kind == tokenString {
		text = strings.TrimSuffix(text[1:], text[:1])
	}
	if !strings.Contains(text, `\`) {
		return text
	}
	var units []uint16
	for text != "" {
		var r rune
		if r, text = nextCharacter(text); utf16.IsSurrogate(r) {
			units = append(units, uint16(r))
		} else if r >= 0 {
			units = utf16.AppendRune(units, r)
		}
	}
	return string(utf16.Decode(units))
}

// nextCharacter reads one character or escape. A line continuation gives -1.
func nextCharacter(text string) (rune, string) {
	escaped := text[0] == '\\' && len(text) > 1
	if escaped {
		text = text[1:]
	}
	r, size := utf8.DecodeRuneInString(text)
	rest := text[size:]
	if !escaped {
		return r, rest
	}
	digits, after := "", rest
	switch {
	case r == '\r' || r == '\n':
		return -1, strings.TrimPrefix(rest, "\n")
	case strings.ContainsRune("0bfnrtv", r):
		return rune("\x00\b\f\n\r\t\v"[strings.IndexRune("0bfnrtv", r)]), rest
	case r == 'x' && len(rest) >= 2:
		digits, after = rest[:2], rest[2:]
	case r == 'u' && strings.HasPrefix(rest, "{"):
		if digits, after, _ = strings.Cut(rest[1:], "}"); len(digits) > 16 {
			return utf8.RuneError, after
		}
	case r == 'u' && len(rest) >= 4:
		digits, after = rest[:4], rest[4:]
	}
	if code, err := strconv.ParseUint(digits, 16, 21); err == nil {
		return rune(code), after
	}
	return r, rest
}
