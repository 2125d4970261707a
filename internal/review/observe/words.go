package observe

import (
	"slices"
	"strings"
)

// isOneOf takes a list that is parted by spaces.
func isOneOf(word, list string) bool {
	for known := range strings.FieldsSeq(list) {
		if known == word {
			return true
		}
	}
	return false
}

// words are the parts of a name such as SHOP_API_KEY or baseUrl, in small letters.
type words []string

func wordsOf(name string) words {
	var spaced strings.Builder
	for i, r := range name {
		if i > 0 && 'A' <= r && r <= 'Z' && 'a' <= name[i-1] && name[i-1] <= 'z' {
			spaced.WriteByte('_')
		}
		spaced.WriteRune(r)
	}
	return strings.FieldsFunc(strings.ToLower(spaced.String()), func(r rune) bool { return strings.ContainsRune("_-. ", r) })
}

func (w words) has(list string) bool {
	return slices.ContainsFunc(w, func(word string) bool { return isOneOf(word, list) })
}
func (w words) starts(list string) bool { return len(w) > 0 && isOneOf(w[0], list) }
func (w words) ends(list string) bool   { return len(w) > 0 && isOneOf(w[len(w)-1], list) }
