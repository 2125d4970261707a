package intl

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/jstext"
)

// This file reads a date's text as Node does. The standard covers only the ISO form, and engines differ on the rest.

// dateText collects what a text says.
type dateText struct {
	rest        string
	day, clock  []int
	month       int    // if it was named
	meridiem    string // "am", "pm" or empty
	iso         bool
	zoneSign    int // 0 for local time
	zoneHours   int
	zoneMinutes int // -1 while they are still to come
}

var (
	isoDay = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([-+]\d{6}|\d{4})(?:-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01]))?)?`)
	})
	isoClock = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[Tt](\d\d):(\d\d)(?::(\d\d)(?:\.(\d+))?)?(?:([Zz])|([-+])([01]\d|2[0-3]):?([0-5]\d))?$`)
	})
)

func wholeNumber(digits string) int {
	digits = strings.TrimLeft(digits, "0")
	n, _ := strconv.Atoi(digits[:min(9, len(digits))])
	return n
}

func milliseconds(fraction string) int { return wholeNumber((fraction + "000")[:3]) }

func signOf(text string) int {
	if strings.HasPrefix(text, "-") {
		return -1
	}
	return 1
}

func (d *dateText) take(belongs func(rune) bool) (taken string) {
	rest := strings.TrimLeftFunc(d.rest, belongs)
	taken, d.rest = d.rest[:len(d.rest)-len(rest)], rest
	return taken
}

func (d *dateText) skip(symbol string) (found bool) {
	d.rest, found = strings.CutPrefix(d.rest, symbol)
	return found
}

func (d *dateText) next() rune {
	r, _ := utf8.DecodeRuneInString(d.rest)
	return r
}

func inWord(r rune) bool { return r >= 'A' && !jstext.IsSpace(r) }

// read takes as much of the ISO form as there is, and then whatever follows it.
func (d *dateText) read() bool {
	if after, noYear := strings.CutPrefix(d.rest, "-000000"); noYear {
		if after == "" || !isDigit(rune(after[0])) {
			d.rest = after // Node drops it, and reads on
		}
	} else if m := isoDay().FindStringSubmatch(d.rest); m != nil {
		whole := d.rest
		d.day, d.rest = []int{signOf(m[1]) * wholeNumber(strings.TrimLeft(m[1], "+-"))}, d.rest[len(m[0]):]
		for _, digits := range slices.DeleteFunc(m[2:], func(s string) bool { return s == "" }) {
			d.day = append(d.day, wholeNumber(digits))
		}
		switch clock := isoClock().FindStringSubmatch(d.rest); {
		case isDigit(d.next()): // the last number was longer than ISO's
			d.day, d.rest = nil, whole
		case d.rest == "":
			d.iso, d.zoneSign = true, 1
		case clock != nil:
			d.iso, d.clock = true, []int{wholeNumber(clock[1]), wholeNumber(clock[2]), wholeNumber(clock[3]), milliseconds(clock[4])}
			if clock[5]+clock[6] != "" {
				d.zoneSign, d.zoneHours, d.zoneMinutes = signOf(clock[6]), wholeNumber(clock[7]), wholeNumber(clock[8])
			}
			return true
		case len(d.day) < 3:
			d.skip("-")
		}
	}
	for ok := true; d.rest != ""; {
		switch r := d.next(); {
		case isDigit(r):
			ok = d.readNumber()
		case inWord(r):
			ok = d.readWord()
		case r == '(':
			d.skipComment()
		case (r == '+' || r == '-') && (len(d.clock) > 0 || d.zoneSign != 0 && d.zoneHours == 0 && d.zoneMinutes == 0):
			ok = d.readOffset()
		default:
			ok = !d.started() || !strings.ContainsRune("+-)", r)
			d.skip(string(r))
		}
		if !ok {
			return false
		}
	}
	return true
}

func (d *dateText) started() bool { return len(d.day)+len(d.clock) > 0 }

func (d *dateText) skipComment() {
	for depth := 0; d.rest != ""; {
		switch d.rest[0] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if d.rest = d.rest[1:]; depth == 0 {
			return
		}
	}
}

func (d *dateText) endClock(n int) {
	for d.clock = append(d.clock, n); len(d.clock) < 4; {
		d.clock = append(d.clock, 0)
	}
}

func (d *dateText) readNumber() bool {
	n, have := wholeNumber(d.take(isDigit)), len(d.clock)
	fitsClock := (have == 1 || have == 2) && n < 60 || have == 3 && n < 1000
	switch {
	case d.skip("::"):
		d.clock = append(d.clock, n, 0)
		return have == 0
	case d.skip(":"):
		d.clock = append(d.clock, n)
		d.skip(".")
		return have < 4
	case d.skip(".") && fitsClock:
		fraction := d.take(isDigit)
		d.clock = append(d.clock, n)
		d.endClock(milliseconds(fraction))
		return fraction != ""
	case d.zoneMinutes < 0 && n < 60:
		d.zoneMinutes = n
	case fitsClock:
		d.endClock(n)
		return d.rest == "" || jstext.IsSpace(d.next()) || strings.ContainsRune("+-zZ", d.next())
	default:
		d.day = append(d.day, n)
		d.skip("-")
	}
	return len(d.day) <= 3
}

func (d *dateText) readWord() bool {
	word := strings.ToLower(d.take(inWord))
	month := slices.Index([]string{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}, word[:min(3, len(word))])
	hours, isZone := map[string]int{"ut": 0, "utc": 0, "z": 0, "gmt": 0, "edt": 4, "est": 5, "cdt": 5, "cst": 6, "mdt": 6, "mst": 7, "pdt": 7, "pst": 8}[word]
	switch {
	case (word == "am" || word == "pm") && len(d.clock) > 0:
		d.meridiem = word
	case month >= 0:
		d.month = month + 1
		d.skip("-")
	case isZone && d.started():
		d.zoneSign, d.zoneHours, d.zoneMinutes = -1, hours, 0
	default:
		return !d.started() && !isDigit(d.next())
	}
	return true
}

func (d *dateText) readOffset() bool {
	d.zoneSign, d.rest = signOf(d.rest), d.rest[1:]
	digits := d.take(isDigit)
	switch n := wholeNumber(digits); {
	case d.next() == ':':
		d.zoneHours, d.zoneMinutes = n, -1
	case len(digits) == 1 || len(digits) == 2:
		d.zoneHours, d.zoneMinutes = n, 0
	default:
		d.zoneHours, d.zoneMinutes = n/100, n%100
		return len(digits) == 3 || len(digits) == 4
	}
	return true
}
