package safetext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxName = 200

// NameProblem says why text cannot be recorded as who did something. It is empty if it can.
func NameProblem(text string) string {
	switch {
	case text == "":
		return "empty"
	case utf8.RuneCountInString(text) > maxName:
		return "longer than 200 characters"
	case strings.ContainsFunc(text, unicode.IsControl):
		return "contains a control character"
	}
	return ""
}
