package native

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	wasmHeader  = 8
	codeSection = 10
	// emptyBody is a size, no locals, unreachable and end. It is valid for every type.
	emptyBody = "\x03\x00\x00\x0b"
)

// outline returns a well-formed wasm with its functions' bodies left out. wazero
// validates every body even when it has their machine code, and that would be most of a start.
func outline(wasm []byte) []byte {
	for at := wasmHeader; at < len(wasm); {
		size, width := binary.Uvarint(wasm[at+1:])
		content := at + 1 + width
		end := content + int(size)
		if wasm[at] == codeSection {
			count, _ := binary.Uvarint(wasm[content:])
			bodies := append(binary.AppendUvarint(nil, count), bytes.Repeat([]byte(emptyBody), int(count))...)
			return slices.Concat(wasm[:at+1], binary.AppendUvarint(nil, uint64(len(bodies))), bodies, wasm[end:])
		}
		at = end
	}
	return wasm
}
