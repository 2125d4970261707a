package engine

import (
	"strconv"
	"unicode/utf16"

	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// storable refuses a value that is too large or too deep to store and read back.
func storable(value jsonv.Value, limits policy.Limits) *policy.LimitError {
	switch tooLong, tooDeep := value.Exceeds(int64(limits.Output)); {
	case tooLong:
		return limits.OutputExceeded()
	case tooDeep:
		return &policy.LimitError{Limit: "nesting", Value: strconv.Itoa(jsonv.MaxDepth) + " levels"}
	}
	return nil
}

// tokenEstimate is Realm's: a quarter of the JSON's length in JavaScript.
func tokenEstimate(value jsonv.Value) int {
	length := 0
	for _, r := range value.String() {
		length += utf16.RuneLen(r)
	}
	return (length + 3) / 4
}
