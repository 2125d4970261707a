package yamldoc

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// A resolver returns the value of text under one type, or a missing value.
type resolver func(text string) jsonv.Value

// resolvePlain gives an unquoted, untagged scalar its type.
func resolvePlain(text string) jsonv.Value { return resolveTimestamp(text).Or(resolveUndated(text)) }

func resolveUndated(text string) jsonv.Value {
	resolvers := []resolver{resolveNull, resolveBool}
	if text != "" && strings.IndexByte("0123456789+-.", text[0]) >= 0 {
		resolvers = []resolver{resolveInt, resolveFloat}
	}
	for _, resolve := range resolvers {
		if v := resolve(text); !v.IsZero() {
			return v
		}
	}
	return jsonv.String(text)
}

// resolverOf returns the resolver that a tag asks for, or nil.
func resolverOf(tag string) resolver {
	return map[string]resolver{
		"!!str": jsonv.String, "!!null": resolveNull, "!!bool": resolveBool,
		"!!int": resolveInt, "!!float": resolveFloat, "!!timestamp": resolveTimestamp,
	}[tag]
}

func resolveNull(text string) jsonv.Value {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return jsonv.Null()
	}
	return jsonv.Value{}
}

func resolveBool(text string) jsonv.Value {
	switch text {
	case "true", "True", "TRUE":
		return jsonv.Bool(true)
	case "false", "False", "FALSE":
		return jsonv.Bool(false)
	}
	return jsonv.Value{}
}

// maxIntDigits is more digits than any finite number has, even in binary.
const maxIntDigits = 1100

func resolveInt(text string) jsonv.Value {
	digits, negative := cutSign(text)
	base := 10
	if len(digits) > 2 && digits[0] == '0' {
		if i := strings.IndexByte("box", digits[1]); i >= 0 {
			base, digits = [...]int{2, 8, 16}[i], digits[2:]
		}
	}
	if digits == "" || len(digits) > maxIntDigits || digits[0] == '+' || digits[0] == '-' {
		return jsonv.Value{}
	}
	n, ok := new(big.Int).SetString(digits, base)
	if !ok {
		return jsonv.Value{}
	}
	if negative {
		n.Neg(n)
	}
	f, _ := n.Float64()
	if math.IsInf(f, 0) {
		return jsonv.Value{}
	}
	return jsonv.Number(f)
}

func resolveFloat(text string) jsonv.Value {
	digits, _ := cutSign(text)
	signed := digits != text
	switch digits {
	case ".inf", ".Inf", ".INF":
		return jsonv.Number(math.Inf(1)) // refused, so its sign is of no use
	case ".nan", ".NaN", ".NAN":
		if !signed {
			return jsonv.Number(math.NaN())
		}
	}
	if signed && strings.HasPrefix(digits, ".") || strings.Trim(text, "0123456789+-.eE") != "" {
		return jsonv.Value{}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return jsonv.Value{}
	}
	return jsonv.Number(f)
}

func cutSign(text string) (rest string, negative bool) {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

var timestampPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)` +
		`(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(?:Z|([-+])(\d\d?)(?::(\d\d))?))?)?$`)
})

// resolveTimestamp gives the text that JSON.stringify makes of the Date.
func resolveTimestamp(text string) jsonv.Value {
	if len(text) < len("2006-01-02") || text[4] != '-' {
		return jsonv.Value{}
	}
	m := timestampPattern().FindStringSubmatch(text)
	if m == nil {
		return jsonv.Value{}
	}
	m[7] = (m[7] + "000")[:3]
	part := func(i int) int {
		n, _ := strconv.Atoi(m[i]) // an absent part is 0
		return n
	}
	year, offset := part(1), (part(9)*60+part(10))*60
	if year < 100 {
		year += 1900 // as Date.UTC does
	}
	if m[8] == "-" {
		offset = -offset
	}
	t := time.Date(year, time.Month(part(2)), part(3), part(4), part(5), part(6)-offset, part(7)*1e6, time.UTC)
	return jsonv.String(t.Format("2006-01-02T15:04:05.000Z"))
}
