package jsonv

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
)

func TestTextMatchesJSONStringify(t *testing.T) {
	for input, want := range map[string]string{
		`{"b":1,"2":0,"10":1,"01":2,"4294967295":3}`: `{"2":0,"10":1,"b":1,"01":2,"4294967295":3}`,
		`{"a":1,"b":2,"a":3}`:                        `{"a":3,"b":2}`,
		`[1.0,1e21,1e-7,-0,1e999,0.000001,1.5e300]`:  `[1,1e+21,1e-7,0,null,0.000001,1.5e+300]`,
		`[123456789012345680000,9007199254740993]`:   `[123456789012345680000,9007199254740992]`,
		`"<>&\u2028\/\u007f\u001f\n"`:                "\"<>&\u2028/\x7f\\u001f\\n\"",
		`"\ud83d\ude00 \ud83d \uDE00\ud83d"`:         `"😀 \ud83d \ude00\ud83d"`,
		" [ { } , [ ] ]\r\n":                         `[{},[]]`,
	} {
		v, err := Parse(input)
		if err != nil || v.String() != want {
			t.Errorf("%s gave %s, %v; want %s", input, v, err, want)
		}
	}
	nested := Object(F("a", Array(Int(1), Object())), F("gone", Value{}), F("b", Array()))
	if got, want := nested.Indented(), "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": []\n}"; got != want {
		t.Errorf("indented: %s", got)
	}
	if got := FormatNumber(math.NaN()) + FormatNumber(math.Inf(-1)); got != "NaN-Infinity" {
		t.Error(got)
	}
}

func TestHashesMatchRealm(t *testing.T) {
	for text, want := range map[string]string{
		`{}`: "44136fa3", `{"ok":true,"n":2}`: "74226cb0", `{"b":1,"2":0}`: "018c7677",
		`{"grade":"B","pallets":3}`: "bed507e0",
	} {
		if v, _ := Parse(text); !strings.HasPrefix(v.Hash(), want) {
			t.Errorf("%s hashed to %s", text, v.Hash())
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for input, want := range map[string]string{
		"{\n  'a': 1}":            `expected a key in double quotes but found '\'' at line 2, column 3`,
		`[1,]`:                    `expected a value but found ']' at line 1, column 4`,
		``:                        `expected a value but the text ends at line 1, column 1`,
		strings.Repeat("[", 1001): `nesting exceeds the limit of 1000 levels at line 1, column 1001`,
	} {
		if _, err := Parse(input); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSmallTextCannotTakeMuchMemory(t *testing.T) {
	if _, err := Parse("[" + strings.Repeat("0,", MaxValues) + "0]"); err == nil || !strings.Contains(err.Error(), "limit of 4000000 values") {
		t.Errorf("got %v", err)
	}
	deepAndWide := strings.Repeat("[", 900) + strings.Repeat("0,", 30_000) + "0" + strings.Repeat("]", 900)
	if v, _ := Parse(deepAndWide); v.Indented() != deepAndWide {
		t.Errorf("%d bytes were indented to %d", len(deepAndWide), len(v.Indented()))
	}
}

func TestLookup(t *testing.T) {
	v, _ := Parse(`{"a":[{"b":null}],"s":"text"}`)
	for path, want := range map[string]Kind{
		"a.0.b": KindNull, "a.length": KindNumber, "a.1": KindMissing, "a.00": KindMissing,
		"s.length": KindMissing, "a.0.b.c": KindMissing,
	} {
		if got := v.Lookup(strings.Split(path, ".")...).Kind(); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestParseAgreesWithEncodingJSON(t *testing.T) {
	pieces := []string{"{", "}", "[", "]", ",", ":", `"a"`, `"1"`, `"é\n"`, `"`, `\`, "0", "12", "-", ".5", "e2", "true", "null", " ", `{"a":`, "[1,"}
	rapid.Check(t, func(t *rapid.T) {
		agreesWithEncodingJSON(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 7).Draw(t, "pieces"), ""))
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`{"a":[1,2.5e3,"x\u00e9"],"2":null}`)
	f.Fuzz(func(t *testing.T, text string) { agreesWithEncodingJSON(t, text) })
}

func agreesWithEncodingJSON(t rapid.TB, text string) {
	v, err := Parse(text)
	if (err == nil) != json.Valid([]byte(text)) && len(text) <= MaxDepth {
		t.Fatalf("%q: %v", text, err)
	}
	var want, again any
	if err != nil || json.Unmarshal([]byte(text), &want) != nil {
		return
	}
	if err := json.Unmarshal([]byte(v.String()), &again); err != nil || !reflect.DeepEqual(again, want) {
		t.Fatalf("%q came back as %s", text, v)
	}
}
