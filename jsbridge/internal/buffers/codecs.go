package buffers

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/palisade-dev/palisade/internal/wtf8"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

func encode(c op.Context, args op.Args) (sandbox.Value, error) {
	switch text := args.String(0); args.String(1) {
	case "utf8":
		return wellFormed(text), nil
	case "latin1", "ascii":
		return lowBytes(text), nil
	case "utf16le":
		data, _ := wtf8.ToUTF16([]byte{}, text)
		return data, nil
	case "hex":
		data, err := hex.AppendDecode([]byte{}, lowBytes(text))
		if err != nil { // Node keeps what came before a bad digit, which would make an empty key of a secret
			return data, op.RefusePlaceholder(c, "decoding from hex", []byte(text))
		}
		return data, nil
	case "base64", "base64url":
		return fromBase64(lowBytes(text)), nil
	}
	return nil, fmt.Errorf("unknown encoding %q", args.String(1))
}

func decode(_ op.Context, args op.Args) (sandbox.Value, error) {
	switch data := args.Bytes(0); args.String(1) {
	case "utf8":
		if utf8.Valid(data) {
			return string(data), nil
		}
		text, err := unicode.UTF8.NewDecoder().Bytes(data)
		return string(text), err
	case "ascii":
		for i := range data {
			data[i] &= 0x7f
		}
		fallthrough
	case "latin1":
		return sandbox.CodeUnits{Data: data}, nil
	case "utf16le":
		return sandbox.CodeUnits{Data: data, Wide: true}, nil
	case "hex":
		return hex.EncodeToString(data), nil
	case "base64":
		return base64.StdEncoding.EncodeToString(data), nil
	case "base64url":
		return base64.RawURLEncoding.EncodeToString(data), nil
	}
	return nil, fmt.Errorf("unknown encoding %q", args.String(1))
}

// wellFormed replaces lone surrogates with U+FFFD, which is as long.
func wellFormed(text string) []byte {
	data := []byte(text)
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:], wtf8.SurrogateLead)
		if next < 0 {
			return data
		}
		at += next
		if r, _ := wtf8.DecodeRune(text[at:]); utf16.IsSurrogate(r) {
			copy(data[at:], string(utf8.RuneError))
		}
	}
}

func lowBytes(text string) []byte {
	if wtf8.IsASCII(text) {
		return []byte(text)
	}
	units, _ := wtf8.ToUTF16(nil, text)
	return wtf8.LowBytes(units)
}

// fromBase64 is as lenient as Node: it takes both alphabets, skips other characters and stops at padding.
func fromBase64(text []byte) []byte {
	for _, strict := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
		if data, err := strict.AppendDecode([]byte{}, text); err == nil {
			return data
		}
	}
	digits := text[:0]
	for _, b := range text {
		if b == '=' {
			break
		}
		switch {
		case b == '-':
			digits = append(digits, '+')
		case b == '_':
			digits = append(digits, '/')
		case b == '+', b == '/', '0' <= b && b <= '9', 'a' <= b|0x20 && b|0x20 <= 'z':
			digits = append(digits, b)
		}
	}
	data, _ := base64.RawStdEncoding.AppendDecode([]byte{}, digits) // a lone last digit holds no byte
	return data
}
