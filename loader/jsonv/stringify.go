package jsonv

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// String returns JSON.stringify(v). A missing value is written as null.
func (v Value) String() string { return string(v.AppendJSON(nil)) }

// maxIndentation bounds the white space in indented text, which grows with size times depth.
const maxIndentation = 32 << 20

// Indented returns JSON.stringify(v, null, 2), or compact text if that would
// hold over 32 MiB of indentation.
func (v Value) Indented() string { return string(v.appendJSON(nil, v.margin(), grow)) }

// WriteIndented writes what Indented returns and a line end, without holding all of it.
func (v Value) WriteIndented(w io.Writer) error { return v.write(w, v.margin(), "\n") }

func (v Value) margin() string {
	if v.indentation(0) > maxIndentation {
		return ""
	}
	return "\n"
}

func (v Value) write(w io.Writer, margin, end string) (err error) {
	flush := func(text []byte) []byte {
		if err == nil {
			_, err = w.Write(text)
		}
		return text[:0]
	}
	flush(append(v.appendJSON(nil, margin, flush), end...))
	return err
}

// chunk is the length from which text is given room between items.
const chunk = 64 << 10

// grow doubles the room, where append would add a quarter and so copy a long text five times.
func grow(text []byte) []byte {
	if cap(text)-len(text) < chunk/16 {
		return slices.Grow(text, len(text))
	}
	return text
}

func (v Value) indentation(depth int) int {
	size := 2 * depth
	for _, item := range v.Items() {
		size += item.indentation(depth + 1)
	}
	for _, f := range v.Fields() {
		size += f.Value.indentation(depth + 1)
	}
	return size
}

// AppendJSON appends JSON.stringify(v) to dst.
func (v Value) AppendJSON(dst []byte) []byte { return v.appendJSON(dst, "", grow) }

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// Hash returns the hex SHA-256 of JSON.stringify(v), which is Realm's evidence hash.
func (v Value) Hash() string {
	sum := sha256.New()
	_ = v.write(sum, "", "") // a hash takes every write
	return hex.EncodeToString(sum.Sum(nil))
}

// appendJSON writes compact text when margin is empty. Otherwise margin is a
// newline and the current indentation.
func (v Value) appendJSON(dst []byte, margin string, makeRoom func([]byte) []byte) []byte {
	if len(dst) >= chunk {
		dst = makeRoom(dst)
	}
	switch x := v.v.(type) {
	case bool:
		return strconv.AppendBool(dst, x)
	case float64:
		if math.IsNaN(x) || math.IsInf(x, 0) {
			break
		}
		return appendNumber(dst, x)
	case string:
		return appendQuoted(dst, x)
	case []Value:
		inner := deeper(margin)
		dst = append(dst, '[')
		for i, item := range x {
			dst = item.appendJSON(appendSeparator(dst, i, inner), inner, makeRoom)
		}
		return appendClose(dst, ']', len(x), margin)
	case *object:
		inner := deeper(margin)
		dst = append(dst, '{')
		for i, f := range x.fields {
			dst = append(appendQuoted(appendSeparator(dst, i, inner), f.Key), ':')
			if margin != "" {
				dst = append(dst, ' ')
			}
			dst = f.Value.appendJSON(dst, inner, makeRoom)
		}
		return appendClose(dst, '}', len(x.fields), margin)
	}
	return append(dst, "null"...)
}

func deeper(margin string) string {
	if margin == "" {
		return ""
	}
	return margin + "  "
}

func appendSeparator(dst []byte, position int, margin string) []byte {
	if position > 0 {
		dst = append(dst, ',')
	}
	return append(dst, margin...)
}

func appendClose(dst []byte, bracket byte, size int, margin string) []byte {
	if size > 0 {
		dst = append(dst, margin...)
	}
	return append(dst, bracket)
}

// FormatNumber returns JavaScript's String(f).
func FormatNumber(f float64) string {
	switch {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return string(appendNumber(nil, f))
}

func appendNumber(dst []byte, f float64) []byte {
	size := math.Abs(f)
	if size < 1<<53 && f == math.Trunc(f) {
		return strconv.AppendInt(dst, int64(f), 10)
	}
	if size >= 1e-6 && size < 1e21 {
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
	if n := len(dst); n >= 4 && dst[n-4] == 'e' && dst[n-2] == '0' { // Go pads the exponent
		dst = append(dst[:n-2], dst[n-1])
	}
	return dst
}

var shortEscapes = [...]byte{'\b': 'b', '\t': 't', '\n': 'n', '\f': 'f', '\r': 'r', '"': '"', '\\': '\\'}

// plain marks the bytes that stand for themselves inside a JSON string.
var plain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	start := 0
	for i := 0; i < len(s); {
		c := s[i]
		if plain[c] {
			i++
			continue
		}
		if _, size := utf8.DecodeRuneInString(s[i:]); size > 1 {
			i += size
			continue
		}
		dst = append(dst, s[start:i]...)
		switch {
		case int(c) < len(shortEscapes) && shortEscapes[c] != 0:
			dst = append(dst, '\\', shortEscapes[c])
		case c < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, c)
		case c == 0xED && i+2 < len(s) && s[i+1]&0xE0 == 0xA0 && s[i+2]&0xC0 == 0x80:
			dst = fmt.Appendf(dst, `\u%04x`, 0xD000|rune(s[i+1]&0x3F)<<6|rune(s[i+2]&0x3F))
			i += 2
		default:
			dst = utf8.AppendRune(dst, utf8.RuneError)
		}
		i++
		start = i
	}
	return append(append(dst, s[start:]...), '"')
}
