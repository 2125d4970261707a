package meter

import (
	"encoding/binary"
	"fmt"
)

// Section identifiers, and the other codes of the wasm binary format that we use.
const (
	sectionType      = 1
	sectionImport    = 2
	sectionFunction  = 3
	sectionTable     = 4
	sectionMemory    = 5
	sectionGlobal    = 6
	sectionExport    = 7
	sectionElement   = 9
	sectionCode      = 10
	sectionData      = 11
	sectionDataCount = 12

	kindFunction = 0
	kindMemory   = 2
	kindGlobal   = 3

	i32       = 0x7f
	i64       = 0x7e
	f32       = 0x7d
	f64       = 0x7c
	funcref   = 0x70
	functype  = 0x60
	noResults = 0x40

	header = "\x00asm\x01\x00\x00\x00"
)

// reader walks wasm bytes. Its input is pinned by checksum, so it panics on
// anything that it does not expect.
type reader struct {
	data []byte
	at   int
}

func (r *reader) done() bool { return r.at == len(r.data) }

func (r *reader) take(n int) []byte {
	r.at += n
	return r.data[r.at-n : r.at]
}

func (r *reader) byte() byte { return r.take(1)[0] }

// number reads an unsigned LEB128 number. It also serves to skip a signed one.
func (r *reader) number() int {
	value := 0
	for shift := 0; ; shift += 7 {
		b := r.byte()
		value |= int(b&0x7f) << shift
		if b < 0x80 {
			return value
		}
	}
}

func (r *reader) sized() []byte { return r.take(r.number()) }

func (r *reader) expect(want ...byte) {
	if got := r.take(len(want)); string(got) != string(want) {
		panic(fmt.Sprintf("unsupported wasm: found %x in place of %x", got, want))
	}
}

// constant reads a constant expression that holds a non-negative i32.
func (r *reader) constant() int {
	r.expect(opI32Const)
	value := r.number()
	r.expect(opEnd)
	return value
}

func readVector[T any](data []byte, item func(*reader) T) []T {
	r := &reader{data: data}
	items := make([]T, r.number())
	for i := range items {
		items[i] = item(r)
	}
	return items
}

// encode joins bytes, byte slices, unsigned numbers (int) and names (string).
func encode(parts ...any) []byte {
	var out []byte
	for _, part := range parts {
		switch p := part.(type) {
		case byte:
			out = append(out, p)
		case []byte:
			out = append(out, p...)
		case int:
			out = binary.AppendUvarint(out, uint64(p))
		case string:
			out = append(binary.AppendUvarint(out, uint64(len(p))), p...)
		default:
			panic(fmt.Sprintf("cannot encode %T", part))
		}
	}
	return out
}

func i32Const(value int) []byte {
	out := []byte{opI32Const}
	for value >= 0x40 || value < -0x40 {
		out = append(out, byte(value)|0x80)
		value >>= 7
	}
	return append(out, byte(value)&0x7f)
}

func vector(items [][]byte) []byte {
	out := encode(len(items))
	for _, item := range items {
		out = append(out, item...)
	}
	return out
}

func section(id byte, content []byte) []byte { return encode(id, len(content), content) }
