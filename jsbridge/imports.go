package jsbridge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// importSite says where an import is written. Its line is 0 if the name was computed.
type importSite struct {
	file string
	line int
}

func (g *guest) siteOf(specifier, importer string, how modules.Kind) importSite {
	site := importSite{file: importer}
	if from := g.project.Graph.Module(importer); from != nil {
		edges := g.project.Graph.Imports(from)
		if i := slices.IndexFunc(edges, func(e modules.Edge) bool { return e.Specifier == specifier && e.Kind == how }); i >= 0 {
			site.line = edges[i].Line
		}
	}
	return site
}

// effectsAt prefers a known line to the stack, which is empty while modules are linked.
func (g *guest) effectsAt(site importSite) *broker.Scope {
	if g.rehearsing() {
		return g.effectsFrom(g.stackFrames(site))
	}
	return g.scope().From(func() string {
		if site.line > 0 {
			return fmt.Sprintf("%s:%d", site.file, site.line)
		}
		return cmp.Or(g.Caller(), site.file)
	})
}

// admitImport asks the broker about any module but the project's own, literally named ones.
func (g *guest) admitImport(module *modules.Module, site func() importSite) error {
	scanned := g.project.Graph.Scanned(module)
	if module.Format == modules.Builtin || scanned && g.project.Owns(module.Path) {
		return nil
	}
	if err := g.effectsAt(site()).Import(module.Path, module.Hash, !scanned); err != nil {
		return forGuest(err)
	}
	return nil
}

// explainImport returns a failed import's message. A refusal goes on the record, and gains its flag.
func (g *guest) explainImport(failure *modules.Error, site importSite) string {
	if refused, ok := errors.AsType[*projectfs.RefusedError](failure); ok {
		if refusal, ok := errors.AsType[*policy.PermissionError](g.effectsAt(site).RefuseImport(refused)); ok {
			return failure.Message + ". " + refusal.Remedy
		}
	}
	return failure.Message
}
