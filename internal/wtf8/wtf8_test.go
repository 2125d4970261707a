package wtf8

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func FuzzConversions(f *testing.F) {
	for _, seed := range []string{"", "plain text, past eight bytes", "eight byÿ\x00\x7f", "Ā荷😀\xc2\xc1\x80\xf0\x9f", "\x3d\xd8\x00\xde\x00\xde\x3d\xd8\xff\x07\x00\x08"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var latin1 []rune
		for _, b := range data {
			latin1 = append(latin1, rune(b))
		}
		text := string(AppendLatin1([]byte("a"), data))[1:]
		if units, wide := ToUTF16(nil, text); text != string(latin1) || wide || !bytes.Equal(LowBytes(units), data) || IsASCII(data) != (text == string(data)) {
			t.Errorf("as Latin-1 it is %q", text)
		}

		even, seam := data[:len(data)&^1], len(data)/4*2
		text = string(AppendUTF16(nil, even))
		if units, _ := ToUTF16(nil, text); !bytes.Equal(units, even) || text != string(AppendUTF16(AppendUTF16(nil, even[:seam]), even[seam:])) {
			t.Errorf("as UTF-16 it is %q", text)
		}

		if text = string(data); strings.IndexByte(text, SurrogateLead) < 0 {
			runes := []rune(text)
			want, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode(runes))
			units, wide := ToUTF16(nil, text)
			if !bytes.Equal(units, want) || wide != slices.ContainsFunc(runes, func(r rune) bool { return r > 0xff }) || string(AppendUTF16(nil, units)) != string(runes) {
				t.Errorf("as UTF-8 its units are %x", units)
			}
		}
	})
}
