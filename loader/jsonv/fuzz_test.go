package jsonv

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/testnode"
)

// Evidence hashes are taken over the text, so it must be Node's, byte for byte.
func FuzzTextAgreesWithNode(f *testing.F) {
	node := testnode.NewReference(f, ".", `(text) => { try { const v = JSON.parse(text); return [JSON.stringify(v), JSON.stringify(v, null, 2)] } catch {} }`)
	f.Add(`{"b":[1e21,1e-7,-0,0.1,1e999],"2":{},"4294967295":[],"__proto__":1,"b":"\ud83d\ude00\ud83d\u2028"}`)
	f.Add("[1,\n\"é\", tru]")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > MaxDepth {
			return
		}
		var want []string
		node.Call(t, &want, text)
		v, err := Parse(text)
		if syntax, refused := errors.AsType[*SyntaxError](err); refused != (want == nil) {
			t.Fatalf("got %v, and Node %q", err, want)
		} else if refused {
			if lines := strings.Split(text, "\n"); syntax.Line < 1 || syntax.Line > len(lines) || syntax.Column < 1 || syntax.Column > len(lines[syntax.Line-1])+1 {
				t.Fatalf("no such place: %v", err)
			}
		} else if v.String() != want[0] || v.Indented() != want[1] {
			t.Fatalf("got %q and %q, and Node %q", v, v.Indented(), want)
		}
	})
}
