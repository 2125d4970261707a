// Package reach finds what a project's code can reach, from its parsed source
// and without running it.
package reach

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/internal/review/reach/scan"
	"github.com/palisade-dev/palisade/loader"
)

const (
	maxTime     = time.Minute
	maxScanners = 4
)

// file is a module that the entries lead to.
type file struct {
	module   *modules.Module
	importer *file // on a shortest way from an entry
	result   scan.Result
	failed   []modules.Edge
}

// Analyse reports on every file that a project's entries lead to. That includes
// files imported by a name which is built from constants. What it cannot
// analyse is in the result; an error means that ctx ended or the host failed.
func Analyse(ctx context.Context, project *loader.Project) (facts.Reachable, error) {
	if project.Graph == nil {
		return facts.Reachable{Uses: []facts.Use{}}, nil
	}
	limited, cancel := context.WithTimeoutCause(ctx, maxTime, fmt.Errorf("analysing the project takes more than %v", maxTime))
	defer cancel()
	w := &walker{graph: project.Graph, scanners: make([]scan.Scanner, min(runtime.GOMAXPROCS(0), maxScanners))}
	defer w.close()
	files, err := w.walk(limited)
	if err := errors.Join(err, context.Cause(ctx)); err != nil {
		return facts.Reachable{}, err
	}
	return report(project, files), nil
}

type walker struct {
	graph    *modules.Graph
	scanners []scan.Scanner
	results  map[*modules.Module]scan.Result
}

func (w *walker) close() {
	for i := range w.scanners {
		w.scanners[i].Close()
	}
}

// walk goes breadth first, so that each file is met by a shortest chain.
func (w *walker) walk(ctx context.Context) ([]*file, error) {
	w.results = map[*modules.Module]scan.Result{}
	if err := w.scan(ctx, w.graph.Modules()); err != nil {
		return nil, err
	}
	var files []*file
	seen := map[*modules.Module]bool{}
	meet := func(module *modules.Module, importer *file) {
		if !seen[module] && (module.Format == modules.ESM || module.Format == modules.CommonJS) {
			seen[module] = true
			files = append(files, &file{module: module, importer: importer})
		}
	}
	for _, entry := range w.graph.Entries() {
		meet(entry, nil)
	}
	for i := 0; i < len(files); i++ {
		f := files[i]
		if _, ok := w.results[f.module]; !ok {
			if err := w.scan(ctx, []*modules.Module{f.module}); err != nil {
				return nil, err
			}
		}
		f.result = w.results[f.module]
		for _, edge := range w.imports(ctx, f) {
			if edge.Err != nil {
				f.failed = append(f.failed, edge)
			} else {
				meet(edge.Target, f)
			}
		}
	}
	return files, nil
}

// imports returns the graph's imports of a file, then those that only parsing finds.
func (w *walker) imports(ctx context.Context, f *file) []modules.Edge {
	edges := w.graph.Imports(f.module)
	known := map[modules.Edge]bool{}
	for _, edge := range edges {
		known[modules.Edge{Specifier: edge.Specifier, Kind: edge.Kind}] = true
	}
	for _, load := range f.result.Loads {
		edge := modules.Edge{Specifier: load.Specifier, Kind: modules.Import}
		if load.Require {
			edge.Kind = modules.Require
		}
		if known[edge] {
			continue
		}
		if ctx.Err() != nil {
			f.result.Problem = context.Cause(ctx).Error()
			break
		}
		known[edge] = true
		edge.Line = f.line(load.Position)
		edge.Target, edge.Err = w.graph.Resolve(ctx, edge.Specifier, f.module.Path, edge.Kind)
		edges = append(edges, edge)
	}
	return edges
}

// line maps a position to the file as written.
func (f *file) line(at scan.Position) int {
	line, _ := f.module.Position(at.Line, at.Column)
	return line
}

// scan analyses modules in parallel.
func (w *walker) scan(ctx context.Context, list []*modules.Module) error {
	// Starting a child costs about as much as analysing this much code.
	const worthAChild = 256 << 10
	size := 0
	for _, module := range list {
		size += len(module.Source)
	}
	results := make([]scan.Result, len(list))
	failures := make([]error, min(len(w.scanners), 1+size/worthAChild))
	var next atomic.Int64
	var group sync.WaitGroup
	for worker := range failures {
		group.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(list)) && failures[worker] == nil; i = next.Add(1) - 1 {
				if module := list[i]; module.Format != modules.JSON {
					in := scan.Input{Source: module.Source, CommonJS: module.Format == modules.CommonJS}
					results[i], failures[worker] = w.scanners[worker].Scan(ctx, in)
				}
			}
		})
	}
	group.Wait()
	for i, module := range list {
		w.results[module] = results[i]
	}
	return errors.Join(failures...)
}
