package jsonv

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
)

type longestWrite struct {
	strings.Builder
	longest int
}

func (w *longestWrite) Write(text []byte) (int, error) {
	w.longest = max(w.longest, len(text))
	return w.Builder.Write(text)
}

func TestLongTextIsWrittenInParts(t *testing.T) {
	const row, rows = `{"name":"é\n","sizes":[1,2.5]}`, 20_000
	text := "[" + strings.Join(slices.Repeat([]string{row}, rows), ",") + "]"
	value, err := Parse(text)
	if err != nil || value.String() != text || value.Hash() != fmt.Sprintf("%x", sha256.Sum256([]byte(text))) {
		t.Fatalf("the text or its hash differs (%v)", err)
	}
	var out longestWrite
	if err := value.WriteIndented(&out); err != nil || out.String() != value.Indented()+"\n" || out.longest > 2*chunk {
		t.Errorf("%d bytes were written, %d of them at once (%v)", out.Len(), out.longest, err)
	}
}
