package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A translator checks a pattern against JavaScript's grammar under the u flag,
// and respells it so that both Go engines give it JavaScript's meaning.
type translator struct {
	rest         string
	backtracking bool     // write for regexp2
	names        []string // of the capturing groups so far
	earlier      []string // of all capturing groups, from the pass before
	byName       []string // the groups that back-references name
	highest      int      // of the groups that they number
	open         []openGroup
	taken        []string // the names that a group here may not have: those of other alternatives are free
	err          error
}

type openGroup struct {
	repeatable bool
	before     int      // how many names were taken as it opened
	setAside   []string // the names of its earlier alternatives
}

func translate(source string, backtracking bool) (string, error) {
	// A back-reference may precede its group, so a first pass finds the groups.
	first := &translator{rest: source}
	first.run()
	t := &translator{rest: source, backtracking: backtracking, earlier: first.names}
	translated := t.run()
	for _, name := range t.byName {
		if !slices.Contains(t.names, name) {
			t.fail("Invalid named capture referenced")
		}
	}
	if t.highest > len(t.names) {
		t.fail("Invalid escape")
	}
	return translated, t.err
}

func (t *translator) fail(reason string) {
	if t.err == nil {
		t.err = errors.New(reason)
	}
	t.rest = ""
}

func (t *translator) take(prefix string) (taken bool) {
	t.rest, taken = strings.CutPrefix(t.rest, prefix)
	return taken
}

// takeUntil consumes text up to and including end, and returns what came before it.
func (t *translator) takeUntil(end, reason string) string {
	text, rest, found := strings.Cut(t.rest, end)
	if t.rest = rest; !found || text == "" {
		t.fail(reason)
	}
	return text
}

func (t *translator) run() string {
	var out strings.Builder
	for t.rest != "" {
		term, repeatable := t.term()
		out.WriteString(term)
		if repeatable {
			out.WriteString(t.quantifier())
		}
	}
	if len(t.open) > 0 {
		t.fail("Unterminated group")
	}
	return out.String()
}

func (t *translator) term() (text string, repeatable bool) {
	switch r := t.next(); r {
	case '^':
		return "^", false
	case '|':
		inner := &openGroup{}
		if len(t.open) > 0 {
			inner = &t.open[len(t.open)-1]
		}
		inner.setAside, t.taken = append(inner.setAside, t.taken[inner.before:]...), t.taken[:inner.before]
		return "|", false
	case '$':
		return `\z`, false
	case '.':
		return `[^\n\r` + "\u2028\u2029]", true
	case '[':
		return t.class(), true
	case '(':
		return t.group(), false
	case ')':
		if len(t.open) == 0 {
			t.fail("Unmatched ')'")
			return "", false
		}
		closed := t.open[len(t.open)-1]
		t.open, t.taken = t.open[:len(t.open)-1], append(t.taken, closed.setAside...)
		return ")", closed.repeatable
	case '*', '+', '?', '{':
		t.fail("Nothing to repeat")
	case ']', '}':
		t.fail("Lone quantifier brackets")
	case '\\':
		return t.escapedTerm()
	default:
		return literal(r), true
	}
	return "", false
}

func (t *translator) group() string {
	for _, opener := range []string{"?:", "?=", "?!", "?<=", "?<!"} {
		if t.take(opener) {
			t.open = append(t.open, openGroup{repeatable: opener == "?:", before: len(t.taken)})
			return "(" + opener
		}
	}
	name := ""
	if t.take("?<") {
		name = t.takeUntil(">", "Invalid capture group name")
		t.claim(name)
	} else if t.take("?") {
		t.fail("Invalid group")
	}
	t.names, t.open = append(t.names, name), append(t.open, openGroup{repeatable: true, before: len(t.taken)})
	return "("
}

func (t *translator) claim(name string) {
	for i, r := range name {
		starts := r == '$' || r == '_' || unicode.In(r, unicode.L, unicode.Nl)
		if !starts && (i == 0 || !unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)) {
			t.fail("Invalid capture group name")
		}
	}
	if slices.Contains(t.taken, name) {
		t.fail("Duplicate capture group name")
	}
	t.taken = append(t.taken, name)
}

func (t *translator) quantifier() (text string) {
	switch {
	case t.rest == "":
		return ""
	case strings.IndexByte("*+?", t.rest[0]) >= 0:
		text = string(t.next())
	case t.take("{"):
		low, high, isRange := strings.Cut(t.takeUntil("}", "Incomplete quantifier"), ",")
		least := t.count(low)
		text = fmt.Sprintf("{%d}", least)
		if isRange && high == "" {
			text = fmt.Sprintf("{%d,}", least)
		} else if isRange {
			most := t.count(high)
			if most < least {
				t.fail("numbers out of order in {} quantifier")
			}
			text = fmt.Sprintf("{%d,%d}", least, most)
		}
	default:
		return ""
	}
	if t.take("?") {
		text += "?"
	}
	return text
}

func (t *translator) count(digits string) uint64 {
	n, err := strconv.ParseUint(digits, 10, 30) // out of range gives the largest, which no text reaches
	if errors.Is(err, strconv.ErrSyntax) {
		t.fail("Incomplete quantifier")
	}
	return n
}

func (t *translator) escapedTerm() (text string, repeatable bool) {
	const word = "[0-9A-Z_a-z]" // regexp2's own \b counts every letter
	digits := t.rest[:len(t.rest)-len(strings.TrimLeft(t.rest, "0123456789"))]
	switch {
	case !t.backtracking && (strings.HasPrefix(t.rest, "b") || strings.HasPrefix(t.rest, "B")):
		return `\` + string(t.next()), false
	case t.take("b"):
		return "(?:(?<=" + word + ")(?!" + word + ")|(?<!" + word + ")(?=" + word + "))", false
	case t.take("B"):
		return "(?:(?<=" + word + ")(?=" + word + ")|(?<!" + word + ")(?!" + word + "))", false
	case t.take("k<"):
		name := t.takeUntil(">", "Invalid capture group name")
		t.byName = append(t.byName, name)
		// Of the groups with one name at most one has matched, and the others stand for nothing.
		var all []string
		for i, other := range t.earlier {
			if other == name {
				all = append(all, t.backReference(strconv.Itoa(i+1)))
			}
		}
		return "(?:" + strings.Join(all, "") + ")", true
	case digits != "" && digits[0] != '0':
		t.take(digits)
		number, _ := strconv.Atoi(digits) // out of range gives the largest
		t.highest = max(t.highest, number)
		return t.backReference(digits), true
	}
	r, set := t.escape()
	if set != "" {
		return "[" + set + "]", true
	}
	return literal(r), true
}

func (t *translator) backReference(number string) string {
	if !t.backtracking {
		return `\k` // Go's engine refuses this, but would read \12 as octal
	}
	return `(?:\` + number + ")"
}
