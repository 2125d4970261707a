// Package buffers is the host's half of text codecs and byte searches for Buffer.
package buffers

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/wtf8"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

// Operations returns the operations whose names start with "buffers.".
func Operations() op.Table {
	return op.Table{
		"buffers.encode": encode,
		"buffers.decode": decode,
		"buffers.find":   find,
		"buffers.swap":   swap,
		"buffers.compare": func(_ op.Context, a op.Args) (sandbox.Value, error) {
			return bytes.Compare(a.Bytes(0), a.Bytes(1)), nil
		},
		"buffers.isUtf8":     func(_ op.Context, a op.Args) (sandbox.Value, error) { return utf8.Valid(a.Bytes(0)), nil },
		"buffers.isAscii":    func(_ op.Context, a op.Args) (sandbox.Value, error) { return wtf8.IsASCII(a.Bytes(0)), nil },
		"buffers.utf8Length": func(_ op.Context, a op.Args) (sandbox.Value, error) { return len(a.String(0)), nil },
	}
}

func swap(_ op.Context, args op.Args) (sandbox.Value, error) {
	data, size := args.Bytes(0), args.Int(1)
	if size < 1 {
		return nil, fmt.Errorf("cannot swap groups of %d bytes", size)
	}
	for group := range slices.Chunk(data, size) {
		slices.Reverse(group)
	}
	return data, nil
}

// find returns where a needle first or last occurs, at an even offset if asked, or -1.
func find(c op.Context, args op.Args) (sandbox.Value, error) {
	data, needle, backward, even := args.Bytes(0), args.Bytes(1), args.Bool(2), args.Bool(3)
	if len(needle) == 0 {
		return -1, nil
	}
	for start, end := 0, len(data); ; {
		var at int
		if backward {
			at = bytes.LastIndex(data[:end], needle)
			end = at + len(needle) - 1
		} else if at = bytes.Index(data[start:], needle); at >= 0 {
			at += start
			start = at + 1
		}
		if at < 0 || !even || at%2 == 0 {
			return at, nil
		}
		if err := c.Poll(); err != nil {
			return nil, err
		}
	}
}
