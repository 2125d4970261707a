package workflow_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/loader/workflow"
)

// A file is refused with findings that lie inside it, or gives a workflow that is the same once stored.
func FuzzLoad(f *testing.F) {
	chunks := fixtures(f)
	for _, name := range slices.Sorted(maps.Keys(chunks)) {
		f.Add(chunks[name])
	}
	f.Add(whole)
	f.Fuzz(func(t *testing.T, text string) {
		def, err := load(text)
		if err == nil {
			checkRoundTrip(t, def)
		} else if !errors.As(err, new(*workflow.Error)) {
			t.Fatalf("an error without findings: %v", err)
		}
		lines := 2 + strings.Count(text+header, "\n") + strings.Count(text, "\r")
		for _, d := range findings(def, err) {
			if d.Message == "" || d.Position.Line > lines || strings.Contains(d.Message, "%!") && !strings.ContainsAny(text, `%\`) {
				t.Fatalf("in %d lines: %+v", lines, d)
			}
		}
	})
}
