package jsbridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	// ownImporter names code that we write, whose imports are paths in the graph.
	ownImporter = "palisade:import"
	// facadePrefix names the ES module that stands for a module of another kind:
	// the engine links nothing else.
	facadePrefix = "palisade:facade:"

	commonJSPrefix = "(function (exports, require, module, __filename, __dirname) {"
)

// ResolveModule implements sandbox.Host.
func (g *guest) ResolveModule(specifier, importer string) (name string, err error) {
	var module *modules.Module
	if importer == ownImporter {
		module, err = g.moduleAt(specifier)
	} else {
		module, err = g.resolve(specifier, importer, modules.Import)
	}
	if err == nil {
		err = g.admitImport(module, func() importSite { return g.siteOf(specifier, importer, modules.Import) })
	}
	if err != nil {
		return "", err
	}
	if module.Format != modules.ESM {
		return facadePrefix + module.Path, nil
	}
	return module.Path, nil
}

func (g *guest) resolve(specifier, importer string, how modules.Kind) (*modules.Module, error) {
	if !filepath.IsAbs(importer) { // code from eval or new Function
		importer = g.project.Graph.Entries()[0].Path
	}
	module, err := g.project.Graph.Resolve(g.task.ctx, specifier, importer, how)
	failure, failed := errors.AsType[*modules.Error](err)
	if !failed {
		return module, err
	}
	site := g.siteOf(specifier, importer, how)
	if g.rehearsing() && (failure.Code == "ERR_DLOPEN_DISABLED" || strings.HasSuffix(specifier, ".node")) {
		g.effectsAt(site).Note(policy.Effect{Kind: policy.KindAPI, Target: "native add-on " + filepath.Base(specifier), Outcome: policy.Denied})
	}
	exception := op.Exception{Name: failure.Name, Message: g.explainImport(failure, site), Properties: map[string]any{"code": failure.Code}}
	if site.line > 0 {
		exception.Frames = fmt.Sprintf("%s%s:%d", framePrefix, importer, site.line)
	}
	return nil, exception.Throw()
}

// LoadModule implements sandbox.Host.
func (g *guest) LoadModule(name string) (string, error) {
	path := strings.TrimPrefix(name, facadePrefix)
	module, err := g.moduleAt(path)
	switch {
	case err != nil:
		return "", err
	case module.Format == modules.ESM:
		return module.Source, nil
	case module.Format != modules.Builtin:
		return facade(g.project.Graph.ExportNames(module)), nil
	}
	// A built-in module's names are only known by evaluating it.
	listed, err := g.instance.Call("listExports", path)
	if err != nil {
		return "", err
	}
	var names []string
	if json.Unmarshal([]byte(op.Args{listed}.String(0)), &names) != nil {
		return "", sandbox.Throw("") // what the module threw
	}
	return facade(names), nil
}

func facade(names []string) string {
	var source strings.Builder
	source.WriteString("const all = import.meta.load(), read = (name) => { try { return all[name] } catch {} };\n")
	source.WriteString("export default all;\n")
	for i, name := range names {
		if name != "default" {
			fmt.Fprintf(&source, "const e%d = read(%s); export { e%[1]d as %[2]s };\n", i, jsonv.String(name))
		}
	}
	return source.String()
}

// moduleAt is the only way from a path to a module's source.
func (g *guest) moduleAt(path string) (*modules.Module, error) {
	if module := g.project.Graph.Module(path); module != nil {
		return module, g.admitImport(module, func() importSite { return importSite{} })
	}
	return nil, op.Throw("Error", "ERR_MODULE_NOT_FOUND", fmt.Sprintf("Cannot find module '%s'", path))
}

func (g *guest) moduleImporter(op.Args) (sandbox.Value, error) {
	return sandbox.Script{Name: ownImporter, Source: "(path) => import(path)"}, nil
}

func (g *guest) resolveForGuest(args op.Args) (sandbox.Value, error) {
	how := modules.Import
	if args.String(2) == "require" {
		how = modules.Require
	}
	module, err := g.resolve(args.String(0), args.String(1), how)
	if err != nil {
		return nil, err
	}
	return describe(module)
}

func (g *guest) describeModule(args op.Args) (sandbox.Value, error) {
	if module := g.project.Graph.Module(strings.TrimPrefix(args.String(0), facadePrefix)); module != nil {
		return describe(module)
	}
	return nil, nil
}

func describe(module *modules.Module) (sandbox.Value, error) {
	address := module.Path
	if module.Format != modules.Builtin {
		address = (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(module.Path), "/")}).String()
	}
	return op.JSON(map[string]string{"path": module.Path, "format": module.Format.String(), "folder": filepath.Dir(module.Path), "url": address})
}

func (g *guest) moduleSource(args op.Args) (sandbox.Value, error) {
	module, err := g.moduleAt(args.String(0))
	if err != nil {
		return nil, err
	}
	return module.Source, nil
}

func (g *guest) compileCommonJS(args op.Args) (sandbox.Value, error) {
	module, err := g.moduleAt(args.String(0))
	if err != nil {
		return nil, err
	}
	return sandbox.Script{Name: module.Path, Source: commonJSPrefix + module.Source + "\n})"}, nil
}

// evaluateESM serves require() of an ES module.
func (g *guest) evaluateESM(args op.Args) (sandbox.Value, error) {
	g.task.requiring = append(g.task.requiring, requiredESM{args.String(0), g.Caller()})
	source := fmt.Sprintf("import * as all from %s; import.meta.deliver(all)", jsonv.String(args.String(0)))
	return sandbox.Module{Name: ownImporter, Source: source}, nil
}

func (g *guest) evaluatedESM(op.Args) (sandbox.Value, error) {
	g.task.requiring = g.task.requiring[:max(0, len(g.task.requiring)-1)]
	return nil, nil
}

type requiredESM struct{ path, caller string }

// explainRequireCycle gives the cause of the one assertion in QuickJS that a project can trip.
func (t *task) explainRequireCycle(stopped *sandbox.Stopped) {
	if last := len(t.requiring) - 1; last >= 0 && strings.HasSuffix(stopped.Error(), "unreachable") {
		stopped.Cause = fmt.Errorf("Cannot require() ES Module %s in a cycle. Use import() instead.", t.requiring[last].path)
		t.stack = []string{t.requiring[last].caller}
	}
}
