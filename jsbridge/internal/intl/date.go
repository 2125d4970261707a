package intl

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// components are DateTimeFormat's options, by field: pairs of a value and its pattern letters.
var components = [fieldCount]string{
	fieldEra: "narrow GGGGG long GGGG short GGG", fieldYear: "2-digit yy numeric y", fieldMonth: "narrow MMMMM long MMMM short MMM 2-digit MM numeric M",
	fieldWeekday: "narrow EEEEE long EEEE short E", fieldDay: "2-digit dd numeric d", fieldPeriod: "narrow BBBBB long BBBB short B",
	fieldHour: "2-digit hh numeric h", fieldMinute: "2-digit mm numeric m", fieldSecond: "2-digit ss numeric s",
	fieldZone: "long zzzz short z longOffset OOOO shortOffset O longGeneric vvvv shortGeneric v",
}

func hourLetter(cycle string) string {
	return map[string]string{"h11": "K", "h12": "h", "h23": "H", "h24": "k"}[cycle]
}

type dateFormat struct {
	*request
	zone     *zone
	tokens   []token
	calendar string
}

func newDateFormat(r *request) service {
	f := &dateFormat{request: r, calendar: "gregory"}
	if cmp.Or(r.Options["calendar"], r.asked["ca"]) == indianCalendar {
		f.calendar = indianCalendar
	}
	r.only("ca", "calendar", f.calendar)
	r.only("nu", "numberingSystem", "latn")
	cycle := f.readHourCycle()
	var err error
	if f.zone, err = zoneNamed(r.Options["timeZone"]); err != nil {
		r.fail(err)
		return nil
	}
	r.report("calendar", f.calendar)
	r.report("numberingSystem", "latn")
	r.report("timeZone", cmp.Or(map[string]string{"Etc/UTC": "UTC", "Etc/GMT": "UTC"}[f.zone.name], f.zone.name))
	want := f.readComponents()
	r.choice("formatMatcher", "", "basic", "best fit")
	dateStyle, timeStyle := r.choice("dateStyle", "", "full", "long", "medium", "short"), r.choice("timeStyle", "", "full", "long", "medium", "short")
	styled := dateStyle+timeStyle != ""
	var pattern string
	switch {
	case !styled:
		f.addDefaults(&want)
		want[fieldHour] = strings.Repeat(hourLetter(cycle), len(want[fieldHour]))
		pattern = newPatternFinder(r.data).find(strings.Join(want[:], ""))
	case want != skeleton{}, r.Needs == "date" && timeStyle != "", r.Needs == "time" && dateStyle != "":
		r.fail(typeError("Invalid option : option"))
	default:
		pattern = f.stylePattern(dateStyle, timeStyle, cycle)
	}
	if f.calendar == indianCalendar && !f.allowsIndian(want) {
		r.fail(lacking("The calendar %q, in this format or locale,", f.calendar))
	}
	if pattern == "" {
		r.fail(lacking("A date format with the fields %q and not the ones between them", strings.Join(want[:], "")))
	}
	pattern = rewrite(pattern, fieldHour, func(letters string) string { return strings.Repeat(hourLetter(cycle), len(letters)) })
	f.tokens = tokenize(pattern)
	if timeStyle != "" || want[fieldHour] != "" {
		r.report("hourCycle", cycle)
		r.fields = append(r.fields, jsonv.F("hour12", jsonv.Bool(cycle < "h2")))
	}
	if !styled {
		f.reportComponents()
	}
	r.report("dateStyle", dateStyle)
	r.report("timeStyle", timeStyle)
	return f
}

func (f *dateFormat) readHourCycle() string {
	cycles := []string{"h11", "h12", "h23", "h24"}
	asked := f.choice("hourCycle", "", cycles...)
	switch hour12 := f.Options["hour12"]; {
	case hour12 == "true" && f.tag.region == "JP":
		return "h11"
	case hour12 == "true":
		return "h12"
	case hour12 == "false":
		return "h23"
	}
	return cmp.Or(f.keyword("hc", asked, cycles...), map[string]string{"h": "h12", "H": "h23"}[f.data["hour"]])
}

func (f *dateFormat) readComponents() (want skeleton) {
	for field, pairs := range components {
		words := strings.Fields(pairs)
		if len(words) == 0 {
			continue
		}
		var values []string
		for pair := range slices.Chunk(words, 2) {
			values = append(values, pair[0])
		}
		if value := f.choice(fieldInfo[field].part, "", values...); value != "" {
			want[field] = words[slices.Index(words, value)+1]
		}
	}
	want[fieldFraction] = strings.Repeat("S", f.number("fractionalSecondDigits", 1, 3, 0))
	return want
}

func (f *dateFormat) addDefaults(want *skeleton) {
	hasDate, hasTime := strings.Join(want[fieldYear:fieldPeriod], "") != "", strings.Join(want[fieldPeriod:fieldZone], "") != ""
	if hasDate && f.Needs != "time" || hasTime && f.Needs != "date" {
		return
	}
	if f.Needs != "time" {
		want[fieldYear], want[fieldMonth], want[fieldDay] = "y", "M", "d"
	}
	if f.Needs == "time" || f.Needs == "all" {
		want[fieldHour], want[fieldMinute], want[fieldSecond] = "h", "m", "s"
	}
}

func (f *dateFormat) stylePattern(dateStyle, timeStyle, cycle string) string {
	date, clock := f.data["dateFormats/"+dateStyle], f.data["timeFormats/"+timeStyle]
	pattern := date + clock
	if date != "" && clock != "" {
		pattern = fill(f.data["join/"+dateStyle], clock, date)
	}
	want := skeletonOf(pattern)
	if clock == "" || want[fieldHour][:1] == hourLetter(cycle) {
		return pattern
	}
	// ICU makes such a pattern afresh from the tag, and pads the hour in its own way.
	if inTag := f.asked["hc"]; want[fieldHour] == "HH" && (inTag == "h11" || inTag == "h12") {
		f.fail(lacking("A timeStyle with hc-%s in the locale's tag, and not in the option hourCycle,", inTag))
	}
	want[fieldPeriod], want[fieldHour] = "", strings.Repeat(hourLetter(cycle), len(want[fieldHour]))
	return newPatternFinder(f.data).find(strings.Join(want[:], ""))
}

// reportComponents resolves the options as V8 does: by searching the pattern's text, quoted words and all.
func (f *dateFormat) reportComponents() {
	var pattern string
	for _, t := range f.tokens {
		pattern += t.text
	}
	for _, field := range []int{fieldWeekday, fieldEra, fieldYear, fieldMonth, fieldDay, fieldPeriod, fieldHour, fieldMinute, fieldSecond, fieldFraction, fieldZone} {
		if digits := min(3, strings.Count(pattern, "S")); field == fieldFraction && digits > 0 {
			f.fields = append(f.fields, intField("fractionalSecondDigits", digits))
		}
		pairs := map[int]string{fieldHour: "2-digit HH 2-digit hh numeric H numeric h 2-digit kk numeric k 2-digit KK "}[field] + components[field] + map[int]string{
			fieldEra: " short G", fieldWeekday: " narrow ccccc long cccc short ccc", fieldMonth: " narrow LLLLL long LLLL short LLL 2-digit LL numeric L",
			fieldHour: " numeric K", fieldPeriod: " narrow bbbbb long bbbb short b",
		}[field]
		for pair := range slices.Chunk(strings.Fields(pairs), 2) {
			if strings.Contains(pattern, pair[1]) {
				f.report(fieldInfo[field].part, pair[0])
				break
			}
		}
	}
}

func (f *dateFormat) format(args op.Args) (result parts, err error) {
	ms := args.Number(0)
	if math.IsNaN(ms) || math.Abs(ms) > maxTime {
		return nil, rangeError("Invalid time value")
	}
	instant := time.UnixMilli(int64(ms))
	wall := instant.Add(time.Duration(f.zone.at(instant.Unix()).offset) * time.Second).UTC()
	if f.calendar == indianCalendar {
		return indianDate(wall), nil
	}
	for _, t := range f.tokens {
		switch {
		case t.field == fieldZone:
			if since := namedSince[f.zone.name]; t.text[0] != 'O' && instant.Unix() >= 0 && wall.Year() < since {
				return nil, lacking("The name of the time zone %s before %d", f.zone.name, since)
			}
			result.add("timeZoneName", f.data.zoneLabel(f.zone, instant.Unix(), t.text[0], len(t.text) == 4))
		case t.field >= 0:
			result.add(fieldInfo[t.field].part, f.show(t.text, wall))
		case t.text == "''":
			result.add(literal, "'")
		default:
			result.add(literal, strings.Trim(t.text, "'"))
		}
	}
	return result, nil
}

func (f *dateFormat) show(letters string, wall time.Time) string {
	padded := func(n int) string { return fmt.Sprintf("%0*d", len(letters), n) }
	width, eraWidth := "abbreviated/", "eraAbbr/"
	if len(letters) == 4 {
		width, eraWidth = "wide/", "eraNames/"
	} else if len(letters) == 5 {
		width, eraWidth = "narrow/", "eraNarrow/"
	}
	context := "format/"
	if letters[0] == 'L' || letters[0] == 'c' {
		context = "stand-alone/"
	}
	switch year := max(wall.Year(), 1-wall.Year()); letters[0] {
	case 'G':
		return f.data["eras/"+eraWidth+strconv.Itoa(max(0, min(1, wall.Year())))]
	case 'y':
		if len(letters) == 2 {
			year %= 100
		}
		return padded(year)
	case 'M', 'L':
		if len(letters) < 3 {
			return padded(int(wall.Month()))
		}
		return f.data["months/"+context+width+strconv.Itoa(int(wall.Month()))]
	case 'E', 'c':
		return f.data["days/"+context+width+strings.ToLower(wall.Weekday().String()[:3])]
	case 'd':
		return padded(wall.Day())
	case 'a':
		return f.data["periods/"+width+wall.Format("pm")]
	case 'B':
		return cmp.Or(f.data["periods/"+width+f.dayPeriod(wall)], f.data["periods/"+width+wall.Format("pm")])
	case 'h':
		return padded((wall.Hour()+11)%12 + 1)
	case 'H':
		return padded(wall.Hour())
	case 'k':
		return padded((wall.Hour()+23)%24 + 1)
	case 'K':
		return padded(wall.Hour() % 12)
	case 'm':
		return padded(wall.Minute())
	case 's':
		return padded(wall.Second())
	}
	return wall.Format(".000")[1:][:min(3, len(letters))]
}

// dayPeriod returns CLDR's name for the time of day. It is noon only if the pattern shows no later minute or second.
func (f *dateFormat) dayPeriod(wall time.Time) string {
	showsLater := slices.ContainsFunc(f.tokens, func(t token) bool {
		return t.field == fieldMinute && wall.Minute() != 0 || t.field == fieldSecond && wall.Second() != 0
	})
	if wall.Hour() == 12 && !showsLater && f.data["periodRule/noon"] != "" {
		return "noon"
	}
	now := wall.Format("15:04")
	for _, period := range []string{"morning1", "morning2", "afternoon1", "afternoon2", "evening1", "evening2", "night1", "night2"} {
		if from, before, ok := strings.Cut(f.data["periodRule/"+period], " "); ok && (from <= now && now < before || from > before && (from <= now || now < before)) {
			return period
		}
	}
	return ""
}
