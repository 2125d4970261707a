package intl

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/palisade-dev/palisade/internal/wtf8"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
)

const (
	pollEvery = 1 << 16
	// Texts up to this long are compared without a way to stop.
	quickText   = 1 << 14
	maxCollated = 1 << 20
)

// respelled holds characters that have become accented forms of others since x/text's tables.
var respelled = map[rune]string{
	'Ѓ': "Г\u034f\u0301", 'ѓ': "г\u034f\u0301", 'Ќ': "К\u034f\u0301", 'ќ': "к\u034f\u0301", 'Ў': "У\u034f\u0306", 'ў': "у\u034f\u0306", 'Ї': "І\u034f\u0308", 'ї': "і\u034f\u0308",
	'‘': "'\u0301", '’': "'\u0300", '‚': "'\u0306", '‛': "'\u0302", '“': "\"\u0301", '”': "\"\u0300", '„': "\"\u0306", '‟': "\"\u0302",
}

// weights are a text's three levels in the Unicode Collation Algorithm: letters, accents and case.
// A first-level weight is x/text's in its upper half. The lower half orders what shares one.
type weights [3][]uint64

// An alphabet has each character's weights in one language. They come from x/text,
// whose tables are older than ICU's, so only characters whose order has not changed are trusted.
type alphabet struct {
	sync.Mutex
	source *collate.Collator
	known  map[rune]*weights
}

var alphabets sync.Map

func (a *alphabet) of(r rune) *weights {
	if w := a.known[r]; w != nil {
		return w
	}
	w := &weights{}
	key := a.source.KeyFromString(&collate.Buffer{}, cmp.Or(respelled[r], string(r)))
	for len(key) > 1 && key[0]|key[1] != 0 {
		weight, size := uint64(binary.BigEndian.Uint16(key)), 2
		if weight >= 0x8000 {
			weight, size = weight&0x7fff<<8|uint64(key[2]), 3
		}
		w[0], key = append(w[0], weight<<32), key[size:]
	}
	for key = key[2:]; key[0]|key[1] != 0; key = key[2:] {
		w[1] = append(w[1], uint64(binary.BigEndian.Uint16(key)))
	}
	for _, weight := range key[2:] {
		w[2] = append(w[2], uint64(weight))
	}
	a.known[r] = w
	return w
}

type collator struct {
	*request
	alphabet                                       *alphabet
	sensitivity                                    string
	numeric, upperFirst, byCase, ignorePunctuation bool
}

func newCollator(r *request) service {
	c := &collator{request: r}
	if r.reportChoice("usage", "sort", "search") == "search" && r.tag.language != "en" || r.tag.language == "ja" {
		r.fail(lacking("Comparing text this way in the locale %q", r.tag))
	}
	if collation := cmp.Or(r.Options["collation"], r.asked["co"]); collation != "" {
		r.fail(lacking("The collation %q", collation))
	}
	c.sensitivity = r.reportChoice("sensitivity", "variant", "base", "accent", "case")
	c.ignorePunctuation = r.Options["ignorePunctuation"] == "true"
	c.numeric = r.keyword("kn", r.Options["numeric"], "true", "false") == "true"
	r.fields = append(r.fields, jsonv.F("ignorePunctuation", jsonv.Bool(c.ignorePunctuation)), textField("collation", "default"), jsonv.F("numeric", jsonv.Bool(c.numeric)))
	caseFirst := r.keyword("kf", r.choice("caseFirst", "", "upper", "lower", "false"), "upper", "lower", "false")
	c.upperFirst = r.report("caseFirst", cmp.Or(caseFirst, "false")) == "upper"
	c.byCase = c.sensitivity == "case" || c.upperFirst || caseFirst == "lower"
	if r.tag.language == "sv" && c.byCase {
		r.fail(lacking("Comparing by case in the locale %q", r.tag))
	}
	if r.tag.region != "US" {
		r.tag = r.tag.withoutRegion()
	}
	a, ok := alphabets.Load(r.tag.language)
	if !ok {
		a, _ = alphabets.LoadOrStore(r.tag.language, &alphabet{source: collate.New(language.Make(r.tag.language)), known: map[rune]*weights{}})
	}
	c.alphabet = a.(*alphabet)
	return c
}

func (c *collator) call(ctx op.Context, args op.Args) (sandbox.Value, error) {
	a, b := args.String(0), args.String(1)
	switch size := len(a) + len(b); {
	case a == b:
		return 0.0, nil
	case size > maxCollated:
		return nil, rangeError("The texts to compare are longer than the limit of %d bytes", maxCollated)
	case size > quickText:
		return ctx.Compute(func() (sandbox.Value, error) { return c.compare(a, b) })
	}
	return c.compare(a, b)
}

// comparePlain decides the usual case at once: ASCII texts that first differ in a letter or digit. Otherwise it returns 0.
func (c *collator) comparePlain(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] && a[i] < utf8.RuneSelf {
		i++
	}
	plain := func(text string) bool {
		if i >= len(text) || i+1 < len(text) && text[i+1] >= utf8.RuneSelf { // an accent may follow
			return false
		}
		return 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z' || isDigit(rune(text[i])) && !c.numeric
	}
	if !plain(a) || !plain(b) {
		return 0
	}
	return cmp.Compare(a[i]|0x20, b[i]|0x20)
}

func (c *collator) compare(a, b string) (sandbox.Value, error) {
	if order := c.comparePlain(a, b); order != 0 {
		return float64(order), nil
	}
	x, y := c.weigh(a), c.weigh(b)
	at := 0
	for at < len(x[0]) && at < len(y[0]) && x[0][at] == y[0][at] {
		at++
	}
	if r := doubtful(x[0][at:], y[0][at:]); r != 0 {
		return nil, lacking("Sorting by the character %#U", r)
	}
	order := slices.Compare(x[0][at:], y[0][at:])
	if order == 0 && (c.sensitivity == "accent" || c.sensitivity == "variant") {
		order = slices.Compare(x[1], y[1])
	}
	if order == 0 && (c.sensitivity == "case" || c.sensitivity == "variant") {
		order = slices.Compare(x[2], y[2])
	}
	return float64(order), nil
}

// Characters without trusted weights get one that holds their kind and their code.
const (
	someSymbol = 1 << 30 // after punctuation, before currencies, digits and letters
	someLetter = 2 << 30 // after Latin, Greek and Cyrillic
	someOther  = 3 << 30
	kindMask   = 3 << 30
)

// doubtful returns a character that we cannot place, if the order of two different tails depends on it.
func doubtful(x, y []uint64) rune {
	for _, pair := range [][2][]uint64{{x, y}, {y, x}} {
		own, other := pair[0], pair[1]
		if len(own) == 0 || own[0]&kindMask == 0 {
			continue
		}
		switch kind := own[0] & kindMask; {
		case kind == someOther:
		case len(other) == 0, other[0]&kindMask != kind:
			continue
		}
		return rune(own[0] &^ kindMask & 0xffffffff)
	}
	return 0
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func (c *collator) weigh(text string) (w weights) {
	text = norm.NFC.String(text)
	for level := range w {
		w[level] = make([]uint64, 0, len(text))
	}
	c.alphabet.Lock()
	defer c.alphabet.Unlock()
	zero := c.alphabet.of('0')
	for text != "" {
		r, size := wtf8.DecodeRune(text)
		own := zero
		switch {
		case c.numeric && isDigit(r):
			size = len(text) - len(strings.TrimLeftFunc(text, isDigit))
			digits := strings.TrimLeft(text[:size], "0")
			w[0] = append(w[0], zero[0][0]|uint64(len(digits)))
			for _, digit := range digits {
				w[0] = append(w[0], uint64(digit))
			}
		case !unicode.Is(trusted, r):
			w[0] = append(w[0], untrustedWeight(r, c.alphabet.of('¤')[0][0]))
		case c.ignorePunctuation && (unicode.IsPunct(r) || unicode.IsSpace(r)):
			own = &weights{}
		default:
			own = c.alphabet.of(r)
			w[0] = append(w[0], own[0]...)
		}
		w[1] = append(w[1], own[1]...)
		w[2] = c.appendCase(w[2], own)
		text = text[size:]
	}
	return w
}

func (c *collator) appendCase(level []uint64, own *weights) []uint64 {
	letters := 0
	for _, weight := range own[2] {
		// These third-level weights are the ones that Unicode gives to capitals.
		upper := 8 <= weight && weight <= 12 || weight == 0x1d
		if c.sensitivity == "case" {
			// Only letters count here. In a ligature, an accent may come between them.
			if letters >= len(own[0]) || len(own[0]) > 1 && len(own[2]) > len(own[0]) && weight == 4 && own[2][0] != 4 {
				continue
			}
			letters++
			weight = 0
		}
		if c.byCase && upper != c.upperFirst {
			weight |= 1 << 8
		}
		level = append(level, weight)
	}
	return level
}

func untrustedWeight(r rune, firstCurrency uint64) uint64 {
	switch {
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Arabic, unicode.Hebrew, unicode.Thai, unicode.Devanagari) && unicode.Is(unicode.Lo, r):
		return 0xffffffff<<32 | someLetter | uint64(r)
	case unicode.Is(unicode.So, r) && (0x2600 <= r && r <= 0x27bf || 0x1f300 <= r && r <= 0x1faff):
		return firstCurrency - 1<<32 | someSymbol | uint64(r)
	}
	return someOther | uint64(r)
}

// trusted holds the characters that x/text orders as Node's ICU does.
var trusted = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0, Hi: 0x17e, Stride: 1},
	{Lo: 0x1a0, Hi: 0x1a1, Stride: 1}, {Lo: 0x1af, Hi: 0x1b0, Stride: 1}, {Lo: 0x1cd, Hi: 0x1dc, Stride: 1}, {Lo: 0x218, Hi: 0x21b, Stride: 1},
	{Lo: 0x388, Hi: 0x38a, Stride: 1}, {Lo: 0x38e, Hi: 0x3a1, Stride: 1}, {Lo: 0x3a3, Hi: 0x3ce, Stride: 1},
	{Lo: 0x400, Hi: 0x45f, Stride: 1}, {Lo: 0x1ea0, Hi: 0x1ef9, Stride: 1},
	{Lo: 0x2009, Hi: 0x2015, Stride: 1}, {Lo: 0x2018, Hi: 0x2022, Stride: 1}, {Lo: 0x2026, Hi: 0x2026, Stride: 1}, {Lo: 0x202f, Hi: 0x202f, Stride: 1},
	{Lo: 0x20ac, Hi: 0x20ac, Stride: 1}, {Lo: 0x2122, Hi: 0x2122, Stride: 1}, {Lo: 0xfe0f, Hi: 0xfe0f, Stride: 1}, {Lo: 0xfeff, Hi: 0xfeff, Stride: 1},
}}
