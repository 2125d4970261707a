// Package wtf8 converts between JavaScript's strings, which are Latin-1 or
// little-endian UTF-16, and ours, which are UTF-8 with three bytes for a lone surrogate.
package wtf8

import (
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// SurrogateLead is the first byte of every surrogate, and of some other characters.
const SurrogateLead = 0xed

// DecodeRune is utf8.DecodeRuneInString, with surrogates.
func DecodeRune(text string) (r rune, size int) {
	if len(text) >= 3 && text[0] == SurrogateLead && text[1]&0xe0 == 0xa0 && text[2]&0xc0 == 0x80 {
		return 0xd000 | rune(text[1]&0x3f)<<6 | rune(text[2]&0x3f), 3
	}
	return utf8.DecodeRuneInString(text)
}

// AppendRune is utf8.AppendRune, with surrogates.
func AppendRune(text []byte, r rune) []byte {
	if utf16.IsSurrogate(r) {
		return append(text, SurrogateLead, 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
	}
	return utf8.AppendRune(text, r)
}

// IsASCII reports whether text is the same in Latin-1 and UTF-8.
func IsASCII[T string | []byte](text T) bool {
	for ; len(text) >= 8; text = text[8:] {
		word := uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
			uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
		if word&0x8080808080808080 != 0 {
			return false
		}
	}
	var all byte
	for i := range len(text) {
		all |= text[i]
	}
	return all < utf8.RuneSelf
}

// AppendLatin1 appends the characters that units stand for.
func AppendLatin1(text, units []byte) []byte {
	at := len(text)
	text = slices.Grow(text, 2*len(units))[:at+2*len(units)]
	for _, unit := range units {
		// No branch, since binary data would defeat its prediction.
		isLong := unit >> 7
		text[at], text[at+1] = unit^(unit^(0xc0|unit>>6))&-isLong, unit&0xbf
		at += 1 + int(isLong)
	}
	return text[:at]
}

// AppendUTF16 appends the characters that units stand for. A low surrogate joins a high one that ends text.
func AppendUTF16(text, units []byte) []byte {
	for text = slices.Grow(text, len(units)); len(units) >= 2; units = units[2:] {
		switch r := rune(binary.LittleEndian.Uint16(units)); {
		case r < utf8.RuneSelf:
			text = append(text, byte(r))
		case r < 0x800:
			text = append(text, 0xc0|byte(r>>6), 0x80|byte(r)&0x3f)
		case r&0xfc00 == 0xdc00 && endsInHighSurrogate(text):
			last := len(text) - 3
			high, _ := DecodeRune(string(text[last:]))
			text = utf8.AppendRune(text[:last], utf16.DecodeRune(high, r))
		default:
			text = append(text, 0xe0|byte(r>>12), 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
		}
	}
	return text
}

func endsInHighSurrogate(text []byte) bool {
	n := len(text)
	return n >= 3 && text[n-3] == SurrogateLead && text[n-2]&0xf0 == 0xa0
}

// ToUTF16 returns text's code units, in buffer if they fit, and whether any is beyond Latin-1.
// A byte that is not WTF-8 becomes U+FFFD.
func ToUTF16(buffer []byte, text string) (units []byte, wide bool) {
	units = slices.Grow(buffer[:0], 2*len(text))
	var all rune
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		switch {
		case r < utf8.RuneSelf:
		case r >= 0xc2 && r < 0xe0 && i+1 < len(text) && text[i+1]&0xc0 == 0x80:
			r, size = r&0x1f<<6|rune(text[i+1]&0x3f), 2
		default:
			if r, size = DecodeRune(text[i:]); size == utf8.UTFMax {
				high, low := utf16.EncodeRune(r)
				units, r = binary.LittleEndian.AppendUint16(units, uint16(high)), low
			}
		}
		units = binary.LittleEndian.AppendUint16(units, uint16(r))
		i, all = i+size, all|r
	}
	return units, all > 0xff
}

// LowBytes keeps the low byte of each UTF-16 code unit, in place.
func LowBytes(units []byte) []byte {
	for i := range len(units) / 2 {
		units[i] = units[2*i]
	}
	return units[:len(units)/2]
}
