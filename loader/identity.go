package loader

import (
	"cmp"
	"context"
	"time"

	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/identity"
	"github.com/palisade-dev/palisade/loader/internal/ondisk"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Identity returns what a run records about the loaded code, or nil if there is
// neither code nor a manifest. The first call hashes the entries' folders, so make it soon after
// LoadCode. The caller must not change the result.
func (p *Project) Identity() *identity.Identity {
	if p.identity == nil {
		return nil
	}
	return p.identity()
}

func (p *Project) capture(files *projectfs.FS, loadedAt time.Time) *identity.Identity {
	named := []identity.Module{}
	for _, entry := range p.Files() {
		named = append(named, identity.Module{Declared: entry.Declared, Resolved: entry.Module.Path, EntryHash: entry.Module.Hash, Format: entry.Format})
	}
	graph := identity.Graph{Roots: files.Roots(), Rules: identity.GraphRules}
	graph.Hash, graph.FileCount, graph.TotalBytes = p.Graph.Digest()
	captured := ondisk.Capture(files, loadedAt, named, graph)
	captured.OverrideActive = p.named != "" && p.Workflow != nil
	if m := p.Manifest; m != nil {
		captured.Manifest, captured.SecretNames = &identity.Manifest{Path: m.Path, ContentHash: m.Hash}, m.SecretNames()
	}
	return &captured
}

// CheckDrift compares a recorded identity with the files on disk now. It reads
// the code, within the load time limit, and runs none. Imports from outside
// the project are followed only into the granted paths.
func CheckDrift(ctx context.Context, recorded *identity.Identity, limits policy.Limits, granted ...string) identity.Drift {
	limits = cmp.Or(limits, policy.DefaultLimits())
	return ondisk.CheckDrift(recorded, func(files *projectfs.FS) (string, error) {
		files = files.Granting(policy.Policy{Read: granted})
		var paths []string
		for _, module := range recorded.Modules {
			entry, err := files.Stat(module.Resolved)
			if err != nil {
				return "", nil // an empty hash is reported as missing
			}
			paths = append(paths, entry.Path)
		}
		graph, err := readGraph(ctx, paths, modules.Options{Files: files, Cache: cache.Open(files.Roots()...), Limits: limits})
		if err != nil {
			return "", err
		}
		hash, _, _ := graph.Digest()
		return hash, nil
	})
}
