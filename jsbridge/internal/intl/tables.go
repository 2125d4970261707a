package intl

import (
	"cmp"
	"embed"
	"maps"
	"slices"
	"strings"
	"sync"
)

//go:embed tables/*.tsv
var tableFiles embed.FS

var loadedTables sync.Map

// A table is one of the files that internal/generate/locales writes. A missing key reads as empty.
type table map[string]string

func tableNamed(name string) table {
	if t, ok := loadedTables.Load(name); ok {
		return t.(table)
	}
	text, _ := tableFiles.ReadFile("tables/" + name + ".tsv") // names come from the tables themselves
	t := make(table, len(text)/32)
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line[:len(line)-1], "\t")
		t[key] = value
	}
	if parent := t["parent"]; parent != "" {
		own := t
		t = maps.Clone(tableNamed(parent))
		maps.Copy(t, own)
	}
	loadedTables.Store(name, t)
	return t
}

func shared() table { return tableNamed("shared") }

// under returns what follows prefix in the keys that have it, sorted.
func (t table) under(prefix string) (names []string) {
	for key, value := range t {
		if name, ok := strings.CutPrefix(key, prefix); ok && value != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// counted returns the text under prefix for a plural form.
func (t table) counted(prefix, form string) string {
	return cmp.Or(t[prefix+form], t[prefix+"other"])
}

// fill puts values in the places {0}, {1} and {2} of a pattern.
func fill(pattern string, values ...string) string {
	var pairs []string
	for i, value := range values {
		pairs = append(pairs, "{"+string(rune('0'+i))+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(pattern)
}
