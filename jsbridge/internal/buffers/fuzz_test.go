package buffers

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/testnode"
	"github.com/palisade-dev/palisade/internal/wtf8"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

// Node's decoders forgive much, and code relies on what they make of it.
func FuzzCodecsAgreeWithNode(f *testing.F) {
	node := testnode.NewReference(f, ".", `(text, data, name) =>
		[Buffer.from(text, name), Buffer.from(Buffer.from(data, "base64").toString(name), "utf16le")].map((bytes) => bytes.toString("base64"))`)
	names := []string{"utf8", "latin1", "ascii", "utf16le", "hex", "base64", "base64url"}
	for i := range names {
		f.Add("aGk-_ /+\n=é=😀f", []byte("\xed\xa0\xbd\xf0\x9f\x98\xc3\xa9\x00\xd8a"), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, data []byte, which uint8) {
		if !utf8.ValidString(text) {
			return
		}
		name := names[int(which)%len(names)]
		var want [2][]byte
		node.Call(t, &want, text, append([]byte{}, data...), name)
		encoded, _ := encode(noSecrets{}, op.Args{text, name})
		decoded, _ := decodeToText(data, name)
		units, _ := encode(noSecrets{}, op.Args{decoded, "utf16le"})
		if got := (op.Args{encoded, units}); !bytes.Equal(got.Bytes(0), want[0]) || !bytes.Equal(got.Bytes(1), want[1]) {
			t.Fatalf("%s: got %x, and Node %x", name, got, want)
		}
	})
}

// decodeToText gives the string that the guest would pass back.
func decodeToText(data []byte, name string) (sandbox.Value, error) {
	decoded, err := decode(nil, op.Args{bytes.Clone(data), name})
	if units, ok := decoded.(sandbox.CodeUnits); ok && units.Wide {
		decoded = string(wtf8.AppendUTF16(nil, units.Data))
	} else if ok {
		decoded = string(wtf8.AppendLatin1(nil, units.Data))
	}
	return decoded, err
}

type noSecrets struct{ op.Context }

func (noSecrets) FindPlaceholder([]byte) []byte { return nil }
