package modules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/palisade-dev/palisade/internal/transpile"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxFileSize  = 16 * policy.MiB
	maxTotalSize = 128 * policy.MiB
	maxFiles     = 20_000
	maxImports   = 200_000
)

// usage is what a graph holds in memory.
type usage struct {
	files, bytes, imports atomic.Int64
}

// check reports why the graph must stop growing, if it must.
func (u *usage) check(ctx context.Context) error {
	var err error
	switch {
	case u.files.Load() > maxFiles:
		err = &policy.LimitError{Limit: "module count", Value: strconv.Itoa(maxFiles)}
	case u.bytes.Load() > int64(maxTotalSize):
		err = &policy.LimitError{Limit: "total source size", Value: maxTotalSize.String()}
	case u.imports.Load() > maxImports:
		err = &policy.LimitError{Limit: "import count", Value: strconv.Itoa(maxImports)}
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	default:
		return nil
	}
	return fmt.Errorf("reading the project's code: %w", err)
}

// pending is a file on its way into the graph.
type pending struct {
	path    string
	module  *Module
	targets []string // where each edge leads; empty if it failed
	err     error
}

// add brings a file, and all that it imports, into the graph. Other goroutines
// see the new modules only when they are complete.
func (g *Graph) add(ctx context.Context, compiler *transpile.Compiler, path string, scanned bool) (*Module, error) {
	g.growing.Lock()
	defer g.growing.Unlock()
	files, bytes, imports := g.usage.files.Load(), g.usage.bytes.Load(), g.usage.imports.Load()
	found, err := g.discover(ctx, compiler, path)
	if err == nil {
		err = g.publish(ctx, g.connect(found), scanned)
	}
	if err != nil {
		// Nothing was kept, so other runs that share the graph lose no room.
		g.usage.files.Store(files)
		g.usage.bytes.Store(bytes)
		g.usage.imports.Store(imports)
		return nil, err
	}
	if err := g.failed[path]; err != nil {
		return nil, err
	}
	return g.Module(path), nil
}

// discover reads the files that the graph lacks, breadth first from path.
func (g *Graph) discover(ctx context.Context, compiler *transpile.Compiler, path string) ([]*pending, error) {
	var found []*pending
	wanted := map[string]bool{}
	want := func(path string) {
		if filepath.IsAbs(path) && !wanted[path] && g.Module(path) == nil && g.failed[path] == nil {
			wanted[path] = true
			found = append(found, &pending{path: path})
		}
	}
	want(path)
	for done := 0; done < len(found); {
		wave := found[done:]
		done = len(found)
		if err := g.readAll(ctx, compiler, wave); err != nil {
			return nil, err
		}
		for _, file := range wave {
			for _, target := range file.targets {
				want(target)
			}
		}
	}
	return found, nil
}

// connect points each edge at its module or its error, and returns the modules
// that could be read.
func (g *Graph) connect(found []*pending) []*Module {
	var added []*Module
	byPath := map[string]*Module{}
	for _, file := range found {
		if file.err != nil {
			g.failed[file.path] = asError(file.err)
		} else {
			added, byPath[file.path] = append(added, file.module), file.module
		}
	}
	for _, file := range found {
		for i, target := range file.targets {
			switch edge := &file.module.syntax.edges[i]; {
			case g.failed[target] != nil:
				edge.Err = g.failed[target]
			case filepath.IsAbs(target):
				edge.Target = cmp.Or(byPath[target], g.Module(target))
			case target != "":
				edge.Target = g.builtin(target)
			}
		}
	}
	return added
}

func (g *Graph) publish(ctx context.Context, added []*Module, scanned bool) error {
	linker := linker{exports: map[*Module]exported{}}
	for _, module := range added {
		if module.TypeScript && module.Format == ESM {
			linker.link(ctx, module)
			if err := g.usage.check(ctx); err != nil {
				return err
			}
		}
	}
	for _, module := range added {
		module.scanned = scanned
	}
	for _, module := range added {
		g.known.Store(module.Path, module)
	}
	if scanned {
		g.scanned = append(g.scanned, added...)
	}
	return nil
}

// readAll reads files in parallel, and resolves their imports.
func (g *Graph) readAll(ctx context.Context, compiler *transpile.Compiler, wave []*pending) error {
	g.usage.files.Add(int64(len(wave)))
	var taken atomic.Int64
	work := func() {
		for g.usage.check(ctx) == nil {
			i := int(taken.Add(1)) - 1
			if i >= len(wave) {
				return
			}
			file := wave[i]
			if file.module, file.err = g.read(ctx, compiler, file.path); file.err == nil {
				file.targets = g.resolveEdges(ctx, file.module)
			}
		}
	}
	var workers sync.WaitGroup
	for range min(len(wave), runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	for _, file := range wave {
		if ctx.Err() != nil && errors.Is(file.err, context.Cause(ctx)) {
			return file.err // it names the file that took the time
		}
	}
	return g.usage.check(ctx)
}

func (g *Graph) resolveEdges(ctx context.Context, m *Module) []string {
	edges := m.syntax.edges
	g.usage.imports.Add(int64(len(edges)))
	targets := make([]string, len(edges))
	for i := 0; i < len(edges) && g.usage.check(ctx) == nil; i++ {
		if target, err := g.resolver.resolve(ctx, edges[i].Specifier, m.Path, edges[i].Kind); err != nil {
			edges[i].Err = asError(err)
			g.usage.bytes.Add(int64(len(edges[i].Err.Error())))
		} else {
			targets[i] = target
		}
	}
	return targets
}
