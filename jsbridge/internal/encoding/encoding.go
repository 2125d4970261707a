// Package encoding is the host's half of TextEncoder and TextDecoder.
package encoding

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

// Operations returns the operations whose names start with "encoding.".
func Operations() op.Table {
	return op.Table{
		"encoding.encode": func(_ op.Context, args op.Args) (sandbox.Value, error) { return []byte(args.String(0)), nil },
		"encoding.name":   name,
		"encoding.whole":  whole,
		"encoding.decode": decode,
	}
}

func lookUp(label string) (encoding.Encoding, error) {
	found, err := htmlindex.Get(strings.TrimSpace(label))
	if err != nil || found == encoding.Replacement {
		return nil, op.Throw("RangeError", "ERR_ENCODING_NOT_SUPPORTED", fmt.Sprintf("The %q encoding is not supported", label))
	}
	return found, nil
}

func name(_ op.Context, args op.Args) (sandbox.Value, error) {
	found, err := lookUp(args.String(0))
	if err != nil {
		return nil, err
	}
	return htmlindex.Name(found)
}

// whole returns how many bytes of a chunk make up whole characters.
func whole(c op.Context, args op.Args) (sandbox.Value, error) {
	found, err := lookUp(args.String(0))
	if err != nil {
		return nil, err
	}
	if args.String(0) == "iso-2022-jp" {
		return nil, op.Throw("Error", "ERR_NOT_SUPPORTED", "TextDecoder cannot stream iso-2022-jp, whose chunks depend on each other."+op.CalledFrom(c))
	}
	data, decoder, discard := args.Bytes(1), found.NewDecoder(), make([]byte, 32<<10)
	for at := 0; ; {
		_, read, _ := decoder.Transform(discard, data[at:], false)
		if at += read; read == 0 || at == len(data) {
			return at, nil
		}
	}
}

func decode(_ op.Context, args op.Args) (sandbox.Value, error) {
	label, data, fatal := args.String(0), args.Bytes(1), args.Bool(2)
	if label == "utf-8" && utf8.Valid(data) {
		return string(data), nil
	}
	found, err := lookUp(label)
	if err != nil {
		return nil, err
	}
	text, err := found.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	// A replacement character is an error unless the data spelt it out.
	if fatal && bytes.ContainsRune(text, utf8.RuneError) {
		if again, _ := found.NewEncoder().Bytes(text); !bytes.Equal(again, data) {
			return nil, op.Throw("TypeError", "ERR_ENCODING_INVALID_ENCODED_DATA", "The encoded data was not valid for encoding "+label)
		}
	}
	return string(text), nil
}
