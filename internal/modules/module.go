// Package modules finds and reads a project's code as Node 24 would, inside the
// project's roots and without running any of it. Each file stays a module of
// its own; nothing is bundled.
package modules

import (
	"strings"
	"sync"

	"github.com/go-sourcemap/sourcemap"
)

// Format says how a module is evaluated.
type Format uint8

// The formats.
const (
	ESM Format = iota
	CommonJS
	JSON
	Builtin // supplied by the host under its Path, such as "node:fs"; it has no Source
)

func (f Format) String() string { return [...]string{"esm", "commonjs", "json", "builtin"}[f] }

// Kind says how a module is asked for.
type Kind uint8

// The kinds. Import covers import(), and export … from.
const (
	Import Kind = iota
	Require
)

func (k Kind) String() string { return [...]string{"import", "require"}[k] }

// Module is one file of code. It never changes once a Graph has handed it out.
type Module struct {
	Path       string // the real path
	Format     Format
	TypeScript bool
	Source     string // JavaScript or JSON in UTF-8, without byte-order mark or #! line
	Hash       string // hex SHA-256 of the file's bytes

	size    int64 // of the file
	scanned bool
	syntax  *syntax

	// For TypeScript: the compiler's map, and how many lines precede its output.
	sourceMap    func() *sourcemap.Consumer
	preludeLines int

	measured sync.Once
	indents  []int32 // by line
}

// Edge is one literal import or require in a module. It has a Target or an Err.
type Edge struct {
	Specifier string
	Kind      Kind
	Line      int // of its first use in the file as written
	Target    *Module
	Err       error

	column int
}

type request struct {
	specifier string
	kind      Kind
}

func (m *Module) edge(r request) (Edge, bool) {
	if i, ok := m.syntax.edgeAt[r]; ok {
		return m.syntax.edges[i], true
	}
	return Edge{}, false
}

// Position maps a line and column of Source, both counted from 1, to the file
// as written.
func (m *Module) Position(line, column int) (int, int) {
	if m.sourceMap == nil {
		return line, column
	}
	// The map says nothing of indentation, and would answer with the line above.
	return m.original(line-m.preludeLines, max(column, m.indentOf(line)+1))
}

// original maps a position in the compiler's output.
func (m *Module) original(line, column int) (int, int) {
	if sourceMap := m.sourceMap(); sourceMap != nil {
		if _, _, line, column, ok := sourceMap.Source(line, column-1); ok {
			return line, column + 1
		}
	}
	return 1, 1 // a helper that the compiler added
}

func (m *Module) indentOf(line int) int {
	m.measured.Do(func() {
		for text := range strings.Lines(m.Source) {
			m.indents = append(m.indents, int32(len(text)-len(strings.TrimLeft(text, " "))))
		}
	})
	if line < 1 || line > len(m.indents) {
		return 0
	}
	return int(m.indents[line-1])
}

// parseLater returns a function that parses a source map when first called.
func parseLater(data string) func() *sourcemap.Consumer {
	return sync.OnceValue(func() *sourcemap.Consumer {
		consumer, _ := sourcemap.Parse("", []byte(data)) // it refuses the empty map of a file of types
		return consumer
	})
}
