package intl

import (
	"math"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

const (
	maxTime     = 8.64e15 // milliseconds either side of 1970 that a Date can hold
	maxDateText = 1 << 16
)

// fromLocal returns the instant at which the host's clocks show a time. One that they
// skip or show twice is read with the offset from before the change.
func fromLocal(c op.Context, args op.Args) (sandbox.Value, error) {
	wall := args.Number(0)
	if math.IsNaN(wall) || math.Abs(wall) > 2*maxTime {
		return math.NaN(), nil
	}
	local := c.Zone()
	offsetAt := func(ms float64) float64 {
		_, seconds := time.UnixMilli(int64(ms)).In(local).Zone()
		return float64(seconds / 60 * 60_000) // whole minutes, as the engine's getters use
	}
	const day = 24 * 3600 * 1000
	before, after := offsetAt(wall-day), offsetAt(wall+day)
	if offsetAt(wall-before) != before && offsetAt(wall-after) == after {
		return clipped(wall - after), nil
	}
	return clipped(wall - before), nil
}

func clipped(ms float64) float64 {
	if math.Abs(ms) > maxTime {
		return math.NaN()
	}
	return ms
}

// parseDate is Date.parse.
func parseDate(c op.Context, args op.Args) (sandbox.Value, error) {
	text, _, _ := strings.Cut(args.String(0), "\x00") // where V8 stops reading
	d := dateText{rest: text}
	if len(d.rest) > maxDateText {
		return math.NaN(), nil
	}
	// Lone surrogates are letters like any other.
	if d.rest = string([]rune(d.rest)); !d.read() || len(d.day) == 0 {
		return math.NaN(), nil
	}
	wall, ok := d.wallTime()
	switch {
	case !ok, d.zoneHours > math.MaxInt32/3600:
		return math.NaN(), nil
	case d.zoneSign == 0:
		return fromLocal(c, op.Args{wall})
	}
	return clipped(wall - float64(d.zoneSign*(d.zoneHours*60+max(0, d.zoneMinutes)))*60_000), nil
}

func (d *dateText) wallTime() (float64, bool) {
	d.day, d.clock = append(d.day, 1, 1), append(d.clock, 0, 0, 0, 0)
	var year, month, day int
	switch n, yearFirst := d.day, d.iso || d.day[0] < 1 || d.day[0] > 31; {
	case d.month == 0 && yearFirst:
		year, month, day = n[0], n[1], n[2]
	case d.month == 0:
		month, day, year = n[0], n[1], n[2]
	case yearFirst:
		year, month, day = n[0], d.month, n[1]
	default:
		day, month, year = n[0], d.month, n[1]
	}
	if !d.iso && 0 <= year && year < 100 {
		year = 1950 + (year+50)%100
	}
	hour, minute, second, ms := d.clock[0], d.clock[1], d.clock[2], d.clock[3]
	ok := 1 <= month && month <= 12 && 1 <= day && day <= 31 && year < 1e6 && minute < 60 && second < 60 && ms < 1000 &&
		(hour < 24 || hour == 24 && minute+second+ms == 0) && (d.meridiem == "" || hour <= 12)
	switch d.meridiem {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	return float64(time.Date(year, time.Month(month), day, hour, minute, second, ms*1e6, time.UTC).UnixMilli()), ok
}
