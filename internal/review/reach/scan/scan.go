// Package scan parses one JavaScript file and finds its uses of APIs that reach
// outside the program.
//
// Small inputs can overflow the parser's stack or take it minutes, so a Scanner
// runs it in a child process.
package scan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/palisade-dev/palisade/internal/review/facts"
)

const (
	maxTargets = 50 // for one API in one file; the rest count as computed
	maxUses    = 500
	maxLoads   = 20_000
	maxShown   = 200
	maxRounds  = 16

	wrapperStart, wrapperEnd = "function _(require,module){", "\n}"
)

// Input is one file.
type Input struct {
	Source   string
	CommonJS bool
}

// Position is a place in the Source, counted from 1.
type Position struct{ Line, Column int }

// Use is the first use of an API with one target.
type Use struct {
	Position
	Kind     facts.Capability
	API      string
	Target   string // a host, path, name or command, with * for each unknown part
	Computed bool   // the target is not wholly known
	offset   int
}

// Load is an import or require whose name is known.
type Load struct {
	Position
	Specifier string
	Require   bool
	offset    int
}

// Result is what a file does, in source order.
type Result struct {
	Uses  []Use
	Loads []Load
	// Problem, if not empty, says why the lists are empty or incomplete.
	Problem   string
	ProblemAt Position
}

func analyse(in Input) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			reason, ok := cause.(tooComplex)
			if !ok {
				reason = "it made the analysis fail"
			}
			result = Result{Problem: string(reason)}
		}
	}()
	// In a module <!-- is three operators, but the parser would skip the line.
	source, start := strings.ReplaceAll(in.Source, "<!--", "<! --"), Position{1, 1}
	if in.CommonJS {
		source, start.Column = wrapperStart+in.Source+wrapperEnd, 1-len(wrapperStart)
	}
	// With room for its end mark, the parser slices its tokens from this very buffer.
	buffer := append(make([]byte, 0, len(source)+1), source...)
	tree, err := js.Parse(parse.NewInputBytes(buffer), js.Options{})
	if err != nil {
		if syntax, ok := errors.AsType[*parse.Error](err); ok {
			return Result{Problem: "it could not be parsed: " + Shorten(syntax.Message), ProblemAt: Position{syntax.Line, syntax.Column}}
		}
		return Result{Problem: "it could not be parsed: " + Shorten(err.Error())}
	}
	l := &lowerer{cursor: cursor{source: buffer}, scope: &scope{}}
	if in.CommonJS {
		l.commonJS(tree.List)
	} else {
		l.body(js.Params{}, tree.List, nil, nil)
	}
	for _, assignment := range l.assignments {
		name := assignment[0]
		v := name.scope.find(name.text)
		v.sources = append(v.sources, assignment[1])
		if v == l.scope.variables[name.text] { // a global, which other files can read
			l.site(&node{op: opEither, offset: name.offset, kids: []*node{assignment[1]}})
		}
	}
	return summarise(find(l.sites), source, start)
}

// commonJS lowers the function that was put around a file, whose `this` is the exports.
func (l *lowerer) commonJS(list []js.IStmt) {
	// The parser puts /*! comments first.
	list = slices.DeleteFunc(list, func(s js.IStmt) bool { _, ok := s.(*js.Comment); return ok })
	wrapper, ok := list[0].(*js.FuncDecl)
	if !ok || len(list) > 1 {
		panic(tooComplex("it closes a bracket that it did not open"))
	}
	l.body(wrapper.Params, wrapper.Body.List, nil, []*node{constant(global("require")), constant(global("module"))})
}

// find visits the sites until what the variables may be has settled.
func find(sites []*node) *finder {
	for round := 1; round <= maxRounds; round++ {
		f := &finder{evaluator: evaluator{round: round}}
		for _, site := range sites {
			f.visit(site)
		}
		if !f.unsettled {
			return f
		}
	}
	panic(tooComplex("its variables depend on each other too deeply"))
}

func summarise(f *finder, source string, start Position) Result {
	result := Result{Uses: distinct(f.uses), Loads: f.loads}
	slices.SortStableFunc(result.Loads, func(a, b Load) int { return cmp.Compare(a.offset, b.offset) })
	if len(result.Uses) > maxUses || len(result.Loads) > maxLoads {
		result.Problem = fmt.Sprintf("only its first %d uses and %d imports are listed", maxUses, maxLoads)
		result.Uses, result.Loads = result.Uses[:min(len(result.Uses), maxUses)], result.Loads[:min(len(result.Loads), maxLoads)]
	}
	at := locator(source, start)
	for i, use := range result.Uses {
		result.Uses[i].Position = at(use.offset)
	}
	at = locator(source, start)
	for i, load := range result.Loads {
		result.Loads[i].Position = at(load.offset)
	}
	return result
}

// distinct keeps the first use of each API and target. A bare mention, such as
// an import, is dropped if there is a use that says more.
func distinct(uses []Use) []Use {
	slices.SortStableFunc(uses, func(a, b Use) int { return cmp.Compare(a.offset, b.offset) })
	bare := func(use Use) bool { return use.Target == "" && !use.Computed }
	detailed := map[string]bool{}
	for _, use := range uses {
		detailed[use.API] = detailed[use.API] || !bare(use)
		for i, r := range use.API {
			if r == '.' {
				detailed[use.API[:i]] = true
			}
		}
	}
	var kept []Use
	seen, targets := map[Use]bool{}, map[string]int{}
	for _, use := range uses {
		if bare(use) && detailed[use.API] {
			continue
		}
		key := Use{Kind: use.Kind, API: Shorten(use.API), Target: Shorten(use.Target), Computed: use.Computed || len(use.Target) > maxShown}
		if !seen[key] && targets[key.API] >= maxTargets {
			key.Target, key.Computed = "", true
		}
		if !seen[key] {
			seen[key] = true
			targets[key.API]++
			key.offset = use.offset
			kept = append(kept, key)
		}
	}
	return kept
}

// Shorten cuts a project's text to the length that a report shows.
func Shorten(s string) string {
	if len(s) > maxShown {
		s = s[:maxShown] + "…"
	}
	return strings.ToValidUTF8(s, "\ufffd")
}

// locator returns a function that gives the positions of rising offsets.
func locator(source string, at Position) func(offset int) Position {
	done := 0
	return func(offset int) Position {
		passed := source[done:offset]
		if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
			at = Position{at.Line + strings.Count(passed, "\n"), 1}
			passed = passed[last+1:]
		}
		at.Column += utf8.RuneCountInString(passed)
		done = offset
		return at
	}
}
