package workflow_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/loader/diag"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const header = "\nid: w\nname: W\nversion: 1\n"

// load reads text as the workflow of a small project. A header is added at the
// end, where it moves no line, unless the text has an id.
func load(text string) (*workflow.Definition, error) {
	if !strings.Contains("\n"+text, "\nid:") && !strings.Contains(text, "\n- id:") {
		text += header
	}
	return loadFiles(map[string]string{"workflow.yaml": text, "guide.md": "Be brief.", "profiles/reviewer.md": "\uFEFFabc"})
}

func loadFiles(files map[string]string) (*workflow.Definition, error) {
	return workflow.Load("/project/workflow.yaml", workflow.Options{TrustRoot: "/project", ReadFile: func(path string) ([]byte, error) {
		if text, ok := files[strings.TrimPrefix(path, "/project/")]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}})
}

func mustLoad(t testing.TB, text string) *workflow.Definition {
	t.Helper()
	def, err := load(text)
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func findings(def *workflow.Definition, err error) diag.List {
	if refusal, ok := errors.AsType[*workflow.Error](err); ok {
		return refusal.Diagnostics
	}
	return def.Diagnostics
}

// fixtures returns the workflows of testdata by "file:line", where "---" parts them.
func fixtures(t testing.TB) map[string]string {
	paths, _ := filepath.Glob("testdata/*.yaml")
	chunks := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		line := 1
		for chunk := range strings.SplitSeq(string(data), "---\n") {
			chunks[fmt.Sprintf("%s:%d", filepath.Base(path), line)] = chunk
			line += strings.Count(chunk, "\n") + 1
		}
	}
	if len(chunks) == 0 {
		t.Fatal("no fixtures")
	}
	return chunks
}

// A comment such as "# error: text" expects a finding of that severity on its
// line. Findings without a line are expected on the first. No other may appear.
func TestFixtures(t *testing.T) {
	severities := []string{diag.Error: "error", diag.Escalated: "escalated", diag.Warning: "warning", diag.Note: "note"}
	marker := regexp.MustCompile(`^(` + strings.Join(severities, "|") + `): (.*?) *$`)
	for name, text := range fixtures(t) {
		t.Run(name, func(t *testing.T) {
			def, err := load(text)
			found := slices.Clone(findings(def, err))
			if (err != nil) != found.Refuses() {
				t.Errorf("error is %v, with findings %v", err, found)
			}
			for i, line := range strings.Split(text, "\n") {
				for _, comment := range strings.Split(line, "# ")[1:] {
					want := marker.FindStringSubmatch(comment)
					at := slices.IndexFunc(found, func(d diag.Diagnostic) bool {
						return max(d.Position.Line, 1) == i+1 && severities[d.Severity] == want[1] && strings.Contains(d.Message, want[2])
					})
					if at < 0 {
						t.Errorf("line %d: no %s", i+1, comment)
						continue
					}
					if d := found[at]; d.Position.Line > 0 && !strings.Contains(d.Message, fmt.Sprintf("line %d)", i+1)) && !citesItsStep(d, text) {
						t.Errorf("%q does not name line %d", d.Message, i+1)
					}
					found = slices.Delete(found, at, at+1)
				}
			}
			for _, d := range found {
				t.Errorf("line %d: unexpected %s: %s", d.Position.Line, severities[d.Severity], d.Message)
			}
		})
	}
}

func TestPublicWorkflowsLoad(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/public-workflows/*/workflow.yaml")
	if len(paths) == 0 {
		t.Skip("Realm's public workflows are not beside the checkout")
	}
	for _, path := range paths {
		def, err := workflow.Load(path, workflow.Options{ReadFile: os.ReadFile, TrustRoot: filepath.Dir(path)})
		if err != nil {
			t.Errorf("%s: %v", path, err)
			continue
		}
		if warnings := def.Diagnostics.Warnings(); len(warnings) > 0 {
			t.Errorf("%s: %q", path, warnings.Messages())
		}
		checkRoundTrip(t, def)
	}
}

func citesItsStep(d diag.Diagnostic, text string) bool {
	for i, line := range strings.Split(text, "\n") {
		if strings.Contains(line, " "+d.Step+":") && strings.HasSuffix(d.Message, fmt.Sprintf("(step at line %d)", i+1)) {
			return true
		}
	}
	return false
}
