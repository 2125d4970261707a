package workflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// The limits of Anthropic's strict mode, whose rules a load applies.
const (
	maxOptionals      = 24
	maxOptionalUnions = 16
)

var (
	strictKeywords = []string{
		"type", "properties", "items", "description", "title", "enum", "const", "anyOf", "allOf",
		"$ref", "$defs", "definitions", "default", "required", "additionalProperties", "minItems",
	}
	strictRefusedKeywords = []string{"minimum", "maximum", "multipleOf"}
)

// strictVerdict says whether a provider can hold a model's answer to a schema.
// Each list keeps only its first few entries.
type strictVerdict struct {
	refusals, caveats []string
	optionals, unions int
}

func (s *stepReader) readStrictOutput() {
	n := s.used.Get("structured_output")
	if _, ok := oneOf(n, "strict"); !ok {
		s.fail(n, "'structured_output' must be the literal string 'strict' (got %s)", n.Value.String())
		return
	}
	s.step.StrictOutput = n.Present()
	if s.stored {
		return
	}
	if len(s.step.Tools) > 0 {
		if n.Present() {
			s.noteCaveat("this step declares tools — strict applies to tool-call arguments here, not to the step output")
		}
		return
	}
	switch verdict := assessStrict(s.used.Value.Get("output_schema").Or(s.used.Value.Get("input_schema"))); {
	case !n.Present():
		if verdict.refusals == nil {
			s.strictCandidates = append(s.strictCandidates, s.step.Name)
		}
	case verdict.refusals != nil:
		s.fail(n, "'structured_output: strict' is not eligible for this step's schema — %s", listOf(verdict.refusals, "; "))
	default:
		for _, text := range verdict.caveats {
			s.noteCaveat(text)
		}
	}
}

func assessStrict(schema jsonv.Value) strictVerdict {
	var v strictVerdict
	switch {
	case schema.IsZero():
		v.refuse("add an 'output_schema' or an 'input_schema' to the step")
	case schema.Get("type").Text() != "object":
		v.refuse("declare 'type: object' at the schema root")
	default:
		v.walk(schema, "")
	}
	if v.optionals > maxOptionals {
		v.refuse("%d optional properties are more than the limit of %d; make some required", v.optionals, maxOptionals)
	}
	if v.unions > maxOptionalUnions {
		v.refuse("%d optional properties with a union type are more than the limit of %d", v.unions, maxOptionalUnions)
	}
	if v.optionals > 0 {
		v.caveats = append(v.caveats, "a model leaves optional properties out more often in strict mode; list those that later steps need in 'required'")
	}
	return v
}

func (v *strictVerdict) refuse(format string, args ...any) {
	if len(v.refusals) <= maxListedNames {
		v.refusals = append(v.refusals, sprintf(format, args...))
	}
}

func (v *strictVerdict) walk(schema jsonv.Value, path string) {
	v.checkKeywords(schema, path)
	below := func(part string) string { return clip(strings.TrimPrefix(path+"."+part, ".")) }
	required := map[string]bool{}
	for _, name := range schema.Get("required").Items() {
		required[name.Text()] = true
	}
	for name, property := range schema.Get("properties").All() {
		if !required[name] {
			v.optionals++
			if !property.Get("anyOf").IsZero() || len(property.Get("type").Items()) > 1 {
				v.unions++
			}
		}
		v.walk(property, below("properties."+name))
	}
	if items := schema.Get("items"); !items.IsZero() {
		v.walk(items, below("items"))
	}
	for _, keyword := range []string{"anyOf", "allOf"} {
		for i, branch := range schema.Get(keyword).Items() {
			v.walk(branch, below(fmt.Sprintf("%s[%d]", keyword, i)))
		}
	}
	for _, keyword := range []string{"$defs", "definitions"} {
		if isRecursive(schema.Get(keyword)) {
			v.refuse("the entries of '%s' refer to each other in a circle, and recursive schemas are not supported", below(keyword))
		}
		for name, definition := range schema.Get(keyword).All() {
			v.walk(definition, below(keyword+"."+name))
		}
	}
}

func (v *strictVerdict) checkKeywords(schema jsonv.Value, path string) {
	place := func(root string) string {
		if path == "" {
			return root
		}
		return path
	}
	for keyword, value := range schema.All() {
		switch {
		case slices.Contains(strictRefusedKeywords, keyword):
			v.refuse("'%s' at '%s' is not supported by strict mode", keyword, place("(root)"))
		case keyword == "$ref" && value.Text() == "#":
			v.refuse("recursive schema at '%s' ($ref: '#') is not supported", place("(root)"))
		case keyword == "enum" && slices.ContainsFunc(node{Value: value}.Items(), func(n node) bool { return isMap(n) || isList(n) }):
			v.refuse("'enum' at '%s' contains a complex (object/array) member", place("(root)"))
		case !slices.Contains(strictKeywords, keyword) && len(v.caveats) < maxListedNames:
			v.caveats = append(v.caveats,
				sprintf("'%s' at '%s' is silently ignored or rejected by the API — either way enforced post-hoc by realm", keyword, place("(root)")))
		}
	}
	isObject := schema.Get("type").Text() == "object" || !schema.Get("properties").IsZero()
	if open, isBool := schema.Get("additionalProperties").AsBool(); isObject && (open || !isBool) {
		v.refuse("add 'additionalProperties: false' at '%s'", place("the schema root"))
	}
}

func isRecursive(definitions jsonv.Value) (found bool) {
	var names []string
	for name := range definitions.All() {
		names = append(names, name)
	}
	findCycles(names, func(name string) []string { return appendReferences(nil, definitions.Get(name)) }, func([]string) { found = true })
	return found
}

// appendReferences appends the names of the definitions that v refers to.
func appendReferences(names []string, v jsonv.Value) []string {
	for _, prefix := range []string{"#/$defs/", "#/definitions/"} {
		if name, ok := strings.CutPrefix(v.Get("$ref").Text(), prefix); ok {
			names = append(names, name)
		}
	}
	for _, item := range v.Items() {
		names = appendReferences(names, item)
	}
	for _, value := range v.All() {
		names = appendReferences(names, value)
	}
	return names
}
