package scan

import (
	"bytes"
	"reflect"
	"unicode"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/jstext"
)

// cursor finds positions. It must be shown names and literals in source order:
// then only punctuation, keywords and comments lie between it and the next one.
type cursor struct {
	source []byte
	at     int
}

// literal returns the offset of a token, which the parser sliced from source.
func (c *cursor) literal(token []byte) int {
	offset := int(reflect.ValueOf(token).Pointer() - reflect.ValueOf(c.source).Pointer())
	if len(token) == 0 || offset < 0 || offset >= len(c.source) {
		return c.at // a copy, as the key in {a} is
	}
	c.at = offset + len(token)
	return offset
}

// name returns the offset of the next word that is name.
func (c *cursor) name(name []byte) int {
	for i := c.at; i < len(c.source); {
		rest := c.source[i:]
		r, size := utf8.DecodeRune(rest)
		switch {
		case bytes.HasPrefix(rest, name) && wordLength(rest[len(name):]) == 0:
			c.at = i + len(name)
			return i
		case bytes.HasPrefix(rest, []byte("//")):
			size = bytes.IndexAny(rest, "\n\r\u2028\u2029")
		case bytes.HasPrefix(rest, []byte("/*")):
			size = bytes.Index(rest[2:], []byte("*/")) + 4
		case inWord(r):
			size = wordLength(rest)
		}
		if size < 0 {
			break
		}
		i += size
	}
	return c.at
}

func inWord(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func wordLength(text []byte) int { return len(text) - len(bytes.TrimLeftFunc(text, inWord)) }

func unescape(raw []byte) string { return jstext.Unescape(string(raw)) }
