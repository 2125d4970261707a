package intl

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/testnode"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

func FuzzDatesAgreeWithNode(f *testing.F) {
	node := testnode.NewReference(f, ".", `Date.parse`)
	for _, seed := range []string{
		"2026-03-04T09:30:00.123+01:00", "+002026-03", "Wed, 04 Mar 2026 09:30:00 -0800 (PST)", "3/4/26 9:30 pm EST", "March 4, 2026 24:00 GMT+1:30",
		"\x000", "-0000004", "-000000.5", "-000000-01-01T00:00:00Z", "2026-03-04\x00x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		want := math.NaN() // null leaves it so
		node.Call(t, &want, text)
		value, err := parseDate(guestIn{zone: time.UTC}, op.Args{text})
		if got := value.(float64); err != nil || got != want && math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 0 {
			t.Fatalf("got %.0f, %v, and Node %.0f", got, err, want)
		}
	})
}

// An amount or a date is refused, or is what Node prints.
func FuzzFormatsAgreeWithNode(f *testing.F) {
	node := testnode.NewReference(f, ".", `(request, value) => {
		const { class: name, locales, options } = JSON.parse(request);
		try { return new Intl[name](locales, options).format(value) } catch (error) { return String(error) }
	}`)
	formats := []string{
		`"NumberFormat","options":{}`, `"NumberFormat","options":{"style":"currency","currency":"EUR"}`,
		`"NumberFormat","options":{"style":"currency","currency":"JPY","currencySign":"accounting"}`,
		`"NumberFormat","options":{"style":"percent","maximumFractionDigits":"1"}`, `"NumberFormat","options":{"notation":"compact"}`,
		`"NumberFormat","options":{"maximumSignificantDigits":"3","signDisplay":"exceptZero"}`,
		`"DateTimeFormat","options":{"timeZone":"UTC"}`, `"DateTimeFormat","options":{"timeZone":"America/New_York","dateStyle":"long","timeStyle":"short"}`,
	}
	for i, locale := range []string{"en-US", "de-DE", "fr", "en-IN", "ja-JP", "es", "en-GB-u-hc-h12", "pt-BR"} {
		f.Add(locale, uint8(i), 1234567.895)
	}
	f.Fuzz(func(t *testing.T, locale string, format uint8, value float64) {
		if !utf8.ValidString(locale) || math.IsNaN(value) || math.IsInf(value, 0) {
			return
		}
		tag, _ := json.Marshal(locale)
		request := `{"locales":[` + string(tag) + `],"class":` + formats[int(format)%len(formats)] + "}"
		got, err := Operations()["intl.format"](guestIn{zone: time.UTC}, op.Args{request, value})
		if errors.As(err, new(sandbox.Throw)) {
			return
		}
		if text, ok := got.(string); ok && strings.Contains(request, "DateTimeFormat") {
			got = strings.ReplaceAll(text, "\u202f", " ") // as the guest does
		}
		var want string
		if node.Call(t, &want, request, value); got != want {
			t.Fatalf("%s: got %q, %v, and Node %q", request, got, err, want)
		}
	})
}
