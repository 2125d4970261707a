package sandbox

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	qjs "github.com/palisade-dev/palisade/internal/quickjs"
)

// A guest's string is Latin-1 or UTF-16, and the host's is WTF-8. The host
// converts in place, many times faster than the engine's own functions.

const highBits = 0x8080808080808080

// asciiPrefix returns the number of bytes before the first that is not ASCII.
func asciiPrefix[T string | []byte](text T) (n int) {
	for ; len(text)-n >= 8; n += 8 {
		t := text[n : n+8]
		word := uint64(t[0]) | uint64(t[1])<<8 | uint64(t[2])<<16 | uint64(t[3])<<24 |
			uint64(t[4])<<32 | uint64(t[5])<<40 | uint64(t[6])<<48 | uint64(t[7])<<56
		if word&highBits != 0 {
			break
		}
	}
	for n < len(text) && text[n] < utf8.RuneSelf {
		n++
	}
	return n
}

// newString returns a string that the caller owns. A byte that is not WTF-8 becomes U+FFFD.
func (in *Instance) newString(text string) handle {
	if asciiPrefix(text) == len(text) {
		h, units := in.allocateString(len(text), false)
		copy(units, text)
		return h
	}
	length, all := 0, rune(0)
	for i := 0; i < len(text); length++ {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = decodeWTF8(text[i:])
		}
		i, all, length = i+size, all|r, length+size/utf8.UTFMax
	}
	wide := all > 0xff
	h, units := in.allocateString(length, wide)
	for i, at := 0, 0; i < len(text); {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = decodeWTF8(text[i:])
		}
		switch i += size; {
		case !wide:
			units[at] = byte(r)
			at++
		case size < utf8.UTFMax:
			binary.LittleEndian.PutUint16(units[at:], uint16(r))
			at += 2
		default:
			high, low := utf16.EncodeRune(r)
			binary.LittleEndian.PutUint32(units[at:], uint32(high|low<<16))
			at += 4
		}
	}
	return h
}

func decodeWTF8(text string) (r rune, size int) {
	if len(text) >= 3 && text[0] == 0xed && text[1]&0xe0 == 0xa0 && text[2]&0xc0 == 0x80 {
		return 0xd000 | rune(text[1]&0x3f)<<6 | rune(text[2]&0x3f), 3
	}
	return utf8.DecodeRuneInString(text)
}

// allocateString returns a string, and its code units to fill in.
func (in *Instance) allocateString(length int, wide bool) (handle, []byte) {
	if length > qjs.MaxStringLength {
		in.memory.exceeded()
	}
	if wide {
		at := in.allocated(in.invoke32(qjs.AllocateString, in.Context, uint64(length), 1))
		return tagged(tagString, at), in.bytes(at+qjs.StringUnits, 2*uint64(length))
	}
	at := in.allocated(in.invoke32(qjs.AllocateString, in.Context, uint64(length), 0))
	units := in.bytes(at+qjs.StringUnits, uint64(length)+1)
	units[length] = 0
	return tagged(tagString, at), units[:length]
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
	if !wide && asciiPrefix(units) == len(units) {
		return string(units)
	}
	var small [256]byte
	text := small[:0]
	if len(units) > len(small)/2 {
		text = make([]byte, 0, len(units)+len(units)/2)
	}
	return string(appendText(text, units, wide))
}

// appendText appends code units as WTF-8. A low surrogate joins a high one that ends text.
func appendText(text, units []byte, wide bool) []byte {
	if !wide {
		for _, unit := range units {
			text = utf8.AppendRune(text, rune(unit))
		}
		return text
	}
	for ; len(units) >= 2; units = units[2:] {
		switch r := rune(binary.LittleEndian.Uint16(units)); {
		case r < utf8.RuneSelf:
			text = append(text, byte(r))
		case r < 0x800:
			text = append(text, 0xc0|byte(r>>6), 0x80|byte(r)&0x3f)
		case r&0xfc00 == 0xdc00 && endsInHighSurrogate(text):
			last := len(text) - 3
			high, _ := decodeWTF8(string(text[last:]))
			text = utf8.AppendRune(text[:last], utf16.DecodeRune(high, r))
		default:
			text = append(text, 0xe0|byte(r>>12), 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
		}
	}
	return text
}

func endsInHighSurrogate(text []byte) bool {
	n := len(text)
	return n >= 3 && text[n-3] == 0xed && text[n-2]&0xf0 == 0xa0
}
