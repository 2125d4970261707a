// Package schema checks JSON against draft-07 schemas as Ajv 8 does by default,
// in Ajv's order and words. It fetches nothing, and its work is bounded.
package schema

import (
	"cmp"
	"time"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

const (
	maxSchemaDepth   = 128        // levels of JSON in a schema
	maxSteps         = 20_000_000 // of one compilation or validation
	maxRecursion     = 10_000     // subschemas being applied at once
	maxReported      = 100        // problems or advisories returned
	maxPatternLength = 8192
	maxPatternTime   = time.Second            // all matches of one validation
	maxBacktrackTime = 250 * time.Millisecond // one match with look-around or back-references
)

// Schema is a compiled schema. It is immutable and safe for concurrent use.
type Schema struct {
	root       *node
	advisories []Advisory
	source     jsonv.Value
}

// Error says why a schema cannot be used.
type Error struct {
	Path    []string // keys and indexes from the schema's root to the offending keyword
	Strict  bool     // valid JSON Schema that strict mode refuses, such as an unknown keyword
	Message string   // in Ajv's words
	limit   error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the *policy.LimitError, if a limit was the cause.
func (e *Error) Unwrap() error { return e.limit }

// Advisory is a remark of strict mode on a schema that it accepts.
type Advisory struct {
	Path    []string // as in Error
	Message string   // in Ajv's words
}

// Problem is one way in which a value does not fit a schema.
type Problem struct {
	InstancePath string      // a JSON pointer into the value; empty for its root
	SchemaPath   string      // such as "#/properties/seat/type"
	Keyword      string      // such as "type"
	Params       jsonv.Value // such as {"type":"string"}
	Message      string      // such as "must be string"
}

// String returns "/seat must be string", or "(root) must be object".
func (p Problem) String() string { return cmp.Or(p.InstancePath, "(root)") + " " + p.Message }

// Compile checks a schema and prepares it. Every error is an *Error.
func Compile(source jsonv.Value) (*Schema, error) {
	c := newCompiler(source, metaSchema())
	root := c.compileRoot()
	if c.err != nil {
		return nil, c.err
	}
	return &Schema{root, c.advisories, source}, nil
}

// Source returns the schema as it was written. That of a nil Schema is missing.
func (s *Schema) Source() jsonv.Value {
	if s == nil {
		return jsonv.Value{}
	}
	return s.source
}

// Advisories returns strict mode's remarks, 100 at most.
func (s *Schema) Advisories() []Advisory { return s.advisories }

// Validate stops at the first misfit and returns what Ajv reports for it: one
// problem, or several under anyOf and the like. A value that fits has none. The
// only error is a *policy.LimitError.
func (s *Schema) Validate(value jsonv.Value) ([]Problem, error) {
	return (&validation{budget: &budget{}}).run(s.root, value)
}
