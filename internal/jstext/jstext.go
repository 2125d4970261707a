// Package jstext handles text with JavaScript's idea of white space, length,
// numbers and escapes. Its quotes are those of Realm's expressions, which have no escapes.
package jstext

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
)

// IsSpace reports whether JavaScript's \s matches r.
func IsSpace(r rune) bool { return r == '\ufeff' || r != '\u0085' && unicode.IsSpace(r) }

// Trim is String.prototype.trim.
func Trim(s string) string { return strings.TrimFunc(s, IsSpace) }

// Length counts UTF-16 units.
func Length(s string) int {
	units := 0
	for _, r := range s {
		units += utf16.RuneLen(r)
	}
	return units
}

// Head returns the first n UTF-16 units of s, less a character that the cut would halve.
func Head(s string, n int) string {
	for i, r := range s {
		if n -= utf16.RuneLen(r); n < 0 {
			return s[:i]
		}
	}
	return s
}

// MaskQuoted overwrites quotes and their content with quote marks, byte for
// byte, so that a search in the result finds only what lies outside them.
func MaskQuoted(s string) string {
	masked := []byte(s)
	var open byte
	for i, c := range masked {
		switch {
		case open == 0 && c != '"' && c != '\'':
			continue
		case open == 0:
			open = c
		case open == c:
			open = 0
		}
		masked[i] = '"'
	}
	return string(masked)
}

// Unquote removes matching outer quotes, and reports whether there were any.
func Unquote(s string) (string, bool) {
	if s == "" || s[0] != '"' && s[0] != '\'' || s[len(s)-1] != s[0] {
		return s, false
	}
	return s[1:max(1, len(s)-1)], true
}

var numberSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[+-]?(?:Infinity|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|(0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+))$`)
})

// Number reads non-empty, trimmed text as Number(s) does; ok is false for NaN.
func Number(s string) (number float64, ok bool) {
	match := numberSyntax().FindStringSubmatch(s)
	if match == nil {
		return 0, false
	}
	if match[1] == "" {
		number, _ = strconv.ParseFloat(s, 64) // out of range gives the infinity that JavaScript gives
		return number, true
	}
	digits := strings.TrimLeft(s[2:], "0")
	if len(digits) > 1024 {
		return math.Inf(1), true
	}
	whole, _ := new(big.Int).SetString(s[:2]+"0"+digits, 0)
	number, _ = whole.Float64()
	return number, true
}
