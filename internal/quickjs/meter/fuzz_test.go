package meter

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"
)

// Rewrite takes one pinned file, so what can vary is the numbers: what is written is read back as the same instructions.
func FuzzInstructions(f *testing.F) {
	f.Add(uint32(128), int32(-65), []byte("name"))
	f.Add(uint32(math.MaxUint32), int32(math.MinInt32), []byte{})
	f.Fuzz(func(t *testing.T, index uint32, constant int32, name []byte) {
		want := [][]byte{encode(opCall, int(index)), i32Const(int(constant)), encode(opBrTable, 1, int(index), 0), encode(opI32Load, 2, int(index)), {opEnd}}
		got := slices.Collect(instructions(slices.Concat(want...)))
		if !slices.EqualFunc(got, want, func(in instruction, code []byte) bool { return slices.Equal(in.bytes, code) }) || got[0].operand != int(index) {
			t.Fatalf("%x is read as %+v", want, got)
		}
		unsigned, length := binary.Uvarint(want[1][1:])
		if spare := 64 - 7*length; int64(unsigned)<<spare>>spare != int64(constant) || length > 5 {
			t.Fatalf("%d is written as %x", constant, want[1])
		}
		if r := (&reader{data: encode(string(name))}); !slices.Equal(r.sized(), name) || !r.done() {
			t.Fatalf("the name is written as %x", r.data)
		}
	})
}
