package meter

import (
	"fmt"
	"iter"
)

const (
	opUnreachable  byte = 0x00
	opBlock        byte = 0x02
	opLoop         byte = 0x03
	opIf           byte = 0x04
	opEnd          byte = 0x0b
	opBr           byte = 0x0c
	opBrIf         byte = 0x0d
	opBrTable      byte = 0x0e
	opReturn       byte = 0x0f
	opCall         byte = 0x10
	opCallIndirect byte = 0x11
	opDrop         byte = 0x1a
	opLocalGet     byte = 0x20
	opLocalSet     byte = 0x21
	opLocalTee     byte = 0x22
	opGlobalGet    byte = 0x23
	opGlobalSet    byte = 0x24
	opI32Load      byte = 0x28
	opI64Load      byte = 0x29
	opI32Load8U    byte = 0x2d
	opI64Load8U    byte = 0x31
	opI64Load16U   byte = 0x33
	opI64Load32U   byte = 0x35
	opI32Store     byte = 0x36
	opI64Store     byte = 0x37
	opI64Store8    byte = 0x3c
	opI64Store16   byte = 0x3d
	opLastStore    byte = 0x3e
	opI64Store32   byte = 0x3e
	opMemorySize   byte = 0x3f
	opI32Const     byte = 0x41
	opI64Const     byte = 0x42
	opF32Const     byte = 0x43
	opF64Const     byte = 0x44
	opI32Eqz       byte = 0x45
	opI32Eq        byte = 0x46
	opI32LtS       byte = 0x48
	opI32GtS       byte = 0x4a
	opI32GtU       byte = 0x4b
	opI32LeU       byte = 0x4d
	opI32GeU       byte = 0x4f
	opI32Add       byte = 0x6a
	opI32Sub       byte = 0x6b
	opI32And       byte = 0x71
	opI32Shl       byte = 0x74
	opI32ShrU      byte = 0x76
	opI64Mul       byte = 0x7e
	opI64ShrU      byte = 0x88
	opI32WrapI64   byte = 0xa7
	opI64ExtendU   byte = 0xad
	opLastNumeric  byte = 0xc4
	opPrefixed     byte = 0xfc

	// Operands of opPrefixed.
	lastTruncation = 7
	memoryInit     = 8
	memoryCopy     = 10
	memoryFill     = 11
)

type instruction struct {
	opcode  byte
	operand int // the first one
	bytes   []byte
}

func (in instruction) movesBulkMemory() bool {
	return in.opcode == opPrefixed && (in.operand == memoryCopy || in.operand == memoryFill)
}

// targets lists those of a br_table. The last is the default.
func (in instruction) targets() []int {
	r := &reader{data: in.bytes[1:]}
	targets := make([]int, r.number()+1)
	for i := range targets {
		targets[i] = r.number()
	}
	return targets
}

func instructions(code []byte) iter.Seq[instruction] {
	return func(yield func(instruction) bool) {
		for r := (&reader{data: code}); !r.done(); {
			start := r.at
			in := instruction{opcode: r.byte()}
			in.operand = readOperands(r, in.opcode)
			in.bytes = code[start:r.at]
			if !yield(in) {
				return
			}
		}
	}
}

func readOperands(r *reader, op byte) (first int) {
	switch {
	case op >= opBlock && op <= opIf, op == opBr, op == opBrIf, op == opCall,
		op >= opLocalGet && op <= opGlobalSet, op >= opMemorySize && op <= opI64Const:
		first = r.number()
	case op == opCallIndirect, op >= opI32Load && op <= opLastStore:
		first, _ = r.number(), r.number()
	case op == opBrTable:
		for range r.number() + 1 {
			r.number()
		}
	case op == opF32Const:
		r.take(4)
	case op == opF64Const:
		r.take(8)
	case op == opPrefixed:
		switch first = r.number(); {
		case first == memoryCopy, first == memoryInit:
			r.take(2)
		case first == memoryFill:
			r.take(1)
		case first > lastTruncation:
			panic(fmt.Sprintf("unsupported wasm instruction 0xfc %d", first))
		}
	case op > opLastNumeric, op > opCallIndirect && op < opDrop, op > opDrop+1 && op < opI32Load:
		panic(fmt.Sprintf("unsupported wasm instruction %#x", op))
	}
	return first
}
