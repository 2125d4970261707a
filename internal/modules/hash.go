package modules

import (
	"path/filepath"
	"strconv"

	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/internal/projectfs"
)

// Key returns a hash of all that the scanned graph can tell running code: its
// paths, sources, formats, and the outcome of each import.
func (g *Graph) Key() string {
	parts := []string{strconv.Itoa(len(g.entries))}
	for _, entry := range g.entries {
		parts = append(parts, entry.Path)
	}
	for _, m := range g.scanned {
		parts = append(parts, m.Path, m.Hash, m.Format.String(), strconv.Itoa(len(m.syntax.edges)))
		if m.TypeScript { // any other Source follows from the file's bytes
			parts = append(parts, m.Source)
		}
		for _, edge := range m.syntax.edges {
			if edge.Err != nil {
				parts = append(parts, edge.Specifier, edge.Kind.String(), edge.Err.Error())
			} else {
				parts = append(parts, edge.Specifier, edge.Kind.String(), edge.Target.Path)
			}
		}
	}
	return cache.Key(parts...)
}

// Digest returns a hash of the scanned files and of which import leads to which,
// with their number and size. It does not depend on where the project lies.
// Run records hold it, so a change in how it is taken needs a new rule name.
func (g *Graph) Digest() (hash string, files int, bytes int64) {
	parts := []string{strconv.Itoa(len(g.entries))}
	for _, entry := range g.entries {
		parts = append(parts, g.portableName(entry))
	}
	for _, m := range g.scanned {
		bytes += m.size
		parts = append(parts, g.portableName(m), m.Hash, m.Format.String(), strconv.Itoa(len(m.syntax.edges)))
		for _, edge := range m.syntax.edges {
			parts = append(parts, g.portableName(edge.Target))
		}
	}
	return cache.Key(parts...), len(g.scanned), bytes
}

// portableName names a module by the number of its root and its path from there.
func (g *Graph) portableName(m *Module) string {
	if m == nil {
		return ""
	}
	for i, root := range g.options.Files.Roots() {
		if rest, ok := projectfs.Under(root, m.Path); ok {
			return strconv.Itoa(i) + ":" + filepath.ToSlash(rest)
		}
	}
	return m.Path // a built-in
}
