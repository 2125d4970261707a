package compress

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// plainGuest has no secrets, and all the time that it needs.
type plainGuest struct{ op.Context }

func (plainGuest) Limits() policy.Limits         { return policy.DefaultLimits() }
func (plainGuest) Poll() error                   { return nil }
func (plainGuest) FindPlaceholder([]byte) []byte { return nil }

// inPieces wipes each piece after its step, as the guest may.
func inPieces(t *rapid.T, settings string, input []byte) (result []byte) {
	s, err := newStream(op.Args{settings})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	step := func(piece []byte, then int) {
		out, err := s.run(plainGuest{}, piece, then)
		if err != nil {
			t.Fatal(err)
		}
		clear(piece)
		result = append(result, out.([]byte)...)
	}
	for piece := range slices.Chunk(bytes.Clone(input), rapid.IntRange(1, 99).Draw(t, "size")) {
		step(piece, rapid.IntRange(thenMore, thenFlush).Draw(t, "then"))
	}
	step(nil, thenEnd)
	return result
}

func TestAnyPiecesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom([]string{"gzip", "deflate", "deflate-raw", "brotli", "zstd"}).Draw(t, "format")
		data := bytes.Repeat(rapid.SliceOfN(rapid.Byte(), 0, 50).Draw(t, "data"), 5)
		packed := inPieces(t, `{"level":3,"format":"`+format+`"}`, data)
		if got := inPieces(t, `{"decode":true,"format":"`+format+`"}`, packed); !bytes.Equal(got, data) {
			t.Fatalf("got %x, want %x", got, data)
		}
	})
}
