package modules

import (
	"maps"
	"slices"
)

// ExportNames returns the names, sorted and other than "default", that can be
// imported from an ES or CommonJS module, with re-exports followed. It has every
// name that Node finds, and may have more.
func (g *Graph) ExportNames(m *Module) []string {
	names, _ := exportsOf(m)
	delete(names, "default")
	return slices.Sorted(maps.Keys(names))
}

// exportsOf returns a module's export names. They are complete only if they all
// come from ES modules.
func exportsOf(m *Module) (names map[string]bool, complete bool) {
	names, complete = map[string]bool{}, true
	seen := map[*Module]bool{m: true}
	for queue := []*Module{m}; len(queue) > 0; queue = queue[1:] {
		current := queue[0]
		complete = complete && current.Format == ESM
		own := current.syntax.commonJS
		if current.Format == ESM {
			own = current.syntax.esm
		}
		for _, name := range own.names {
			// export * leaves out the default.
			if name != "default" || current == m || m.Format != ESM {
				names[name] = true
			}
		}
		for _, forwarded := range own.forward {
			if edge, ok := current.edge(forwarded); ok && edge.Target != nil && !seen[edge.Target] {
				seen[edge.Target] = true
				queue = append(queue, edge.Target)
			}
		}
	}
	return names, complete
}
