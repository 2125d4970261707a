package workflow_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/internal/yamldoc"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// chain returns n steps, each reading the one before it, which it calls by prefix and number.
func chain(n int, prefix string) string {
	var text strings.Builder
	text.WriteString("steps:\n  s0: { description: d, execution: auto }\n")
	for i := 1; i < n; i++ {
		fmt.Fprintf(&text, "  s%d:\n    description: d\n    execution: auto\n    handler: h\n    depends_on: [%s%d]\n"+
			"    when: %[2]s%[3]d.n > 0\n    input_map: { n: context.resources.%[2]s%[3]d.n }\n", i, prefix, i-1)
	}
	return text.String()
}

func TestLongChain(t *testing.T) {
	same(t, "summary", mustLoad(t, chain(10_000, "s")).Summary(), "w v1 (10000 steps)")

	found := findings(load(chain(10_000, "x")))
	same(t, "errors", len(found), 1001)
	same(t, "last error", found[1000].Message, "… and more; only the first 1000 are listed")
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{10, 1000, 10_000} {
		text := chain(n, "s")
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				mustLoad(b, text)
			}
		})
	}
}

func TestTemplatesCannotExplode(t *testing.T) {
	var uses strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&uses, "  u%d: { use_template: t, prefix: p%[1]d }\n", i)
	}
	for _, template := range []string{
		"{ steps: { a: { config: [" + strings.Repeat("1,", 2000) + "] } } }",
		"{ params: { p: { default: " + strings.Repeat("x", 100_000) + " } }, steps: { a: { prompt: '" + strings.Repeat("{{p}}", 100_000) + "' } } }",
	} {
		if _, err := load("templates: { t: " + template + " }\nsteps:\n" + uses.String()); err == nil || !strings.Contains(err.Error(), "templates expand to more than the limit") {
			t.Errorf("got %.200v", err)
		}
	}
}

// Any value in any place gives a refusal, or a workflow that can be stored and read back.
func TestMutatedWorkflows(t *testing.T) {
	var docs []jsonv.Value
	chunks := fixtures(t)
	for _, name := range slices.Sorted(maps.Keys(chunks)) {
		if root, err := yamldoc.Parse([]byte(chunks[name] + header)); err == nil {
			docs = append(docs, root.Value)
		}
	}
	valid, _ := yamldoc.Parse([]byte(whole + header))
	docs = append(docs, slices.Repeat([]jsonv.Value{valid.Value}, len(docs))...)
	odd, _ := jsonv.Parse(`[null, true, 0, -1.5, "", ".", "run", "context", "$settlement", "a:b", "{{ }}", "{{ run. }}", [], [null], [[]], {}, {"":{}}]`)

	var mutate func(*rapid.T, jsonv.Value) jsonv.Value
	mutate = func(t *rapid.T, v jsonv.Value) jsonv.Value {
		switch stop := rapid.IntRange(0, 7).Draw(t, "stop") == 7; {
		case !stop && len(v.Fields()) > 0:
			f := rapid.SampledFrom(v.Fields()).Draw(t, "field")
			return v.With(jsonv.F(f.Key, mutate(t, f.Value)))
		case !stop && len(v.Items()) > 0:
			return jsonv.Array(append([]jsonv.Value{mutate(t, v.Items()[0])}, v.Items()[1:]...)...)
		}
		return rapid.SampledFrom(odd.Items()).Draw(t, "value")
	}
	rapid.Check(t, func(t *rapid.T) {
		doc := mutate(t, rapid.SampledFrom(docs).Draw(t, "doc"))
		def, err := loadFiles(map[string]string{"workflow.yaml": doc.Indented(), "profiles/reviewer.md": ""})
		if err != nil {
			if strings.Contains(err.Error(), "%!") {
				t.Fatalf("garbled message: %v", err)
			}
			return
		}
		if _, err := workflow.FromStored(def.Stored()); err != nil {
			t.Fatalf("accepted, but not once stored: %v", err)
		}
	})
}
