package intl

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
)

// guestIn is a guest on a host in some zone. The differential tests compare the answers with Node's.
type guestIn struct {
	op.Context
	zone *time.Location
}

func (g guestIn) Zone() *time.Location { return g.zone }
func (guestIn) Caller() string         { return "handler.mjs:3" }

func TestWhatCannotBeExactIsRefusedByName(t *testing.T) {
	for _, c := range []struct {
		name, request string
		args          op.Args
	}{
		{"pl-PL", `{"class":"NumberFormat","locales":["pl-PL","en"]}`, nil},
		{"de-CH", `{"class":"NumberFormat","locales":["de-CH"]}`, nil},
		{"arab", `{"class":"NumberFormat","locales":["en-u-nu-arab"]}`, nil},
		{"hebrew", `{"class":"DateTimeFormat","options":{"timeZone":"UTC","calendar":"hebrew"}}`, nil},
		{"PST", `{"class":"DateTimeFormat","options":{"timeZone":"PST"}}`, nil},
		{"word", `{"class":"Segmenter","options":{"granularity":"word"}}`, nil},
		{"U+4E2D", `{"class":"Collator"}`, op.Args{"中", "文"}},
	} {
		_, err := Operations()["intl.call"](guestIn{}, append(op.Args{c.request}, c.args...))
		for _, want := range []string{c.name, "ERR_NOT_SUPPORTED", "handler.mjs:3"} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want an error with %q", c.request, err, want)
			}
		}
	}
}

func TestLocalTimeAroundChangesOfTheClocks(t *testing.T) {
	for _, c := range [][3]string{
		{"America/New_York", "2024-03-10 02:30", "2024-03-10T07:30:00Z"},
		{"America/New_York", "2024-03-10 03:30", "2024-03-10T07:30:00Z"},
		{"America/New_York", "2024-11-03 01:30", "2024-11-03T05:30:00Z"},
		{"America/New_York", "2024-11-03 02:30", "2024-11-03T07:30:00Z"},
		{"Australia/Sydney", "2024-04-07 02:30", "2024-04-06T15:30:00Z"},
	} {
		zone, err := time.LoadLocation(c[0])
		if err != nil {
			t.Fatal(err)
		}
		ms, _ := parseDate(guestIn{zone: zone}, op.Args{c[1]})
		if got := time.UnixMilli(int64(ms.(float64))).UTC().Format(time.RFC3339); got != c[2] {
			t.Errorf("%s in %s is %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestNoArgumentsPanic(t *testing.T) {
	operations := Operations()
	requests := []string{
		"", `{"class":"NumberFormat","options":{"notation":"compact"}}`, `{"class":"DateTimeFormat","options":{"timeZone":"CET","timeZoneName":"longGeneric"}}`,
		`{"class":"Collator"}`, `{"class":"PluralRules"}`, `{"class":"RelativeTimeFormat"}`, `{"class":"DisplayNames","options":{"type":"region"}}`,
	}
	argument := rapid.OneOf(rapid.Float64().AsAny(), rapid.String().AsAny(), rapid.StringMatching(`[-+0-9e.:T (zam]{0,20}`).AsAny())
	rapid.Check(t, func(t *rapid.T) {
		a, b := argument.Draw(t, "a"), argument.Draw(t, "b")
		for _, name := range []string{"format", "parts", "call", "locale", "parseDate", "fromLocal"} {
			_, _ = operations["intl."+name](guestIn{zone: time.UTC}, op.Args{a, b})
			for _, request := range requests {
				_, _ = operations["intl."+name](guestIn{zone: time.UTC}, op.Args{request, a, b})
			}
		}
	})
}
