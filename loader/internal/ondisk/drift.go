package ondisk

import (
	"fmt"
	"os"
	"slices"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/identity"
)

// CheckDrift hashes again what the entry recorded. graphHash returns the hash of
// the import graph that the entry's modules have now.
func CheckDrift(e *identity.Identity, graphHash func(*projectfs.FS) (string, error)) identity.Drift {
	if e.Error != "" {
		return identity.Drift{{Kind: "tree", Status: identity.Incomparable, Reason: "the code did not load: " + e.Error}}
	}
	roots := e.Tree.Roots
	if e.Graph != nil {
		roots = e.Graph.Roots
	}
	files, err := projectfs.New(slices.DeleteFunc(slices.Clone(roots), isGone)...)
	if err != nil {
		return identity.Drift{{Kind: "tree", Status: identity.Incomparable, Reason: err.Error()}}
	}

	var drift identity.Drift
	for _, module := range e.Modules {
		drift = append(drift, checkFile(files, "module", module.Resolved, module.EntryHash))
	}
	if e.Manifest != nil {
		drift = append(drift, checkFile(files, "manifest", e.Manifest.Path, e.Manifest.ContentHash))
	}
	if e.Tree.Rules == treeRules {
		drift = append(drift, compare("tree", e.Tree.Hash, hashTree(files, e.Tree.Roots).Hash))
	} else {
		drift = append(drift, unknownRules("tree", e.Tree.Rules))
	}
	if e.Graph != nil {
		drift = append(drift, checkGraph(e.Graph, files, graphHash))
	}
	return drift
}

func checkGraph(g *identity.Graph, files *projectfs.FS, graphHash func(*projectfs.FS) (string, error)) identity.Finding {
	if g.Rules != identity.GraphRules {
		return unknownRules("graph", g.Rules)
	}
	current, err := graphHash(files)
	if err != nil {
		return identity.Finding{Kind: "graph", Status: identity.Incomparable, Recorded: g.Hash, Reason: err.Error()}
	}
	return compare("graph", g.Hash, current)
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}

func checkFile(files *projectfs.FS, kind, path, recorded string) identity.Finding {
	current := ""
	if entry, err := files.Stat(path); err == nil {
		current, _ = hashFile(files, entry.Path)
	}
	finding := compare(kind, recorded, current)
	finding.Path = path
	return finding
}

func compare(kind, recorded, current string) identity.Finding {
	finding := identity.Finding{Kind: kind, Status: identity.Changed, Recorded: recorded, Current: current}
	switch current {
	case "":
		finding.Status = identity.Missing
	case recorded:
		finding.Status = identity.Same
	}
	return finding
}

func unknownRules(kind, rules string) identity.Finding {
	return identity.Finding{Kind: kind, Status: identity.Incomparable, Reason: fmt.Sprintf("unknown rules '%s'", rules)}
}
