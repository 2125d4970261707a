package buffers

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
)

// Pairs of these make surrogates, whole and lone.
var awkwardBytes = rapid.SliceOf(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{0xd8, 0xdc, 0xed})))

func TestLosslessEncodingsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"latin1", "utf16le", "hex", "base64", "base64url"}).Draw(t, "encoding")
		data := awkwardBytes.Draw(t, "data")
		if name == "utf16le" {
			data = data[:len(data)&^1]
		}
		text, err := decodeToText(data, name)
		if err != nil {
			t.Fatal(err)
		}
		again, err := encode(nil, op.Args{text, name})
		if err != nil || !bytes.Equal(again.([]byte), data) {
			t.Fatalf("%x became %q and then %x (%v)", data, text, again, err)
		}
	})
}

type unlimited struct{ op.Context }

func (unlimited) Poll() error { return nil }

func TestFindAgreesWithTryingEveryOffset(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOf(rapid.ByteMax(1)).Draw(t, "data")
		needle := rapid.SliceOfN(rapid.ByteMax(1), 1, 4).Draw(t, "needle")
		backward, even := rapid.Bool().Draw(t, "backward"), rapid.Bool().Draw(t, "even")
		want := -1
		for at := range data {
			if bytes.HasPrefix(data[at:], needle) && (!even || at%2 == 0) && (backward || want < 0) {
				want = at
			}
		}
		if got, err := find(unlimited{}, op.Args{data, needle, backward, even}); err != nil || got != want {
			t.Fatalf("found %v (%v), want %d", got, err, want)
		}
	})
}
