package modules

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// linker lets TypeScript import as it does under jiti, which reads each name off
// the other module at run time. An ES module cannot: a name that the other does
// not export fails the whole load. Such are types that are exported again, keys
// of a JSON file, and most of what CommonJS packages offer. So exactly those
// names are rewritten into variables, set on one new first line.
type linker struct {
	exports map[*Module]exported
}

type exported struct {
	names    map[string]bool
	complete bool
}

func (l *linker) link(ctx context.Context, m *Module) {
	var prelude, body strings.Builder
	copied := 0
	for i, statement := range m.syntax.clauses {
		if ctx.Err() != nil {
			return
		}
		if rewritten := l.rewrite(m, statement, fmt.Sprintf("__imported%d", i), &prelude); rewritten != "" {
			lines := strings.Count(m.Source[statement.start:statement.end], "\n")
			body.WriteString(m.Source[copied:statement.start] + strings.Repeat("\n", lines) + rewritten)
			copied = statement.end
		}
	}
	writeWrapperNames(&prelude, m)
	if prelude.Len() > 0 {
		m.Source, m.preludeLines = prelude.String()+"\n"+body.String()+m.Source[copied:], 1
	}
}

// rewrite returns the replacement for a statement, or "" if it links as it is.
func (l *linker) rewrite(m *Module, statement clause, namespace string, prelude *strings.Builder) string {
	edge, _ := m.edge(request{statement.specifier, Import})
	if edge.Target == nil {
		return ""
	}
	keyword, from := "import", quote(statement.specifier)
	if statement.reexport {
		keyword = "export"
	}
	var out strings.Builder
	changed := false
	for i, b := range statement.bindings {
		value := l.valueOf(edge.Target, b.name, namespace, statement.reexport || m.syntax.exportsLocals[b.alias.text])
		switch {
		case value == "" && b.name.text == "*":
			fmt.Fprintf(&out, "%s * as %s from %s; ", keyword, b.alias.text, from)
		case value == "":
			fmt.Fprintf(&out, "%s {%s as %s} from %s; ", keyword, b.name.text, b.alias.text, from)
		case statement.reexport:
			fmt.Fprintf(prelude, "var %s_%d = %s; export {%[1]s_%[2]d as %[4]s}; ", namespace, i, value, b.alias.text)
		default:
			fmt.Fprintf(prelude, "var %s = %s; ", b.alias.text, value)
		}
		changed = changed || value != ""
	}
	if !changed {
		return ""
	}
	return out.String() + "import * as " + namespace + " from " + from
}

// valueOf returns the expression for a name of target, or "" to leave it an import.
func (l *linker) valueOf(target *Module, name token, namespace string, passedOn bool) string {
	known, ok := l.exports[target]
	if !ok {
		known.names, known.complete = exportsOf(target)
		l.exports[target] = known
	}
	key, whole := name.value(), namespace+".default"
	if target.Format == CommonJS || target.Format == JSON {
		switch {
		case name.text == "*":
			return "{default: " + whole + ", ..." + whole + "}"
		case key == "default" && known.names["__esModule"]:
			return whole + "?.default ?? " + whole
		case key == "default", known.names[key]:
			return ""
		}
		return whole + "?.[" + quote(key) + "]"
	}
	switch {
	case name.text == "*", known.names[key], !known.complete && !passedOn:
		return ""
	case key == "default" && known.complete:
		return namespace
	}
	return namespace + "[" + quote(key) + "]"
}

// writeWrapperNames declares those of CommonJS's names that a file uses without
// declaring them. jiti gives them to every TypeScript file.
func writeWrapperNames(prelude *strings.Builder, m *Module) {
	free := m.syntax.mentioned &^ m.syntax.declared
	if free&nameFilename != 0 {
		fmt.Fprintf(prelude, "var __filename = %s; ", quote(m.Path))
	}
	if free&nameDirname != 0 {
		fmt.Fprintf(prelude, "var __dirname = %s; ", quote(filepath.Dir(m.Path)))
	}
	if free&nameModule != 0 {
		prelude.WriteString("var module = {exports: {}}; ")
	}
	if free&nameRequire != 0 {
		prelude.WriteString("var require = import.meta.require; ") // the sandbox supplies it
	}
}

func quote(text string) string { return jsonv.String(text).String() }
