// Package condition reads and evaluates the entries of when, preconditions and
// abort_unless: Realm's comparisons and bare paths, and CEL for anything richer.
package condition

import (
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/palisade-dev/palisade/internal/jstext"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// Field names the step field that holds a condition.
type Field string

// The three fields that hold conditions.
const (
	When          Field = "when"
	Preconditions Field = "preconditions"
	AbortUnless   Field = "abort_unless"
)

// missingIsNull reports whether a missing value equals null. A guard or a precondition
// protects a step, so a mistyped path must not satisfy it.
func (f Field) missingIsNull() bool { return f == When }

// Lookup returns the value at a whole path, or a missing value. A path starts
// with a step's name, "run" or "$settlement".
type Lookup = func(path ...string) jsonv.Value

// Condition is one parsed entry. It is immutable and safe for concurrent use.
type Condition struct {
	text  string
	field Field

	left    []string
	op      string      // empty for a bare path
	literal jsonv.Value // the right side, unless that is a path
	right   []string

	cel *celCondition // set in place of the four above
}

// Result is the outcome of one condition, with what a run's record keeps of it.
type Result struct {
	Text       string      // the condition as written
	Passed     bool        // never true when Err is set
	LHSPresent bool        // whether the left side had a value; for CEL, that no missing path stopped it
	Value      jsonv.Value // the left side as recorded: cut and redacted; missing if absent
	// Err is why the condition could not be decided. It fails a guard's run, and
	// its text is then the entry's error, such as "Unresolvable path: a.b". It
	// wraps a *policy.LimitError if CEL ran out of budget.
	Err error
}

type unresolvableError struct{ path []string }

func (e *unresolvableError) Error() string { return "Unresolvable path: " + strings.Join(e.path, ".") }

// String returns the condition as written.
func (c *Condition) String() string { return c.text }

// Paths returns every path that the condition reads, split on dots.
func (c *Condition) Paths() [][]string {
	switch {
	case c.cel != nil:
		return c.cel.paths()
	case c.right != nil:
		return [][]string{c.left, c.right}
	}
	return [][]string{c.left}
}

// Comparison returns the parts of "<path> <op> <literal>". A bare path has an
// empty op. For CEL, and for a comparison of two paths, ok is false.
func (c *Condition) Comparison() (path []string, op string, literal jsonv.Value, ok bool) {
	if c.cel != nil || c.right != nil {
		return nil, "", jsonv.Value{}, false
	}
	return c.left, c.op, c.literal, true
}

// Eval decides the condition.
func (c *Condition) Eval(lookup Lookup) Result {
	if c.cel != nil {
		return c.evalCEL(lookup)
	}
	left := lookup(c.left...)
	result := Result{Text: c.text, LHSPresent: !left.IsZero(), Value: recorded(left)}
	result.Passed, result.Err = c.compare(left, lookup)
	return result
}

func (c *Condition) compare(left jsonv.Value, lookup Lookup) (bool, error) {
	right := c.literal
	isEquality := c.op == "==" || c.op == "!="
	if isEquality && right.Kind() == jsonv.KindNull && (c.field.missingIsNull() || !left.IsZero()) {
		return left.IsNullish() == (c.op == "=="), nil
	}
	if left.IsZero() {
		return false, &unresolvableError{c.left}
	}
	if c.op == "" {
		return left.Truthy(), nil
	}
	if c.right != nil {
		if right = lookup(c.right...); right.IsZero() {
			return false, &unresolvableError{c.right}
		}
	}
	if isEquality {
		equal := left.Kind() == right.Kind() && reflect.DeepEqual(left.Native(), right.Native())
		return equal == (c.op == "=="), nil
	}
	a, leftIsNumber := left.AsNumber()
	b, rightIsNumber := right.AsNumber()
	switch {
	case leftIsNumber && !rightIsNumber && c.right != nil:
		return false, &unresolvableError{c.right}
	case !leftIsNumber || !rightIsNumber:
		return false, &unresolvableError{c.left}
	case a == b:
		return strings.HasSuffix(c.op, "="), nil
	case c.op[0] == '<':
		return a < b, nil
	}
	return a > b, nil
}

const maxRecordedLength = 500

var emailAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\w.+-]+@[\w-]+\.[\w.-]+`)
})

// recorded returns a value in the form that a run's record keeps.
func recorded(value jsonv.Value) jsonv.Value {
	var text string
	switch value.Kind() {
	case jsonv.KindString:
		text = value.Text()
	case jsonv.KindArray, jsonv.KindObject:
		text = value.String()
	default:
		return value
	}
	if head := jstext.Head(text, maxRecordedLength); len(head) < len(text) {
		text = head + "…[truncated]"
	}
	if strings.Contains(text, "@") {
		text = emailAddress().ReplaceAllLiteralString(text, "[REDACTED_EMAIL]")
	}
	return jsonv.String(text)
}
