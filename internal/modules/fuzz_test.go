package modules

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/testnode"
	"github.com/palisade-dev/palisade/internal/testtree"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// V8 only parses the source. The scan must find each static import that V8 finds, and take no script for a module.
func FuzzScanAgreesWithV8(f *testing.F) {
	node := testnode.NewReference(f, ".", `(source) => {
		const attempt = (parse) => { try { return parse() } catch {} };
		return {
			script: !!attempt(() => vm.compileFunction(source, ["exports", "require", "module", "__filename", "__dirname"])),
			imports: attempt(() => new vm.SourceTextModule(source).dependencySpecifiers.filter((name) => name.isWellFormed())),
		};
	}`)
	for _, seed := range []string{
		"import a, {b as c, 'x y' as d} from 'a'\r\nexport * as n from \"\\x62\"; import j from 'c' with {type: 'json'}",
		"if (a) /'/.test(b); x = {} / 2; `${ {a: `'`} }`; import 'a'", "function f() {} /'/; a++ / 2; /* ' */ export {x} from 'a' // '",
		"class A { async f() { await b } }; module.exports = {a, ...require('b')}; a.import; x = async y => await y", "for await (a of b); let {module} = c",
		"of / 1; import 'a'", "1. / 2; import 'a'", "switch (a ?? b?.c) { case a ? {} / 2 : 1: {} /'/ } import 'a'", "for (a of /'/); import 'a'",
		"for (a of of / 1) { break\n/'/ } import 'a'",
	} {
		f.Add(seed)
	}
	// Only a parser tells that from a declaration before a regular expression. What the scan then misses is read on demand.
	mayDivideAFunction := regexp.MustCompile(`(?s)[^;}]\s*\b(function|class)\b.*}\s*/`)
	f.Fuzz(func(t *testing.T, source string) {
		found := scan(source)
		var specifiers []string
		for _, edge := range found.edges {
			if specifiers = append(specifiers, edge.Specifier); edge.Line < 1 || edge.Line > strings.Count(source, "\n")+1 {
				t.Fatalf("%q is at line %d", edge.Specifier, edge.Line)
			}
		}
		if !utf8.ValidString(source) || strings.HasPrefix(source, "#!") { // such a line is a comment before the scan
			return
		}
		var v8 struct {
			Script  bool
			Imports []string
		}
		if node.Call(t, &v8, source); v8.Script && found.needsESM() {
			t.Fatal("a script is taken for a module")
		}
		for _, specifier := range v8.Imports {
			if !slices.Contains(specifiers, specifier) && !mayDivideAFunction.MatchString(source) {
				t.Fatalf("%q is not among %q", specifier, specifiers)
			}
		}
	})
}

// A package's "exports" lead to the file that they lead to on Node, or to none.
func FuzzExportsAgreeWithNode(f *testing.F) {
	root := testtree.New(f, testtree.Files{"package.json": "{}", "main.js": "", "secret.js": ""})
	node := testnode.NewReference(f, root, `(specifier) => { try { return require.resolve(specifier) } catch { return "" } }`)
	f.Add(`{".":{"import":"./a.js","require":["bad",null,"./b.js"]},"./*":"./d/*.js","./d/*.js":{"node":"./*.js"}}`, "")
	f.Add(`{"./*":"./d/*.js","./d/*.js":{"browser":null,"default":"./*.js"}}`, "/d/a.js")
	f.Add(`{"./x":"./d/../../../secret.js","./*":"./*"}`, "/%64/c.js")
	f.Add(`true`, "/a")
	f.Add(`{"node":"./a.js","0":"./b.js"}`, "")
	blanks := regexp.MustCompile(`\s|\\[tnru]`) // Node drops them from a path, as from a URL
	packages := 0
	f.Fuzz(func(t *testing.T, exports, subpath string) {
		if _, err := jsonv.Parse(exports); err != nil || !utf8.ValidString(exports) || !utf8.ValidString(subpath) || subpath != "" && subpath[0] != '/' || strings.Contains(subpath, "..") {
			return
		}
		packages++ // Node reads each package.json once
		name := "p" + strconv.Itoa(os.Getpid()) + "-" + strconv.Itoa(packages)
		folder := filepath.Join(root, "node_modules", name)
		testtree.Write(t, folder, testtree.Files{"package.json": `{"exports":` + exports + "}", "a.js": "", "b.js": "", "d/c.js": ""})
		defer os.RemoveAll(folder) //nolint:errcheck // the test's folder goes anyway
		var got, want string
		if module, err := build(t, root).Resolve(t.Context(), name+subpath, filepath.Join(root, "main.js"), Require); err == nil {
			got = module.Path
		}
		if node.Call(t, &want, name+subpath); got != want && (got != "" || !blanks.MatchString(exports+subpath)) {
			t.Fatalf("got %q, and Node %q", got, want)
		}
	})
}

// Through the compiler's source map, every place in the output leads to a line of the file as written.
func FuzzTypeScriptPositions(f *testing.F) {
	f.Add("import type { A } from './a.ts';\r\nimport { b, type C } from './b.ts';\n\nenum E { é = 1 }\nexport { b as c, C };\nexport default <T,>(a: T) => `\n${b}`")
	f.Add("import b = require('./b.ts');\nnamespace N {\n  export const a = b!;\n}\nexport = N")
	root := testtree.New(f, testtree.Files{"package.json": "{}", "b.ts": "export const b = 1; export type C = 1"})
	f.Fuzz(func(t *testing.T, source string) {
		if strings.HasPrefix(source, "-> ") || len(source) > 300 || strings.Contains(source, "..") {
			return
		}
		testtree.Write(t, root, testtree.Files{"main.ts": source})
		g, err := tryBuild(t.Context(), root, "main.ts")
		if err != nil {
			return
		}
		m, lines := g.Entries()[0], 1+strings.Count(source, "\n")+strings.Count(source, "\r")+strings.Count(source, "\u2028")+strings.Count(source, "\u2029")
		for at := range strings.Count(m.Source, "\n") + 1 {
			for _, column := range []int{0, 1, 9, len(m.Source)} {
				if line, column := m.Position(at+1, column); line < 1 || line > lines || column < 1 {
					t.Fatalf("line %d of %q leads to %d:%d", at+1, m.Source, line, column)
				}
			}
		}
		for _, edge := range g.Imports(m) {
			if edge.Line < 1 || edge.Line > lines {
				t.Fatalf("%q is at line %d", edge.Specifier, edge.Line)
			}
		}
	})
}
