// Package identity records which code a run was given, and tells whether that
// code has changed since. It never runs any.
package identity

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/palisade-dev/palisade/internal/projectfs"
)

// Identity is one entry of a run record's extension_identity.
type Identity struct {
	CapturedAt     string    `json:"captured_at"`
	PID            int       `json:"pid"`
	Modules        []Module  `json:"modules"`
	Tree           Tree      `json:"tree"`
	Signals        Signals   `json:"signals,omitzero"`
	Coverage       string    `json:"coverage"`
	Manifest       *Manifest `json:"manifest,omitempty"`
	SecretNames    []string  `json:"secret_names,omitempty"`
	OverrideActive bool      `json:"override_active,omitempty"`
	Graph          *Graph    `json:"graph,omitempty"`
	Error          string    `json:"error,omitempty"`
}

// Module is one file that the workflow or the operator named.
type Module struct {
	Declared  string `json:"declared"`
	Resolved  string `json:"resolved"`
	EntryHash string `json:"entry_hash"`
	Format    string `json:"format"`
}

// The values of Module.Format.
const (
	FormatESM        = "esm"
	FormatCommonJS   = "cjs"
	FormatTypeScript = "ts-esbuild"
)

// Manifest identifies a project's realm.yaml.
type Manifest struct {
	Path        string `json:"path"`
	ContentHash string `json:"content_hash"`
}

// GraphRules names the way in which Graph.Hash is taken.
const GraphRules = "import_graph_v1"

// Graph is the hash over every file that the modules import, directly or not.
// Scanning again from the modules, under Roots, recomputes it.
type Graph struct {
	Roots      []string `json:"roots"`
	Rules      string   `json:"rules"`
	FileCount  int      `json:"file_count"`
	TotalBytes int64    `json:"total_bytes"`
	Hash       string   `json:"graph_hash"`
}

// Capture returns the identity of the modules that were loaded from files at
// the given time. It reads the folders that hold them.
func Capture(files *projectfs.FS, loadedAt time.Time, modules []Module, graph Graph) Identity {
	folders := make([]string, len(modules))
	for i, module := range modules {
		folders[i] = filepath.Dir(module.Resolved)
	}
	slices.SortFunc(folders, compareUTF16)
	entry := newEntry(loadedAt)
	entry.Modules = modules
	entry.Tree = hashTree(files, slices.Compact(folders))
	entry.Signals = readSignals(files)
	entry.Graph = &graph
	return entry
}

// Failed returns the entry that records a load which ended in err.
func Failed(at time.Time, err error) Identity {
	entry := newEntry(at)
	entry.Error = err.Error()
	return entry
}

func newEntry(at time.Time) Identity {
	return Identity{
		CapturedAt: at.UTC().Format("2006-01-02T15:04:05.000Z"),
		PID:        os.Getpid(),
		Modules:    []Module{},
		Tree:       Tree{Roots: []string{}, Rules: TreeRules},
		Coverage:   "dir_tree_v1",
	}
}

// Differs reports whether two entries name different code. Times, process IDs
// and signals are not compared.
func (e *Identity) Differs(other *Identity) bool {
	return e.Tree.Hash != other.Tree.Hash ||
		e.graphHash() != other.graphHash() ||
		e.manifestHash() != other.manifestHash() ||
		e.OverrideActive != other.OverrideActive ||
		!maps.Equal(e.entryHashes(), other.entryHashes())
}

func (e *Identity) graphHash() string {
	if e.Graph == nil {
		return ""
	}
	return e.Graph.Hash
}

func (e *Identity) manifestHash() string {
	if e.Manifest == nil {
		return ""
	}
	return e.Manifest.ContentHash
}

// entryHashes leaves out where the files lie, since each host may keep its copy elsewhere.
func (e *Identity) entryHashes() map[string]string {
	hashes := make(map[string]string, len(e.Modules))
	for _, module := range e.Modules {
		hashes[module.Declared] = module.EntryHash
	}
	return hashes
}

// ChangedWarning is the warning in a reply whose step ran under changed code.
const ChangedWarning = "extension code identity changed since this run's last recorded identity"

// DriftWarning returns the line that is printed when a run continues under code
// that Differs from its last entry.
func DriftWarning(recorded, current *Identity) string {
	field, before, now := "tree_hash", recorded.Tree.Hash, current.Tree.Hash
	if before == now && recorded.graphHash() != current.graphHash() {
		field, before, now = "graph_hash", recorded.graphHash(), current.graphHash()
	}
	return fmt.Sprintf("[realm] WARN: extension code identity differs from this run's last recorded identity — "+
		"recorded %s %s (captured %s), current %[1]s %[4]s (captured %s). "+
		"Advisory only — the run proceeds; the new identity is appended to the run's history at the next step.",
		field, cmp.Or(before, "(none)"), recorded.CapturedAt, cmp.Or(now, "(none)"), current.CapturedAt)
}
