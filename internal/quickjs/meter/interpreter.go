package meter

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// dropTracing removes the test, at the start of every bytecode, of whether to
// print it. The published engine is built with that, and we never turn it on.
func (m *module) dropTracing() {
	const dumpFlagsAt, dumpEachStep = 761, 128
	test := encode(opI32Load, 2, 0, opI32Load8U, 0, dumpFlagsAt, i32Const(dumpEachStep), opI32And, opIf, noResults)

	f := &m.functions[m.interpreter()]
	var code []byte
	skippedDepth := 0
	for in := range instructions(f.code) {
		switch {
		case skippedDepth == 0:
			if code = append(code, in.bytes...); in.opcode == opIf && bytes.HasSuffix(code, test) {
				code, skippedDepth = append(code[:len(code)-len(test)], opDrop), 1
			}
		case in.opcode == opEnd:
			skippedDepth--
		case slices.Contains([]byte{opBlock, opLoop, opIf}, in.opcode):
			skippedDepth++
		}
	}
	f.code = code
}

// foldDispatch makes the interpreter jump on a bytecode's number. The C source
// looks up a label's address first, which in wasm is one more load on every step.
func (m *module) foldDispatch() {
	const labelsAt, labelSize, firstLabel, bytecodes = 1091552, 4, 2, 256
	lookup := encode(i32Const(2), opI32Shl, opI32Load, 2, labelsAt, i32Const(firstLabel), opI32Sub)

	f := &m.functions[m.interpreter()]
	var code []byte
	for in := range instructions(f.code) {
		if in.opcode != opBrTable || !bytes.HasSuffix(code, lookup) {
			code = append(code, in.bytes...)
			continue
		}
		targets := in.targets()
		code = encode(code[:len(code)-len(lookup)], opBrTable, bytecodes-1)
		for bytecode := range bytecodes {
			label := binary.LittleEndian.Uint32(m.data[labelsAt-m.dataStart+labelSize*bytecode:])
			code = append(code, encode(targets[min(int(label-firstLabel), len(targets)-1)])...)
		}
	}
	f.code = code
}

// interpreter returns the index of the bytecode interpreter, the largest function.
func (m *module) interpreter() (largest int) {
	for index, f := range m.functions {
		if len(f.code) > len(m.functions[largest].code) {
			largest = index
		}
	}
	return largest
}
