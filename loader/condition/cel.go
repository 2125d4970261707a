package condition

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/palisade-dev/palisade/internal/celexpr"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

const variablePrefix = "__"

// celCondition is CEL in which each path has been replaced by a variable, so
// that paths are looked up exactly as in a plain comparison.
type celCondition struct {
	program *celexpr.Program
	reads   map[string]read // by variable
}

type read struct {
	path         []string
	presenceOnly bool // has(path)
	nullable     bool // compared with null
}

func compileCEL(source string, isRoot func(string) bool) (*celCondition, error) {
	if err := celexpr.CheckLength(source); err != nil {
		return nil, err
	}
	tokens := tokenize(source, isRoot)
	var solid []*token
	for i := range tokens {
		if strings.TrimSpace(tokens[i].text) != "" {
			solid = append(solid, &tokens[i])
		}
	}
	// near joins the tokens from i+from to i+to.
	near := func(i, from, to int) (text string) {
		for _, t := range solid[max(i+from, 0):min(i+to+1, len(solid))] {
			text += t.text
		}
		return text
	}

	c := &celCondition{reads: map[string]read{}}
	for i, t := range solid {
		if t.path == nil {
			if strings.HasPrefix(t.text, variablePrefix) && near(i, -1, -1) != "." {
				return nil, fmt.Errorf("names that start with '%s' are reserved", variablePrefix)
			}
			continue
		}
		if slices.Contains([]string{".all(", ".exists(", ".exists_one(", ".map(", ".filter("}, near(i, -3, -1)) {
			return nil, fmt.Errorf("the loop variable '%s' has the name of a step; rename it", t.text)
		}
		before, after := near(i, -3, -1), near(i, 1, 3)
		r := read{path: t.path, nullable: after == "==null" || after == "!=null" || before == "null==" || before == "null!="}
		if near(i, -2, -1) == "has(" && near(i, 1, 1) == ")" {
			r.presenceOnly = true
			solid[i-2].text = ""
		}
		t.text = variablePrefix + strconv.Itoa(len(c.reads))
		c.reads[t.text] = r
	}

	var rewritten strings.Builder
	for _, t := range tokens {
		rewritten.WriteString(t.text)
	}
	var err error
	if c.program, err = celexpr.Compile(rewritten.String()); err != nil {
		return nil, c.restorePaths(err)
	}
	for _, name := range c.program.Variables() {
		if _, isPath := c.reads[name]; !isPath {
			return nil, fmt.Errorf("'%s' is not a step, 'run' or '%s'; text needs quotes here", name, settlementRoot)
		}
	}
	return c, nil
}

// restorePaths puts the author's spelling back into a syntax error.
func (c *celCondition) restorePaths(err error) error {
	parts := strings.Split(err.Error(), "'")
	for i, part := range parts {
		if r, ok := c.reads[part]; ok {
			parts[i] = strings.Join(r.path, ".")
			return errors.New(strings.Join(parts, "'"))
		}
	}
	return err
}

func (c *celCondition) paths() [][]string {
	var paths [][]string
	for _, name := range c.program.Variables() {
		paths = append(paths, c.reads[name].path)
	}
	return paths
}

func (c *Condition) evalCEL(lookup Lookup) Result {
	outcome, err := c.cel.program.Eval(func(name string) (jsonv.Value, error) {
		r := c.cel.reads[name]
		switch value := lookup(r.path...); {
		case r.presenceOnly:
			return jsonv.Bool(!value.IsZero()), nil
		case value.IsZero() && (!r.nullable || !c.field.missingIsNull()):
			return value, &unresolvableError{r.path}
		default:
			return value.Or(jsonv.Null()), nil
		}
	})
	if err == nil && c.field == AbortUnless {
		err = outcome.Ignored // a guard never passes on an error, even beside a true operand
	}
	if unresolvable, ok := errors.AsType[*unresolvableError](err); ok {
		return Result{Text: c.text, Err: unresolvable}
	}
	if err != nil {
		return Result{Text: c.text, LHSPresent: true, Err: &evalError{c.text, err}}
	}
	return Result{Text: c.text, Passed: outcome.True, LHSPresent: true, Value: jsonv.Bool(outcome.True)}
}

type evalError struct {
	condition string
	cause     error
}

// Error cuts and redacts the cause, which can quote a value.
func (e *evalError) Error() string {
	return fmt.Sprintf("Cannot evaluate '%s': %s", e.condition, recorded(jsonv.String(e.cause.Error())).Text())
}

func (e *evalError) Unwrap() error { return e.cause }
