package schema

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// A budget bounds work. Passing it panics with a *policy.LimitError, which
// withinLimits recovers, so that no "not" can mistake the stop for a misfit.
type budget struct {
	steps       int
	patternTime time.Duration
}

const bytesPerStep = 16

func (b *budget) spend(steps int) {
	if b.steps += steps; b.steps > maxSteps {
		exceed("schema work", fmt.Sprint(maxSteps, " steps"))
	}
}

// get is object.Get, charged for hashing or comparing the key.
func (b *budget) get(object jsonv.Value, key string) jsonv.Value {
	b.spend(1 + len(key)/bytesPerStep)
	return object.Get(key)
}

func exceed(limit, value string) { panic(&policy.LimitError{Limit: limit, Value: value}) }

func withinLimits(work func()) (err error) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case *policy.LimitError:
			err = stop
		default:
			panic(stop)
		}
	}()
	work()
	return nil
}

// A check applies one keyword to a value and reports whether the value fits.
type check func(v *validation, value jsonv.Value, at *place) bool

// A node is a compiled schema or subschema.
type node struct {
	typeCheck check // nil if there is no type, or a group checks it
	groups    []group
}

// A group holds the checks for one kind of value, or for all if kind is empty.
type group struct {
	kind      string
	checks    []check
	otherwise check // reports the wrong type, if the schema demands this kind
}

// A site is one keyword of a schema.
type site struct {
	scope   scope
	keyword string
}

type finding struct {
	site    *site
	at      *place
	message string
	params  []jsonv.Field
}

type validation struct {
	*budget
	trying   bool // inside a branch whose failure may be forgiven
	halted   bool // Ajv's code would have returned by now, so nothing more is reported
	depth    int
	findings []finding
}

func (v *validation) run(root *node, value jsonv.Value) (problems []Problem, err error) {
	if err := withinLimits(func() { v.apply(root, value, nil) }); err != nil {
		return nil, err
	}
	size := 0
	for _, f := range v.findings {
		p := Problem{
			InstancePath: f.at.pointer(),
			SchemaPath:   f.site.scope.schemaPath() + "/" + f.site.keyword,
			Keyword:      f.site.keyword,
			Params:       jsonv.Object(f.params...),
			Message:      f.message,
		}
		problems = append(problems, p)
		if size += len(p.InstancePath) + len(p.SchemaPath) + len(p.Message); size > 1<<20 {
			break // enormous keys are not worth repeating
		}
	}
	return problems, nil
}

// fail records a misfit and returns false.
func (v *validation) fail(s *site, at *place, message string, params ...jsonv.Field) bool {
	v.spend(4 + len(message)/bytesPerStep)
	if !v.halted && len(v.findings) < maxReported {
		v.findings = append(v.findings, finding{s, at, message, params})
	}
	v.halted = !v.trying
	return false
}

func (v *validation) apply(n *node, value jsonv.Value, at *place) bool {
	v.spend(2)
	if v.depth++; v.depth > maxRecursion {
		exceed("schema recursion", fmt.Sprint(maxRecursion, " levels"))
	}
	fits := n.typeCheck == nil || n.typeCheck(v, value, at)
	for _, g := range n.groups {
		if v.halted {
			break
		}
		if g.kind == "" || hasType(value, g.kind) {
			fits = v.each(len(g.checks), func(i int) bool { return g.checks[i](v, value, at) }) && fits
		} else if g.otherwise != nil {
			fits = g.otherwise(v, value, at)
		}
		if !fits {
			break
		}
	}
	v.depth--
	return fits
}

// each runs count tests, stopping at the first misfit.
func (v *validation) each(count int, test func(i int) bool) bool {
	for i := range count {
		if v.spend(1); !test(i) {
			return false
		}
	}
	return true
}

// try applies a branch whose failure need not be the value's.
func (v *validation) try(n *node, value jsonv.Value, at *place) bool {
	outer := v.trying
	v.trying = true
	fits := v.apply(n, value, at)
	v.trying = outer
	return fits
}

// probe is try without findings.
func (v *validation) probe(n *node, value jsonv.Value, at *place) bool {
	mark := len(v.findings)
	fits := v.try(n, value, at)
	v.findings = v.findings[:mark]
	return fits
}

// call applies a schema that Ajv compiles into a function of its own, where a
// misfit ends that function only.
func (v *validation) call(n *node, value jsonv.Value, at *place) bool {
	outer := v.trying
	v.trying = false
	fits := v.apply(n, value, at)
	v.trying, v.halted = outer, false
	return fits
}

func hasType(value jsonv.Value, name string) bool {
	if n, ok := value.AsNumber(); ok {
		return !math.IsInf(n, 0) && !math.IsNaN(n) && (name == "number" || name == "integer" && n == math.Trunc(n))
	}
	return value.Kind().String() == name
}

func hasAnyType(value jsonv.Value, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return hasType(value, name) })
}

// identity returns text that two values share exactly when they are equal.
func (b *budget) identity(value jsonv.Value) string { return string(b.appendIdentity(nil, value)) }

func (b *budget) appendIdentity(dst []byte, value jsonv.Value) []byte {
	b.spend(4 + len(value.Text())/bytesPerStep)
	switch value.Kind() {
	case jsonv.KindString:
		dst = strconv.AppendInt(append(dst, '"'), int64(len(value.Text())), 10)
		return append(append(dst, ':'), value.Text()...)
	case jsonv.KindArray:
		dst = append(dst, '[')
		for _, item := range value.Items() {
			dst = append(b.appendIdentity(dst, item), ',')
		}
		return append(dst, ']')
	case jsonv.KindObject:
		b.spend(8 * len(value.Fields()))
		fields := slices.Clone(value.Fields())
		slices.SortFunc(fields, func(x, y jsonv.Field) int { return strings.Compare(x.Key, y.Key) })
		dst = append(dst, '{')
		for _, f := range fields {
			dst = append(b.appendIdentity(b.appendIdentity(dst, jsonv.String(f.Key)), f.Value), ',')
		}
		return append(dst, '}')
	case jsonv.KindNumber:
		n, _ := value.AsNumber()
		return append(dst, jsonv.FormatNumber(n)...)
	}
	return value.AppendJSON(dst)
}
