package modules

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/transpile"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Options is what a Graph needs from its surroundings.
type Options struct {
	Files  *projectfs.FS
	Cache  cache.Dir
	Limits policy.Limits
}

// Graph holds a project's code in memory: the entry files and everything that
// they import or require by a literal name. It is safe for concurrent use.
type Graph struct {
	options  Options
	resolver *resolver
	entries  []*Module
	scanned  []*Module // in an order that depends only on the files' content

	known   sync.Map   // real path or built-in name -> *Module, once complete
	growing sync.Mutex // held while modules are added
	failed  map[string]*Error
	usage   usage
	lookups atomic.Int64
}

// EntryError says which entry file kept a Graph from being built.
type EntryError struct {
	Index int
	Err   error
}

func (e *EntryError) Error() string { return e.Err.Error() }
func (e *EntryError) Unwrap() error { return e.Err }

// Build reads the entry files, given by their real paths, and all that they
// import. It fails, with an *EntryError, if an entry cannot be read or a limit on
// the whole graph is passed. An import that fails is kept for Resolve to report,
// since code may never reach it, or may catch the error.
func Build(ctx context.Context, entries []string, options Options) (*Graph, error) {
	options.Files = options.Files.Cached()
	g := &Graph{options: options, resolver: &resolver{files: options.Files}, failed: map[string]*Error{}}
	compiler := transpile.New(options.Cache, options.Limits)
	defer compiler.Close()
	for i, path := range entries {
		if err := checkImportable(path, Import); err != nil {
			return nil, &EntryError{i, err}
		}
		module, err := g.add(ctx, compiler, path, true)
		if err != nil {
			return nil, &EntryError{i, err}
		}
		g.entries = append(g.entries, module)
	}
	return g, nil
}

// Entries returns the entry modules, in the order given to Build.
func (g *Graph) Entries() []*Module { return g.entries }

// Modules returns every file that Build read. The caller must not change the list.
func (g *Graph) Modules() []*Module { return g.scanned }

// Module returns the module with the given Path, or nil if the graph has none.
func (g *Graph) Module(path string) *Module {
	value, _ := g.known.Load(path)
	module, _ := value.(*Module)
	return module
}

// Scanned reports whether Key and Digest cover a module. They do not cover a
// file that was first read for Resolve.
func (g *Graph) Scanned(m *Module) bool { return m.scanned || m.Format == Builtin }

// Lookups counts the calls to Resolve that were not answered by a scanned import
// or a built-in name. Key does not cover what such a call found, or failed to.
func (g *Graph) Lookups() int64 { return g.lookups.Load() }

// Imports returns a module's literal imports and requires, in order, each once.
func (g *Graph) Imports(m *Module) []Edge {
	edges := slices.Clone(m.syntax.edges)
	if m.TypeScript {
		for i, edge := range edges {
			edges[i].Line, _ = m.original(edge.Line, edge.column)
		}
	}
	return edges
}

// Resolve returns the module that specifier means in the file importerPath,
// which need not exist. A name that Build did not see is looked up and read now,
// under the same checks. The error is an *Error.
func (g *Graph) Resolve(ctx context.Context, specifier, importerPath string, kind Kind) (*Module, error) {
	if importer := g.Module(importerPath); importer != nil {
		if edge, ok := importer.edge(request{specifier, kind}); ok {
			return edge.Target, edge.Err
		}
	}
	if name, ok := builtinName(specifier); ok {
		return g.builtin(name), nil
	}
	g.lookups.Add(1)
	limits := g.options.Limits
	ctx, cancel := context.WithTimeoutCause(ctx, limits.LoadTime, limits.LoadTimeExceeded())
	defer cancel()
	path, err := g.resolver.resolve(ctx, specifier, importerPath, kind)
	if err != nil {
		return nil, asError(err)
	}
	if !filepath.IsAbs(path) {
		return g.builtin(path), nil
	}
	if module := g.Module(path); module != nil {
		return module, nil
	}
	compiler := transpile.New(g.options.Cache, limits)
	defer compiler.Close()
	module, err := g.add(ctx, compiler, path, false)
	if err != nil {
		return nil, asError(err)
	}
	return module, nil
}

func (g *Graph) builtin(name string) *Module {
	value, _ := g.known.LoadOrStore(name, &Module{Path: name, Format: Builtin, syntax: &syntax{}})
	return value.(*Module)
}
