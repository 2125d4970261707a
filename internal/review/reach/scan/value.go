package scan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/palisade-dev/palisade/internal/safetext"
)

const (
	// hole stands in a text for a part that is not known.
	hole = "\uffff"

	maxText         = 4096
	maxAlternatives = 16
	maxReferences   = 256
	maxPathDepth    = 4
)

type valueKind uint8

const (
	unknownKind   valueKind = iota
	textKind                // text
	numberKind              // text, in decimal
	mutableKind             // text, as a Buffer or URL
	referenceKind           // text is a path such as "process.env" or "fs.readFile"
	functionKind            // node, if it is one of the file's own
	objectKind              // node, an array or object literal
)

type value struct {
	kind valueKind
	text string
	node *node
}

// values is all that an expression may be.
type values []value

var unknown = values{{}}

func text(s string) value {
	return value{kind: textKind, text: safetext.Cut(s, maxText, hole)}
}

func reference(path string) value { return value{kind: referenceKind, text: path} }

// pattern returns the value as a text, with holes.
func (v value) pattern() string {
	if v.kind == textKind || v.kind == numberKind || v.kind == mutableKind {
		return v.text
	}
	return hole
}

func exact(pattern string) bool { return !strings.Contains(pattern, hole) }

func (vs values) has(kind valueKind) bool {
	return slices.ContainsFunc(vs, func(v value) bool { return v.kind == kind })
}

// with adds alternatives. Too many become "unknown", but a reference is never
// dropped without a word.
func (vs values) with(more ...value) values {
	for _, v := range more {
		if v.kind != referenceKind && len(vs) >= maxAlternatives {
			v = value{}
		}
		if !slices.Contains(vs, v) {
			vs = append(vs, v)
		}
	}
	if len(vs) > maxReferences {
		panic(tooComplex("an expression may stand for too many different APIs"))
	}
	return vs
}

// tooComplex ends the analysis of a file.
type tooComplex string

// evaluator works out what expressions may be, without regard to order.
type evaluator struct {
	round     int
	unsettled bool // a variable that depends on itself gained a reference
}

func (e *evaluator) of(n *node) values {
	if n == nil {
		return unknown
	}
	if n.op != opConstant && n.round != e.round {
		// Marked first, so that a recursive function's call finds the last round's answer.
		n.round = e.round
		if n.known == nil {
			n.known = unknown
		}
		n.known = e.evaluate(n)
	}
	return n.known
}

func (e *evaluator) union(nodes []*node) values {
	if len(nodes) == 1 {
		return e.of(nodes[0])
	}
	var all values
	for _, n := range nodes {
		all = all.with(e.of(n)...)
	}
	return all
}

func (e *evaluator) evaluate(n *node) values {
	switch n.op {
	case opName:
		return e.variable(n.scope.find(n.text))
	case opEither:
		return e.union(n.kids)
	case opConcat:
		if e.of(n.kid(0)).has(numberKind) && e.of(n.kid(1)).has(numberKind) {
			return unknown
		}
		return e.join(n.kids, "")
	case opMember:
		return e.members(e.of(n.kids[0]), n.kids[1])
	case opCall:
		var all values
		for _, callee := range e.of(n.kids[0]) {
			all = all.with(e.result(callee, n)...)
		}
		return all
	case opFunction:
		return values{{kind: functionKind, node: n}}
	}
	return values{{kind: objectKind, node: n}}
}

func (e *evaluator) variable(v *variable) values {
	if v.busy {
		v.cyclic = true
		return references(v.known).with(value{})
	}
	if v.round != e.round {
		v.round, v.busy = e.round, true
		known := e.union(v.sources)
		if known.has(objectKind) || known.has(mutableKind) {
			known = slices.Clip(known).with(value{}) // it may be changed in place
		}
		if v.cyclic && len(references(known)) > len(references(v.known)) {
			e.unsettled = true
		}
		v.known, v.busy = known, false
	}
	return v.known
}

func references(vs values) values {
	return slices.DeleteFunc(slices.Clone(vs), func(v value) bool { return v.kind != referenceKind })
}

// patterns returns the texts that an expression may be. There is at least one.
func (e *evaluator) patterns(n *node) []string {
	var list []string
	for _, v := range e.of(n) {
		if p := v.pattern(); !slices.Contains(list, p) {
			list = append(list, p)
		}
	}
	if list == nil {
		return []string{hole}
	}
	return list
}

// only returns the one text that an expression is, or a hole.
func (e *evaluator) only(n *node) string {
	if list := e.patterns(n); len(list) == 1 {
		return list[0]
	}
	return hole
}

func (e *evaluator) join(parts []*node, separator string) values {
	all := values{text("")}
	for i, part := range parts {
		var longer values
		for _, right := range e.patterns(part) {
			if i > 0 {
				right = separator + right
			}
			for _, left := range all {
				longer = longer.with(text(strings.ReplaceAll(left.pattern()+right, hole+hole, hole)))
			}
		}
		all = longer
	}
	return all
}

func (e *evaluator) members(objects values, key *node) values {
	var all values
	for _, name := range e.patterns(key) {
		for _, object := range objects {
			all = all.with(e.member(object, name)...)
		}
	}
	return all
}

func (e *evaluator) member(object value, name string) values {
	switch {
	case name == "constructor" && object == reference(ownModule):
		return values{reference("module")}
	case name == "constructor" && (object.kind == functionKind || object.kind == referenceKind && callable(object.text)):
		return values{reference("Function")}
	case name == "constructor":
		return values{{kind: functionKind}}
	case object.kind == referenceKind:
		return values{child(object.text, name)}
	case object.kind == objectKind:
		return e.property(object.node, name)
	case object.kind == textKind, object.kind == functionKind && name == "__proto__":
		return values{{kind: functionKind}}
	}
	return unknown
}

// property reads a literal. Other code may have changed it since, so it may
// always be something else too.
func (e *evaluator) property(literal *node, name string) values {
	all := values{{}}
	if literal.op == opArray {
		if exact(name) && strings.Trim(name, "0123456789") != "" {
			return values{{kind: functionKind}}
		}
		for i, element := range literal.kids[:min(len(literal.kids), maxReferences)] {
			if !exact(name) || name == strconv.Itoa(i) {
				all = all.with(e.of(element)...)
			}
		}
		return all
	}
	for i := 0; i < min(len(literal.kids), 2*maxReferences); i += 2 {
		if e.only(literal.kids[i]) == name {
			all = all.with(e.of(literal.kids[i+1])...)
		}
	}
	return all
}
