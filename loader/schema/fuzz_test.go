package schema_test

import (
	"errors"
	"testing"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/testnode"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/schema"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// verdict is "valid", "invalid" or "refused", or empty where a limit was met.
func verdict(source, value jsonv.Value) (string, error) {
	var problems []schema.Problem
	s, err := schema.Compile(source)
	if err == nil {
		problems, err = s.Validate(value)
	}
	switch {
	case errors.As(err, new(*policy.LimitError)):
		return "", err
	case err != nil:
		return "refused", err
	case len(problems) > 0:
		return "invalid", nil
	}
	return "valid", nil
}

// A pattern may be refused, but one that is accepted means what it means on Node.
func FuzzPatternsAgreeWithNode(f *testing.F) {
	// Left to itself V8 also tries the middle of a surrogate pair, which the standard does not.
	node := testnode.NewReference(f, ".", `(source, text) => {
		try { new RegExp(source, "u") } catch { return "refused" }
		return new RegExp("^[^]*?(?:" + source + ")", "u").test(text) ? "valid" : "invalid";
	}`)
	f.Add(`^(?<x>[\w-]\u{41})\k<x>{1,2}(?!\p{L})`, "aAaA")
	f.Add(`(?<=\bé|[^\s\d])(a*?|\cJ)\1$`, "é\n\n")
	f.Add(`^[\x41-\u005a\b]{2,}.\P{Script=Greek}(?:\0|[^])\B`, "AZ😀a\u2028")
	f.Add(`(?<n>a?)(?<n>a?)`, "")
	f.Add(`(?<1>a)`, "a")
	f.Add(`(())\k<0>`, "")
	f.Add(`^(?:(?<n>a)|(?<n>b))\k<n>$`, "bb")
	f.Fuzz(func(t *testing.T, source, text string) {
		if !utf8.ValidString(source) || !utf8.ValidString(text) || len(source) > 60 || len(text) > 12 { // Node backtracks without a limit
			return
		}
		got, _ := verdict(jsonv.Object(jsonv.F("pattern", jsonv.String(source))), jsonv.String(text))
		if got == "" || got == "refused" {
			return
		}
		var want string
		if node.Call(t, &want, source, text); got != want {
			t.Fatalf("got %s, and Node %s", got, want)
		}
	})
}

// Whatever both accept as a schema, both judge alike.
func FuzzAgreesWithAjv(f *testing.F) {
	const folder = "../../testdata/packages"
	testnode.RequireInstalled(f, folder+"/node_modules/ajv")
	node := testnode.NewReference(f, folder, `(source, value) => {
		const ajv = (globalThis.ajv ??= new (require("ajv"))({ logger: false }));
		try { return ajv.validate(JSON.parse(source), JSON.parse(value)) ? "valid" : "invalid" } catch { return "" } finally { ajv.removeSchema() }
	}`)
	for _, c := range readCases(f, "ajv.jsonl")[:60] {
		f.Add(c.Get("schema").String(), c.Lookup("values", "0", "value").String())
	}
	f.Fuzz(func(t *testing.T, source, data string) {
		parsed, sourceErr := jsonv.Parse(source)
		value, valueErr := jsonv.Parse(data)
		if sourceErr != nil || valueErr != nil || !utf8.ValidString(source) || !utf8.ValidString(data) {
			return
		}
		got, err := verdict(parsed, value)
		if err != nil {
			return
		}
		var want string
		if node.Call(t, &want, source, data); want != "" && got != want {
			t.Fatalf("got %s, and Ajv %s", got, want)
		}
	})
}
