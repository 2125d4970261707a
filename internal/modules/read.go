package modules

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/transpile"
)

// read returns the module at a real path, with its edges not yet resolved.
func (g *Graph) read(ctx context.Context, compiler *transpile.Compiler, path string) (*Module, error) {
	data, err := g.options.Files.ReadFile(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	g.usage.bytes.Add(int64(len(data)))
	sum := sha256.Sum256(data)
	m := &Module{
		Path:       path,
		TypeScript: isTypeScript(path),
		Source:     projectfs.DecodeText(data),
		Hash:       hex.EncodeToString(sum[:]),
		size:       int64(len(data)),
	}
	if filepath.Ext(path) == ".json" {
		m.Format, m.syntax = JSON, &syntax{}
		return m, nil
	}
	if rest, ok := strings.CutPrefix(m.Source, "#!"); ok {
		m.Source = "//" + rest
	}
	if m.TypeScript {
		err = g.compile(ctx, compiler, m)
	} else {
		m.syntax = scan(m.Source)
		m.Format, err = g.formatOf(m)
	}
	if err != nil {
		return nil, err
	}
	if !m.TypeScript || m.Format != ESM {
		m.syntax.clauses, m.syntax.exportsLocals = nil, nil // only linking reads them
	}
	return m, nil
}

// formatOf decides as Node does: by ending, then by "type", then by syntax.
func (g *Graph) formatOf(m *Module) (Format, error) {
	switch filepath.Ext(m.Path) {
	case ".mjs":
		return ESM, nil
	case ".cjs":
		return CommonJS, nil
	case ".js", "":
		switch scope, err := g.resolver.scopeOf(m.Path); {
		case err != nil:
			return 0, err
		case scope != nil && scope.moduleType == "module":
			return ESM, nil
		case scope != nil && scope.moduleType == "commonjs":
			return CommonJS, nil
		}
	}
	if m.syntax.needsESM() {
		return ESM, nil
	}
	return CommonJS, nil
}

// compile replaces a module's TypeScript with JavaScript. How the file exports
// decides its format, whatever package.json says.
func (g *Graph) compile(ctx context.Context, compiler *transpile.Compiler, m *Module) error {
	in := transpile.Input{Path: m.Path, Source: m.Source, CommonJS: filepath.Ext(m.Path) == ".cts"}
	out, err := compiler.Compile(ctx, in)
	if err != nil {
		return err
	}
	found := scan(out.Code)
	usesExports := found.mentioned&^found.declared&(nameModule|nameExports) != 0
	if in.CommonJS || usesExports && !found.exportsESM && (found.setsExports || !found.needsESM()) {
		m.Format = CommonJS
	}
	if m.Format == CommonJS && !in.CommonJS && found.importsESM { // import beside module.exports
		in.CommonJS = true
		if out, err = compiler.Compile(ctx, in); err != nil {
			return err
		}
		found = scan(out.Code)
	}
	g.usage.bytes.Add(int64(len(out.Code) + len(out.SourceMap)))
	m.Source, m.syntax, m.sourceMap = out.Code, found, parseLater(out.SourceMap)
	return nil
}
