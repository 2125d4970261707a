// Package ondisk hashes a project's files, to take the identity of its code or to check one. It runs none of them.
package ondisk

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/identity"
)

// Capture returns the identity of the modules that were loaded from files at
// the given time. It reads the folders that hold them.
func Capture(files *projectfs.FS, loadedAt time.Time, modules []identity.Module, graph identity.Graph) identity.Identity {
	folders := make([]string, len(modules))
	for i, module := range modules {
		folders[i] = filepath.Dir(module.Resolved)
	}
	slices.SortFunc(folders, compareUTF16)
	return identity.Identity{
		CapturedAt: loadedAt.UTC().Format("2006-01-02T15:04:05.000Z"),
		PID:        os.Getpid(),
		Modules:    modules,
		Tree:       hashTree(files, slices.Compact(folders)),
		Signals:    readSignals(files),
		Coverage:   "dir_tree_v1",
		Graph:      &graph,
	}
}
