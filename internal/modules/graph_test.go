package modules

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/testtree"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func tryBuild(ctx context.Context, root string, entries ...string) (*Graph, error) {
	files, err := projectfs.New(root)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		paths = append(paths, filepath.Join(root, entry))
	}
	return Build(ctx, paths, Options{Files: files, Limits: policy.DefaultLimits()})
}

func build(t *testing.T, root string, entries ...string) *Graph {
	t.Helper()
	g, err := tryBuild(t.Context(), root, entries...)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestFormats(t *testing.T) {
	files := testtree.Files{"esm/package.json": `{"type":"module"}`, "cjs/package.json": "\ufeff" + `{"type":"commonjs"}`}
	cases := []struct {
		name, source string
		want         Format
	}{
		{"a.mjs", "", ESM}, {"a.cjs", "export {}", CommonJS}, {"a.json", "{}", JSON},
		{"a.js", "module.exports = 1", CommonJS}, {"b.js", "export {}", ESM},
		{"esm/a.js", "", ESM}, {"cjs/a.js", "export {}", CommonJS}, {"esm/node_modules/a.js", "", CommonJS},
		{"cjs/a.ts", "export default 1", ESM}, {"a.mts", "export type A = 1", ESM}, {"a.cts", "export default 1", CommonJS},
		{"esm/a.ts", "import type {A} from './a'; module.exports = 1", CommonJS}, {"b.ts", "export = 1", CommonJS},
		{"c.ts", "import a from './a.js'; exports.a = a", CommonJS}, {"d.ts", "Object.assign(module.exports, {})", CommonJS},
	}
	for _, c := range cases {
		files[c.name] = c.source
	}
	root := testtree.New(t, files)
	for _, c := range cases {
		m := build(t, root, c.name).Entries()[0]
		if m.Format != c.want || m.TypeScript && m.Format == CommonJS && scan(m.Source).needsESM() {
			t.Errorf("%s: got %s\n%s", c.name, m.Format, m.Source)
		}
	}
}

func TestSourceIsReadyToRun(t *testing.T) {
	root := testtree.New(t, testtree.Files{"a.mjs": "\ufeff#!/bin/node\r\nexport default import.meta"})
	if m := build(t, root, "a.mjs").Entries()[0]; m.Source != "///bin/node\r\nexport default import.meta" {
		t.Errorf("got %+v", m)
	}
}

func TestExportNamesFollowReexports(t *testing.T) {
	root := testtree.New(t, testtree.Files{
		"a.js": "module.exports = require('./b')",
		"b.js": "tslib.__exportStar(require('./c'), exports); __exportStar(require('./gone'), exports); exports.b = exports.default = 1",
		"c.js": "var _d = _interopRequireWildcard(require('./d')); Object.keys(_d).forEach(k => {}); exports.c = require('./e')",
		"d.js": "module.exports = {d, ...require('./a')}", "e.js": "exports.no = 1",
	})
	g := build(t, root, "a.js")
	if got := g.ExportNames(g.Entries()[0]); !slices.Equal(got, []string{"b", "c", "d"}) {
		t.Errorf("got %v", got)
	}
}

func TestScannedCodeIsFixedAndTheRestIsReadOnDemand(t *testing.T) {
	root := testtree.New(t, testtree.Files{
		"a.mjs": "import './b.mjs'\nimport('not-installed-pkg'); import('./bad.ts')", "b.mjs": "'old'", "bad.ts": "let = = 1",
		"late.ts": "import './b.mjs'; import './later.js'", "later.js": "",
	})
	g, entry := build(t, root, "a.mjs"), root+"/a.mjs"
	key := g.Key()
	testtree.Write(t, root, testtree.Files{"b.mjs": "'new'"})
	if b, err := g.Resolve(t.Context(), "./b.mjs", entry, Import); err != nil || b.Source != "'old'" || !g.Scanned(b) {
		t.Errorf("got %v, %v", b, err)
	}
	if _, err := g.Resolve(t.Context(), "not-installed-pkg", entry, Import); fmt.Sprint(err) != "Cannot find package 'not-installed-pkg' imported from "+entry {
		t.Errorf("got %v", err)
	}
	if _, err := g.Resolve(t.Context(), "./bad.ts", entry, Import); err == nil || asError(err).Name != "SyntaxError" || g.Lookups() != 0 {
		t.Errorf("got %v after %d look-ups", err, g.Lookups())
	}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			late, err := g.Resolve(t.Context(), "./late.ts", entry, Import)
			if err != nil || late != g.Module(root+"/late.ts") || g.Scanned(late) || g.Imports(late)[1].Target.Path != root+"/later.js" {
				t.Errorf("got %v, %v", late, err)
			}
		})
	}
	callers.Wait()
	if g.Key() != key || g.Lookups() != 4 {
		t.Errorf("key changed, or %d look-ups", g.Lookups())
	}
}

func TestHashes(t *testing.T) {
	files := testtree.Files{
		"a.js": "require('p'); require('p/x'); require('p/y'); require('optional')", "unused.js": "",
		"node_modules/p/package.json": `{"main":"x"}`, "node_modules/p/x.js": "1", "node_modules/p/y.js": "2",
	}
	hashes := func(root string) (string, string) {
		g := build(t, root, "a.js")
		digest, _, _ := g.Digest()
		return g.Key(), digest
	}
	for name, c := range map[string]struct {
		change  testtree.Files
		changed bool
	}{
		"unused file":  {testtree.Files{"unused.js": "1"}, false},
		"package file": {testtree.Files{"node_modules/p/y.js": "3"}, true},
		"main":         {testtree.Files{"node_modules/p/package.json": `{"main":"y"}`}, true},
		"type":         {testtree.Files{"node_modules/p/package.json": `{"main":"x","type":"module"}`}, true},
		"installed":    {testtree.Files{"node_modules/optional.js": ""}, true},
	} {
		root := testtree.New(t, files)
		key, digest := hashes(root)
		if otherKey, otherDigest := hashes(testtree.New(t, files)); otherKey == key || otherDigest != digest {
			t.Error("the key must depend on the project's place, and the digest must not")
		}
		testtree.Write(t, root, c.change)
		if newKey, newDigest := hashes(root); (newKey != key) != c.changed || (newDigest != digest) != c.changed {
			t.Errorf("%s: want changed = %v", name, c.changed)
		}
	}
}

func TestLimits(t *testing.T) {
	var imports, big strings.Builder
	files := testtree.Files{"huge.js": "", "bomb.ts": strings.Repeat("a?(b):c=>", 40) + "1", "fine.ts": "", "uses.mjs": "import './fine.ts'; import './bomb.ts'"}
	for i := range maxImports + 1 {
		fmt.Fprintf(&imports, "require('%d')\n", i)
	}
	for i := range 9 {
		files[fmt.Sprintf("%d.json", i)] = ""
		fmt.Fprintf(&big, "require('./%d.json')\n", i)
	}
	files["imports.js"], files["big.js"] = imports.String(), big.String()
	root := testtree.New(t, files)
	err := os.Truncate(root+"/huge.js", 1<<36)
	for i := range 9 {
		err = errors.Join(err, os.Truncate(fmt.Sprintf("%s/%d.json", root, i), int64(maxFileSize)))
	}
	if err != nil {
		t.Fatal(err)
	}
	for entry, want := range map[string]string{
		"huge.js": "huge.js' exceeded the file size limit of 16MiB", "imports.js": "import count limit of 200000",
		"big.js": "total source size limit of 128MiB", "uses.mjs": "bomb.ts' exceeded the load time limit of 1s (--max-load-time)",
	} {
		limits := policy.Limits{LoadTime: time.Minute}
		if entry == "uses.mjs" {
			limits.LoadTime = time.Second
		}
		ctx, cancel := context.WithTimeoutCause(t.Context(), limits.LoadTime, limits.LoadTimeExceeded())
		_, err := tryBuild(ctx, root, entry)
		cancel()
		if _, ok := errors.AsType[*policy.LimitError](err); !ok || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}
