package jstext

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Unescape returns what the inside of a string literal, or a name, stands for.
func Unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var units []uint16
	for {
		plain, rest, _ := strings.Cut(text, `\`)
		units = append(units, utf16.Encode([]rune(plain))...)
		if rest == "" {
			return string(utf16.Decode(units))
		}
		r, size := escaped(rest)
		if utf16.IsSurrogate(r) {
			units = append(units, uint16(r))
		} else if r >= 0 {
			units = utf16.AppendRune(units, r)
		}
		text = rest[size:]
	}
}

// escaped reads what follows a backslash. A line continuation gives -1.
func escaped(text string) (rune, int) {
	r, size := utf8.DecodeRuneInString(text)
	digits, base := "", 16
	switch {
	case strings.HasPrefix(text, "\r\n"):
		return -1, 2
	case strings.ContainsRune("\n\r\u2028\u2029", r):
		return -1, size
	case strings.ContainsRune("bfnrtv", r):
		return rune("\b\f\n\r\t\v"[strings.IndexRune("bfnrtv", r)]), 1
	case '0' <= r && r <= '7':
		digits, base = text[:min(len(text), 3-int(r-'0')/4)], 8
		size = len(digits) - len(strings.TrimLeft(digits, "01234567"))
		digits = digits[:size]
	case strings.HasPrefix(text, "u{"):
		digits, _, _ = strings.Cut(text[2:], "}")
		size = min(len(text), len(digits)+3)
	case r == 'u' && len(text) >= 5:
		digits, size = text[1:5], 5
	case r == 'x' && len(text) >= 3:
		digits, size = text[1:3], 3
	}
	if code, err := strconv.ParseUint(digits, base, 21); err == nil {
		return rune(code), size
	}
	return r, size
}
