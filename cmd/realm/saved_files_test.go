package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// cafe has one of each kind of file that people write, and each leaves a trace in the run.
var cafe = map[string]string{
	"package.json":  "{\n\"description\": \"é\", \"type\": \"module\", \"imports\": {\"#menu\": \"./menu.cjs\"}\n}\n",
	"tsconfig.json": "{\n// é\n}\n",
	"workflow.yaml": `id: cafe
name: Café
version: 1
extensions: ./serve.ts
workflow_context: {rules: {source: {path: rules.md}}}
steps:
  ask: {description: Ask, execution: agent, agent_profile: clerk}
  serve: {description: Serve, execution: auto, depends_on: [ask], handler: serve, config: {drink: thé}}
  bill: {description: Bill, execution: auto, depends_on: [serve], handler: bill}
`,
	"profiles/clerk.md": "Be a café clerk.\n",
	"rules.md":          "No purée.\n",
	"realm.yaml":        "version: 1\nhandlers:\n  bill: {use: ./bill.js, config: {item: crème, key: '${secret:TILL}'}}\n",
	".env":              "TILL=clé-123\nOTHER=1\n",
	"operator.env":      "TABLE=côté\nOTHER=1\n",
	"params.json":       "{\n\"guest\": \"Zoë\"\n}\n",
	"policy.yaml":       "version: 1 # é\nallow:\n  env: [TABLE]\nsecrets:\n  TILL: {reveal: true}\n",
	"prices.json":       "{\n\"pâté\": 4\n}\n",
	"menu.cjs":          "exports.menu = `rôti\nglacé`;\n",
	"bill.js":           "export default ({ config }) => ({\nexecute: () => ({ data: { à: config.item, key: [...config.key].reverse().join('') } }) });\n",
	"serve.ts": `import prices from "./prices.json";
import { menu } from "#menu";
const execute = (_: unknown, { config, run_params }: any) => ({ data: { où: process.env.TABLE, ...config, ...run_params, prices, menu } });
export default { handlers: { serve: { execute } } };
`,
	"fixtures/one.yaml": "name: café\nparams: {guest: Zoë}\nagent_responses: {ask: {}}\nexpected:\n  final_state: completed\n  outputs: {serve: {guest: \"Zo\\u00eb\"}}\n",
}

var (
	cafeRun  = strings.Fields("agent --workflow . --json --answer ask={} --policy policy.yaml --env-file operator.env --params-file params.json")
	cafeTest = strings.Fields("workflow test . -f fixtures")
)

func newCafe(t *testing.T, save func(text string) string, names ...string) *service {
	s := newService(t, nil)
	for name, text := range cafe {
		if slices.Contains(names, name) {
			text = save(text)
		}
		s.write(name, text)
	}
	return s
}

func encoded(as encoding.Encoding) func(string) string {
	return func(text string) string {
		saved, _ := as.NewEncoder().String(text) // each of these has the cafe's letters
		return saved
	}
}

func withCRLF(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"CRLF":             withCRLF,
		"no final newline": strings.TrimSpace,
		"byte-order mark":  encoded(unicode.UTF8BOM),
		"UTF-16LE": func(text string) string {
			return encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))(withCRLF(text))
		},
		"UTF-16BE": encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	} {
		t.Run(name, func(t *testing.T) {
			s := newCafe(t, save, slices.Collect(maps.Keys(cafe))...)
			s.expect(cafeRun, `"run_phase":"completed"`, `"content":"No purée.`, `{"à":"crème","key":"321-élc"}`,
				`{"où":"côté","drink":"thé","guest":"Zoë","prices":{"pâté":4},"menu":"rôti\nglacé"}`)
			s.expect(cafeTest, "PASS café\n")
			s.expect(strings.Fields("review . --format json --fail-on none --out ../baseline.json"), "The report is in")
			s.write("../baseline.json", save(s.read("../baseline.json")))
			s.expect(strings.Fields("review . --baseline ../baseline.json"), "No changes to approve")
		})
	}
}

func TestALegacyEncodingIsNamed(t *testing.T) {
	for name, want := range map[string]string{
		"workflow.yaml":     "not UTF-8 text; save it as UTF-8 (2:10)",
		"realm.yaml":        "not UTF-8 text",
		"policy.yaml":       "policy.yaml:1: the file is not UTF-8 text",
		"profiles/clerk.md": "clerk.md: the file is not UTF-8 text",
		"rules.md":          "workflow_context.rules loses characters: the file is not UTF-8 text",
		".env":              "the value of TILL in",
		"operator.env":      "--env-file cannot be read: the file is not UTF-8 text",
		"params.json":       "--params-file cannot be read: the file is not UTF-8 text; save it as UTF-8 (2:13)",
	} {
		t.Run(name, func(t *testing.T) { newCafe(t, encoded(charmap.Windows1252), name).expect(cafeRun, want) })
	}
}

func TestAFixtureShowsLettersThatLookAlike(t *testing.T) {
	s := newCafe(t, func(text string) string { return strings.ReplaceAll(text, "ë", "e\u0308") }, "fixtures/one.yaml")
	s.expect(cafeTest, `to be "Zo\u00eb" but got "Zoe\u0308"`)
}

func TestLineEndsCountInAPin(t *testing.T) {
	for name, want := range map[string]string{
		"profiles/clerk.md": "the profile 'clerk' has CRLF", "rules.md": "rules.md has CRLF", "realm.yaml": "realm.yaml has CRLF", "menu.cjs": "menu.cjs has CRLF",
	} {
		t.Run(name, func(t *testing.T) {
			s := newCafe(t, nil)
			s.write("pin.yaml", "version: 1\npin: ["+strings.TrimSpace(s.expect([]string{"hash", "."}))+"]")
			validate := strings.Fields("workflow validate . --policy pin.yaml")
			s.write("workflow.yaml", withCRLF(cafe["workflow.yaml"]))
			s.expect(validate, "Valid: cafe")
			s.write(name, withCRLF(cafe[name]))
			s.expect(validate, "does not match the policy's pin", want)
		})
	}
}

func TestRealmsUnusedFlags(t *testing.T) {
	newCafe(t, nil).expect(append(slices.Clip(cafeRun), "--project", "elsewhere", "--mint-writer-nonce"), `"run_phase":"completed"`, "--project is not used")
}
