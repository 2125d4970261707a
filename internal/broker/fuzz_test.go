package broker

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// Among any text, a secret is masked in its usual encodings, and alike in a whole text and in a stream.
func FuzzScrub(f *testing.F) {
	f.Add(`{"a":"\u00`, `/+" é%41`, `\n&amp;%2`, uint8(3))
	f.Fuzz(func(t *testing.T, before, middle, after string, size uint8) {
		const start = "Qk7ZxW"
		value := start + middle + "p9Vm"
		if !utf8.ValidString(middle) || len(middle) > 100 || strings.Contains(before+after, start) {
			return
		}
		sc := scrubberOf(value)
		quoted, _ := json.Marshal(value)
		for _, form := range []string{value, url.QueryEscape(value), string(quoted), base64.StdEncoding.EncodeToString([]byte(value))} {
			text, stream := before+" "+form+" "+after, scrubStream{scrubber: sc}
			var streamed []byte
			for chunk := range slices.Chunk([]byte(text), int(size)+1) {
				streamed = append(streamed, stream.next(chunk, false)...)
			}
			for _, clean := range []string{sc.text(text), string(append(streamed, stream.next(nil, true)...))} {
				if strings.Contains(clean, start) || strings.Contains(clean, form) {
					t.Fatalf("%q is masked as %q", text, clean)
				}
			}
		}
	})
}
