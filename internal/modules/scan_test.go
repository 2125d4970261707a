package modules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
)

func TestScanFindsImports(t *testing.T) {
	for source, want := range map[string]string{
		"import a, {b as c, 'x y' as d} from 'a'\r\nimport * as e from \"b\"; import 'c'":      "a:1 b:2 c:2",
		"export * from 'a'\nexport * as n from 'b'\nexport {\nx,\n} from 'c'; export {y}; 'd'": "a:1 b:2 c:5",
		"import from from 'a'; import j from 'b' with {type: 'json'}":                          "a:1 b:1",
		"import(`a`); import('b', {}); import('c' + x); import(`d${x}`); x.import('e')":        "a:1 b:1",
		"require('a'); x.require('b'); [...require('c')]; require('a')":                        "a:1 c:1",
		"// require('x')\n/* import 'y'\n*/ 'require(\"z\")'; require('a')":                    "a:3",
		"x = /require('x')[/']/; y = a / b; require('a') / 2":                                  "a:1",
		"if (a) /'/.test(b); require('a')":                                                     "a:1",
		"(a) / require('a') / 2; b.return / require('b') / 2; c++ / require('c') / 2":          "a:1 b:1 c:1",
		"function f() {} /'/.test(a); x = {} / require('a') / 2":                               "a:1",
		"`require('x') ${ {a: `${require('a')}`} } require('y')`; require('b')":                "a:1 b:1",
		`require('\x61\u0062\u{63}\ud83d\ude00')`:                                              "abc😀:1",
		"module.exports = {a: require('a'), ...require('b')}; exports.c = require('c')":        "a:1 b:1 c:1",
		"const {a = b || require('a')} = c; export default require('b')":                       "a:1 b:1",
		"import\u00a0x\u00a0from'a'":                                                           "a:1",
	} {
		var got []string
		for _, edge := range scan(source).edges {
			got = append(got, fmt.Sprintf("%s:%d", edge.Specifier, edge.Line))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\ngot %v, want %s", source, got, want)
		}
	}
}

func TestScanDetectsESM(t *testing.T) {
	for want, sources := range map[bool][]string{
		true: {"import 'a'", "export {}", "f(import.meta.url)", "await x", "if (a) { await x }", "for await (a of b);",
			"async function f() {}\nawait f()", "const require = 1", "let {__dirname} = a"},
		false: {"", "import('a')", "a.import; a.export; x = {import: 1, export: 2}", "async function f() { if (a) { await x } }",
			"f(async x => await x)", "class A { async catch(e) { a; await b } }", "await(1)", "var exports = {}", "{ const module = 1 }",
			"const {module: m} = a", "const a = 1\nf(), module.exports = a", "const a = exports, b = [module]"},
	} {
		for _, source := range sources {
			if scan(source).needsESM() != want {
				t.Errorf("%q: want %v", source, want)
			}
		}
	}
}

func TestScanFindsExportNames(t *testing.T) {
	for source, want := range map[string]string{
		"exports.a = exports.b = 1; module.exports['c d'] = 1; exports.no == 1; x.exports.no = 1":        "a,b,c d",
		"module.exports = {a, b: f(no, no), 'c': {no: 1}, d() {}, [no]: 1, async *e() {}}":               "a,async,b,c,d,e",
		"Object.defineProperty(exports, 'a', {get() {}}); Object.defineProperty(x, 'no', {})":            "a",
		"__export(out, {a: () => a}); 0 && (module.exports = {b})":                                       "a,b",
		"export const a = f(no, no), {b, c: [d], ...e} = x; const no = 1; export async function* f() {}": "a,b,c,d,e,f",
		"export {a as default, b as 'c d'}; export class E {} export * as f from 'x'":                    "E,c d,default,f",
	} {
		found := scan(source)
		names := slices.Concat(found.esm.names, found.commonJS.names)
		slices.Sort(names)
		if got := strings.Join(slices.Compact(names), ","); got != want {
			t.Errorf("%s\ngot %s, want %s", source, got, want)
		}
	}
}

func TestScanEndsOnAnyText(t *testing.T) {
	pieces := append(strings.Fields("import export require module exports . ( ) { } [ ] ${ ` ' \" / /* * \\ \\u{ , ; = ... as from "+
		"const async await default __export defineProperty keys get 'a' é \xff module.exports={ require('a')"), "\n", " ")
	rapid.Check(t, func(t *rapid.T) {
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), 50, 50).Draw(t, "sources") {
			source := strings.Join(parts, rapid.SampledFrom([]string{"", " "}).Draw(t, "gap"))
			for _, edge := range scan(source).edges {
				if edge.Line < 1 || edge.Line > strings.Count(source, "\n")+1 {
					t.Fatalf("%q: line %d", source, edge.Line)
				}
			}
		}
	})
	// Each of these would take minutes in a scan that recursed or went back.
	for _, piece := range []string{"(", "`${", "=/[", "/* ", "import{", "const{", "require('a')", "\\u{"} {
		if found := scan("require('first');require('" + strings.Repeat("\\u{", 1e5) + "');" + strings.Repeat(piece, 5e5)); found.edges[0].Specifier != "first" {
			t.Errorf("%s: got %v", piece, found.edges[0])
		}
	}
}
