package sandbox

import (
	qjs "github.com/palisade-dev/palisade/internal/quickjs"
	"github.com/palisade-dev/palisade/internal/wtf8"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// The host converts strings itself, many times faster than the engine's own functions.

// smallText is how much is converted on the stack.
const smallText = 256

// hostConverts leaves a vast string to the engine, which polls as it works, and whose copy counts as the guest's memory.
func (in *Instance) hostConverts(size int) bool {
	return policy.Size(size) <= min(32*policy.MiB, in.memory.heapLimit/4)
}

// newString returns a string that the caller owns. A byte that is not WTF-8 becomes U+FFFD.
func (in *Instance) newString(text string) handle {
	if wtf8.IsASCII(text) {
		return stringFromUnits(in, text, false)
	}
	units, wide := wtf8.ToUTF16(make([]byte, smallText), text)
	if !wide {
		units = wtf8.LowBytes(units)
	}
	return stringFromUnits(in, units, wide)
}

// stringFromUnits takes UTF-16 if wide, and otherwise Latin-1.
func stringFromUnits[T ~string | ~[]byte](in *Instance, units T, wide bool) handle {
	var shift uint64
	if wide {
		shift = 1
	}
	length := uint64(len(units)) >> shift
	if length > qjs.MaxStringLength {
		in.memory.exceeded()
	}
	at := in.allocated(in.invoke32(qjs.AllocateString, in.Context, length, shift))
	if wide {
		copy(in.bytes(at+qjs.StringUnits, 2*length), units)
	} else {
		copyIn(in, at+qjs.StringUnits, units)
	}
	return tagged(tagString, at)
}

// codeUnits returns a view of the string at an address, which is no rope.
func (in *Instance) codeUnits(at uint64) (units []byte, wide bool) {
	length, start := in.uint32At(at+qjs.StringLength), at+qjs.StringUnits
	switch in.uint32At(at+qjs.StringFlags) >> qjs.StringKindShift & 3 {
	case qjs.StringSlice:
		start = in.uint32At(start) + qjs.StringUnits + in.uint32At(at+qjs.SliceStart)
	case qjs.StringIndirect:
		start = in.uint32At(start)
	}
	if length&qjs.StringIsWide != 0 {
		return in.bytes(start, 2*(length&^qjs.StringIsWide)), true
	}
	return in.bytes(start, length), false
}

func textOf(units []byte, wide bool) string {
	if !wide && wtf8.IsASCII(units) {
		return string(units)
	}
	return string(appendText(make([]byte, 0, smallText), units, wide))
}

func appendText(text, units []byte, wide bool) []byte {
	if wide {
		return wtf8.AppendUTF16(text, units)
	}
	return wtf8.AppendLatin1(text, units)
}
