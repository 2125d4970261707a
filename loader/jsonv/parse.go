package jsonv

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/wtf8"
)

// MaxDepth is the deepest nesting of lists and objects that Parse accepts.
const MaxDepth = 1000

// storedDepth leaves room for the levels that a record adds around a value.
const storedDepth = 2 * MaxDepth

// MaxValues is the most values that Parse accepts. A value takes up to fifty
// times more memory than its text, so a limit on text alone is not enough.
const MaxValues = 4_000_000

// SyntaxError says where and why text is not JSON.
type SyntaxError struct {
	Line, Column int
	Reason       string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s at line %d, column %d", e.Reason, e.Line, e.Column)
}

// Parse reads text as JSON.parse does. The result shares memory with text.
func Parse(text string) (Value, error) { return parse(text, MaxDepth, MaxValues) }

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = parse(string(data), storedDepth, math.MaxInt)
	return err
}

func parse(text string, maxDepth, maxValues int) (Value, error) {
	p := parser{text: text, maxDepth: maxDepth, valuesLeft: maxValues}
	v, err := p.value(0)
	if err != nil {
		return Value{}, err
	}
	if p.peek(); p.at < len(text) {
		return Value{}, p.unexpected("the end")
	}
	return v, nil
}

type parser struct {
	text       string
	at         int
	maxDepth   int
	valuesLeft int
	// Open lists and objects gather here, so each is allocated once, at its size.
	items  []Value
	fields []Field
}

func (p *parser) fail(reason string) error {
	before := p.text[:p.at]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &SyntaxError{strings.Count(before, "\n") + 1, utf8.RuneCountInString(line) + 1, reason}
}

func (p *parser) unexpected(want string) error {
	if p.at >= len(p.text) {
		return p.fail("expected " + want + " but the text ends")
	}
	found, _ := utf8.DecodeRuneInString(p.text[p.at:])
	return p.fail(fmt.Sprintf("expected %s but found %q", want, found))
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c > ' ' || (c != ' ' && c != '\n' && c != '\t' && c != '\r') {
			return c
		}
	}
	return 0
}

func (p *parser) take(c byte) bool {
	if p.at < len(p.text) && p.text[p.at] == c {
		p.at++
		return true
	}
	return false
}

func (p *parser) takeToken(c byte) bool { p.peek(); return p.take(c) }

func (p *parser) value(depth int) (Value, error) {
	p.valuesLeft--
	switch c := p.peek(); {
	case p.valuesLeft < 0:
		return Value{}, p.fail(fmt.Sprintf("size exceeds the limit of %d values", MaxValues))
	case c == '"':
		s, err := p.quoted()
		return String(s), err
	case c == '-' || (c >= '0' && c <= '9'):
		return p.number()
	case (c == '[' || c == '{') && depth >= p.maxDepth:
		return Value{}, p.fail(fmt.Sprintf("nesting exceeds the limit of %d levels", p.maxDepth))
	case c == '[':
		return p.list(depth + 1)
	case c == '{':
		return p.object(depth + 1)
	case c == 't':
		return p.word("true", Bool(true))
	case c == 'f':
		return p.word("false", Bool(false))
	}
	return p.word("null", Null())
}

func (p *parser) word(word string, v Value) (Value, error) {
	if !strings.HasPrefix(p.text[p.at:], word) {
		return Value{}, p.unexpected("a value")
	}
	p.at += len(word)
	return v, nil
}

func (p *parser) list(depth int) (Value, error) {
	p.at++
	first := len(p.items)
	for !p.takeToken(']') {
		if len(p.items) > first && !p.take(',') {
			return Value{}, p.unexpected("',' or ']'")
		}
		item, err := p.value(depth)
		if err != nil {
			return Value{}, err
		}
		p.items = append(p.items, item)
	}
	list := Array(slices.Clone(p.items[first:])...)
	p.items = p.items[:first]
	return list, nil
}

func (p *parser) object(depth int) (Value, error) {
	p.at++
	first := len(p.fields)
	for !p.takeToken('}') {
		if len(p.fields) > first && !p.take(',') {
			return Value{}, p.unexpected("',' or '}'")
		}
		if p.peek() != '"' {
			return Value{}, p.unexpected("a key in double quotes")
		}
		key, err := p.quoted()
		if err != nil {
			return Value{}, err
		}
		if !p.takeToken(':') {
			return Value{}, p.unexpected("':'")
		}
		value, err := p.value(depth)
		if err != nil {
			return Value{}, err
		}
		p.fields = append(p.fields, Field{key, value})
	}
	object := Object(p.fields[first:]...)
	p.fields = p.fields[:first]
	return object, nil
}

func (p *parser) digits() bool {
	start := p.at
	for p.at < len(p.text) && p.text[p.at] >= '0' && p.text[p.at] <= '9' {
		p.at++
	}
	return p.at > start
}

func (p *parser) number() (Value, error) {
	start := p.at
	p.take('-')
	ok := p.take('0') || p.digits()
	if ok && p.take('.') {
		ok = p.digits()
	}
	if ok && (p.take('e') || p.take('E')) {
		_ = p.take('+') || p.take('-')
		ok = p.digits()
	}
	if !ok {
		return Value{}, p.unexpected("a digit")
	}
	f, _ := strconv.ParseFloat(p.text[start:p.at], 64) // overflow gives an infinity, as in JavaScript
	return Number(f), nil
}

func (p *parser) quoted() (string, error) {
	p.at++
	start := p.at
	var decoded []byte
	for p.at < len(p.text) {
		switch c := p.text[p.at]; {
		case plain[c] || c >= utf8.RuneSelf:
			p.at++
		case c == '"':
			tail := p.text[start:p.at]
			p.at++
			if decoded == nil {
				return tail, nil
			}
			return string(append(decoded, tail...)), nil
		case c == '\\':
			decoded = append(decoded, p.text[start:p.at]...)
			r, ok := p.escape()
			if !ok {
				return "", p.fail("bad escape in a string")
			}
			decoded = wtf8.AppendRune(decoded, r)
			start = p.at
		default:
			return "", p.fail("control character in a string")
		}
	}
	return "", p.unexpected(`'"'`)
}

func (p *parser) escape() (rune, bool) {
	if unit, ok := p.unitAt(p.at); ok {
		p.at += len(`\u0000`)
		low, _ := p.unitAt(p.at)
		if pair := utf16.DecodeRune(unit, low); pair != utf8.RuneError {
			p.at += len(`\u0000`)
			return pair, true
		}
		return unit, true
	}
	if p.at+1 < len(p.text) {
		if i := strings.IndexByte(`"\/bfnrt`, p.text[p.at+1]); i >= 0 {
			p.at += 2
			return rune("\"\\/\b\f\n\r\t"[i]), true
		}
	}
	return 0, false
}

func (p *parser) unitAt(at int) (rune, bool) {
	if at+6 > len(p.text) || p.text[at:at+2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(p.text[at+2:at+6], 16, 16)
	return rune(unit), err == nil
}
