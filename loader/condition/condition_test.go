package condition_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/loader/condition"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

var state, _ = jsonv.Parse(`{
	"a": {"n": 50, "zero": 0, "s": "hello world", "three": "3", "nil": null, "yes": true, "empty": [], "big": 1000000,
		"day": "2026-03-04", "none": "(none)", "host": "example.com", "url": "http://a.b/c", "tag": "[urgent]", "odd": "x && y",
		"items": [{"n": 1}, {"n": 2}], "map": {"x": 1, "y": 2}, "mail": ["to jo@example.com"]},
	"b": {"n": 50, "map": {"y": 2, "x": 1}}, "check-stock": {"in-stock": true},
	"run": {"params": {"limit": 60}}, "$settlement": {"a": {"failed": false}}}`)

func isStep(name string) bool { return name == "skipped" || !state.Get(name).IsZero() }

func eval(t *testing.T, field condition.Field, text string) condition.Result {
	t.Helper()
	c, err := condition.Parse(field, text, isStep)
	if err != nil {
		t.Errorf("%s: %v", text, err)
		return condition.Result{Err: err}
	}
	return c.Eval(state.Lookup)
}

func TestMeansTheSameInEveryField(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"a.n == 50", "a.n==50.0", "a.n == 5e1", "a.n == 0x32", "a.n == 050", "a.n >= 50", "a.n < Infinity", "a.zero < .5", "a.n > -1",
			"a.s == hello world", `a.s == "hello world"`, "a.three == '3'", "a.three != 3", "a.yes == true", "a.odd == 'x && y'", "a.s != 'a and b'",
			"a.day == 2026-03-04", "a.none == (none)", "a.host == example.com", "a.url == http://a.b/c", "a.tag == [urgent]", "a.s != it's",
			"a.nil == null", "a.nil != 'x'", "!has($settlement.skipped.failed)", "$settlement.a.failed == false",
			"a.items.length == 2", "a.items.1.n == 2", "a.n == b.n", "a.map == b.map", "a.n < run.params.limit", "run.params.limit == 60",

			"a.n == 50.0 && b.n == 50", "a.n * 0.3 == 15", "a.n / 4 == 12.5", "a.n % 7 == 1", "a.n == 5 * 10", "a.n == b.n + 0", "a.n > size(a.items)",
			"size(a.s) + 1 == 12", "a.items[1].n == 2", "a.items[size(a.items) - 1].n == 2", "a.items.length * 2 == 4", "a.empty == []", "100-a.n == 50",
			"a.items.exists(i, i.n > 1)", "a.items.exists_one(i, i.n == 1)", "a.items.map(i, i.n * 2) == [2, 4]", "a.map.all(k, a.map[k] > 0)",
			"a.items.filter(i, has(i.n)).size() == 2", "a.s.startsWith('hello')", "a.s.matches('^h.*d$')", "a.n in [1, 50]", "'x' in a.map",
			"check-stock.in-stock && !$settlement.a.failed", "!has(a.x) && has(a.nil)", "!has(a.x) || a.x > 1", "null == a.nil", "int(a.three) == 3",
			"(a.yes ? 1 : 2) == 1", "string(a.big) == '1000000'", `a.s + "a.n" == 'hello worlda.n'`, "type(a.n) == double", "{50: true}[a.n]",
			"timestamp(a.day + 'T00:00:00Z').getFullYear() == 2026",
		},
		false: {
			"a.n != 50", "a.n > 50", "a.n == '50'", "a.s == 'Hello world'", "a.nil != null", "a.n == null", "a.empty == 0",
			"a.n != b.n", "a.n > 1 && b.n > 50", "has(a.x) && a.x > 1", "!a.yes", "a.n == run.fast",
		},
	} {
		for _, text := range texts {
			for _, field := range []condition.Field{condition.When, condition.Preconditions, condition.AbortUnless} {
				if r := eval(t, field, text); r.Passed != want || r.Err != nil {
					t.Errorf("%s: %s: got %v, %v", field, text, r.Passed, r.Err)
				}
			}
		}
	}
}

func TestMissingEqualsNullOnlyInWhen(t *testing.T) {
	for text, want := range map[string]bool{
		"a.x == null": true, "null == a.x": true, "a.x == null || a.x > 1": true, "$settlement.skipped.failed == null": true, "a.x != null": false,
	} {
		if r := eval(t, condition.When, text); r.Passed != want || r.Err != nil {
			t.Errorf("when: %s: got %v, %v", text, r.Passed, r.Err)
		}
		for _, field := range []condition.Field{condition.Preconditions, condition.AbortUnless} {
			if r := eval(t, field, text); r.Passed || r.Err == nil || !strings.HasPrefix(r.Err.Error(), "Unresolvable path: ") {
				t.Errorf("%s: %s: got %v, %v", field, text, r.Passed, r.Err)
			}
		}
	}
}

func TestBarePaths(t *testing.T) {
	for text, want := range map[string]bool{"a.yes": true, "a.empty": true, "a.zero": false, "a.nil": false, "a.x": false, "a.zero ==": true} {
		if r := eval(t, condition.When, text); r.Passed != want {
			t.Errorf("%s: got %v", text, r.Passed)
		}
	}
}

func TestGuardsNeverPassOnAnError(t *testing.T) {
	for text, want := range map[string]string{
		"a.x": "Unresolvable path: a.x", "a.x != 1": "Unresolvable path: a.x", "a.s > 1": "Unresolvable path: a.s",
		"a.s.length > 1": "Unresolvable path: a.s.length", "a.n != b.x": "Unresolvable path: b.x", "a.n > a.s": "Unresolvable path: a.s",
		"a.x > 1 || a.yes": "Unresolvable path: a.x", "!(a.nil.x == 1)": "Unresolvable path: a.nil.x",
		"a.s > 1 || a.yes": "no such overload", "a.n / a.zero > 1": "division by zero", "a.n + 1": "not true or false",
		"a.items.exists(i, i.x || i.n == 2)": "no such key", "a.s % 2 == 0": "no such overload",
	} {
		if r := eval(t, condition.AbortUnless, text); r.Passed || r.Err == nil || !strings.Contains(r.Err.Error(), want) {
			t.Errorf("%s: got %v, %v, want %s", text, r.Passed, r.Err, want)
		}
	}
	if r := eval(t, condition.When, "skipped.ok || a.yes"); !r.Passed {
		t.Errorf("a skipped step hid the other side of ||: %v", r.Err)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		" ": "non-empty", "a.yes": "must be a comparison", "a.n === 1": "write '=='", "a.n !== 1": "write '!='", "a.n = 1": "write '=='",
		"a.n > 1 and b.n > 1": "unsupported 'and'", "a.yes or b.yes": "unsupported 'or'", "1 < a.n < 5": "multiple comparison operators",
		"a.s == open && a.yes": "'open' is not a step", "a.s.shout()": "unknown function 'shout'", "a.yes b.n": "'b.n'", "a.n > b.n +": "Syntax error",
		"a.items.all(b, b.n > 0)": "loop variable 'b'", "a.items.all(__1, b.n > 0)": "reserved",
		strings.Repeat("(", 200) + "a.yes" + strings.Repeat(")", 200): "recursion",
		strings.Repeat("a.yes && ", 50_000) + "true":                  "length limit",
	} {
		if _, err := condition.Parse(condition.Preconditions, text, isStep); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %.200v, want %s", text, err, want)
		}
	}
}

func TestPaths(t *testing.T) {
	for text, want := range map[string]string{
		"a.n == b.n": "[[a n] [b n]]", "a.n == c.n": "[[a n]]",
		"has(a.x) && a.items.all(i, i.n < run.params.limit) && 'b.n' != ''": "[[a x] [a items] [run params limit]]",
	} {
		if c, err := condition.Parse(condition.When, text, isStep); err != nil || fmt.Sprint(c.Paths()) != want {
			t.Errorf("%s: got %v, %v", text, c.Paths(), err)
		}
	}
}

func TestRecordedValue(t *testing.T) {
	if r := eval(t, condition.When, "a.mail"); !r.LHSPresent || r.Value.Text() != `["to [REDACTED_EMAIL]"]` {
		t.Errorf("got %+v", r)
	}
	if r := eval(t, condition.When, "a.x == null"); r.LHSPresent || !r.Value.IsZero() {
		t.Errorf("got %+v", r)
	}
	c, _ := condition.Parse(condition.When, "a.s", isStep)
	r := c.Eval(func(...string) jsonv.Value { return jsonv.String(strings.Repeat("é", 501)) })
	if r.Value.Text() != strings.Repeat("é", 500)+"…[truncated]" {
		t.Errorf("got %s", r.Value)
	}
}

func TestCostIsBounded(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(i, ", 9) + "true" + strings.Repeat(")", 9) + " || true",
		"[[a.s]" + strings.Repeat(".map(x, x+x+x+x)", 20) + "] == []",
		"[a.items]" + strings.Repeat(".map(x, [x,x,x,x])", 20) + " == []",
		"[a.items]" + strings.Repeat(".map(x, x+x+x+x)", 20) + " == []",
	} {
		r := eval(t, condition.When, text)
		if _, ok := errors.AsType[*policy.LimitError](r.Err); !ok || r.Passed || !r.LHSPresent {
			t.Errorf("%.50s: got %v, %v", text, r.Passed, r.Err)
		}
	}
}

func FuzzCondition(f *testing.F) {
	for _, seed := range []string{"a.n >= 0x1f", `a.s == "x`, "has(a.x) || a.items.map(i, i.n % 2)[0] == 1", `r'\' + '''a.n''' == $settlement.a`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := condition.Parse(condition.AbortUnless, text, isStep)
		if err != nil {
			return
		}
		r := c.Eval(state.Lookup)
		if r.Passed && r.Err != nil || r.Text != text {
			t.Errorf("got %+v", r)
		}
		// What a guard can decide means the same in the other fields.
		for _, field := range []condition.Field{condition.When, condition.Preconditions} {
			if other, err := condition.Parse(field, text, isStep); r.Err == nil && err == nil && other.Eval(state.Lookup).Passed != r.Passed {
				t.Errorf("a guard gives %v, and %s the opposite", r.Passed, field)
			}
		}
	})
}
