package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// shape gives the dependencies of step i of n, which all come before it.
type shape func(i, n int, random *rand.Rand) []int

func chain(i, _ int, _ *rand.Rand) []int { return []int{i - 1} }

func fan(i, n int, _ *rand.Rand) []int {
	if i < n-1 {
		return []int{0}
	}
	all := make([]int, i)
	for j := range all {
		all[j] = j
	}
	return all
}

func tangle(i, _ int, random *rand.Rand) []int {
	some := []int{max(0, i-1-random.IntN(20)), random.IntN(i), random.IntN(i)}
	slices.Sort(some)
	return slices.Compact(some)
}

const scaleExtension = `export default { handlers: {
  work: { async execute({ params }) { return { data: { n: (params.n ?? 0) + 1 } }; } },
  fail: { async execute() { throw new Error("out of stock"); } },
  echo: { async execute({ params }) { return { data: params }; } },
} };
`

const heading = "id: scale\nname: Scale\nversion: 1\nextensions: ./registry.mjs\nsteps:\n"

// steps writes a workflow in which steps have conditions, inputs, skips and finalizers, and a fixture for it.
// With people, a tenth are agent steps and one in a hundred has a gate.
func steps(dependencies shape, people bool) feature {
	return given(func(s *site) {
		random := rand.New(rand.NewPCG(1, uint64(s.size)))
		var text, answers, choices strings.Builder
		n := s.size - s.size/50
		for i := range n {
			fmt.Fprintf(&text, "  s%d:\n    description: Step %[1]d of the work.\n", i)
			read := "run.params.n"
			if i > 0 {
				before := dependencies(i, n, random)
				fmt.Fprintf(&text, "    trigger_rule: all_done\n    depends_on: [s%s]\n", strings.ReplaceAll(strings.Trim(fmt.Sprint(before), "[]"), " ", ", s"))
				read = fmt.Sprintf("context.resources.s%d.n", before[0])
				switch i % 10 {
				case 3:
					fmt.Fprintf(&text, "    when: s%d.n != -1\n", before[0])
				case 7:
					fmt.Fprintf(&text, "    when: \"run.params.n > 0 && run.params.n < %d\"\n", i%20-10)
				}
			}
			if people && i%10 == 5 {
				fmt.Fprintf(&text, "    execution: agent\n    prompt: Count on from {{ %s }}.\n    input_schema: { type: object, properties: { n: { type: number } } }\n", read)
				fmt.Fprintf(&answers, "  s%d: { n: 1 }\n", i)
				continue
			}
			fmt.Fprintf(&text, "    execution: auto\n    handler: work\n    input_map: { n: %s }\n", read)
			if people && i%100 == 50 {
				text.WriteString("    trust: human_confirmed\n")
				fmt.Fprintf(&choices, "  s%d: approve\n", i)
			}
		}
		for i := range s.size - n {
			fmt.Fprintf(&text, "  f%d: { description: Tidy up., execution: finalizer, on_outcome: always, handler: work }\n", i)
		}
		s.writeProject(text.String(), scaleExtension)
		fixture := "name: all\nparams: { n: 1 }\nexpected: { final_state: completed }\n"
		if people {
			fixture += "agent_responses:\n" + answers.String() + "gate_responses:\n" + choices.String()
		}
		s.write("fixtures/all.yaml", fixture)
		s.write("params.json", `{"n":1}`)
	})
}

func (s *site) writeProject(steps, extension string) {
	s.write("workflow.yaml", heading+steps)
	s.write("registry.mjs", extension)
	s.write("package.json", "{}")
}

func (s *site) write(name, content string) {
	check(os.MkdirAll(filepath.Dir(filepath.Join(s.project(), name)), 0o700))
	write(s.project(), name, content)
}

// withStep adds a step to the project's workflow.
func withStep(step string) feature {
	return given(func(s *site) {
		s.write("workflow.yaml", readFile(filepath.Join(s.project(), "workflow.yaml"))+"  "+step+"\n")
	})
}

// dialect is a way to write modules: a file's ending, the package's type, and forms for an import and an export.
type dialect struct{ name, ending, kind, imports, exports string }

var dialects = []dialect{
	{"ESM", "js", "module", "import { run as run%d } from %q;\n", "export function run(n) { return %s; }\n"},
	{"CommonJS", "js", "commonjs", "const { run: run%d } = require(%q);\n", "exports.run = function (n) { return %s; };\n"},
	{"TypeScript", "ts", "module", "import { run as run%d } from %q;\n", "export function run(n: number): number { return %s; }\n"},
}

// packages writes a node_modules of packages of twenty files, each of which imports up to three others.
func packages(d dialect) feature {
	const files = 20
	return given(func(s *site) {
		count := s.size / files
		for p := range count {
			folder := fmt.Sprintf("node_modules/package%d/", p)
			s.write(folder+"package.json", fmt.Sprintf(`{"name":"package%d","version":"1.0.0","type":%q,"exports":"./lib/file0.%s"}`, p, d.kind, d.ending))
			for f := range files {
				var text strings.Builder
				sum := "n"
				use := func(name string) {
					id := text.Len()
					fmt.Fprintf(&text, d.imports, id, name)
					sum += fmt.Sprintf(" + run%d(n)", id)
				}
				for child := 1; child <= 3; child++ {
					if 3*f+child < files {
						use(fmt.Sprintf("./file%d.%s", 3*f+child, d.ending))
					}
					if f == 0 && 3*p+child < count {
						use(fmt.Sprintf("package%d", 3*p+child))
					}
				}
				for i := range 20 {
					fmt.Fprintf(&text, "function tidy%d(rows) { return rows.filter((row) => row.size > %d).map((row) => `${row.name}: ${row.size * %d}`); }\n", i, p, f)
				}
				fmt.Fprintf(&text, d.exports, sum)
				s.write(fmt.Sprintf("%slib/file%d.%s", folder, f, d.ending), text.String())
			}
		}
		s.writeProject("  s0: { description: Count., execution: auto, handler: work }\n",
			"import * as first from 'package0';\nexport default { handlers: { work: { async execute() { return { data: { n: first.run(1) } }; } } } };\n")
		s.write("fixtures/all.yaml", fmt.Sprintf("name: all\nexpected: { final_state: completed, outputs: { s0: { n: %d } } }\n", s.size))
	})
}

// largeValue writes params of so many megabytes, and a workflow that returns them, passes them on,
// and then takes small steps, whose number grows with the size.
var largeValue = given(func(s *site) {
	var rows, small strings.Builder
	for i := 0; rows.Len() < s.size*1e6; i++ {
		fmt.Fprintf(&rows, `{"id":%d,"name":"Café %[1]d","price":%d.5,"note":"A line of text, about as long as a note is."},`, i, i%977)
	}
	s.write("params.json", `{"rows":[`+strings.TrimSuffix(rows.String(), ",")+`]}`)
	for i := range 2 * s.size {
		fmt.Fprintf(&small, "  s%d: { description: Count., execution: auto, handler: work, depends_on: [s%d] }\n", i+2, i+1)
	}
	s.writeProject("  s0: { description: Return., execution: auto, handler: echo, input_schema: { type: object, properties: { rows: { type: array, items: { type: object, required: [id] } } } } }\n"+
		"  s1: { description: Pass on., execution: auto, depends_on: [s0] }\n"+small.String(), scaleExtension)
})
