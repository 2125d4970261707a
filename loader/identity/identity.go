// Package identity records which code a run was given, and tells whether two such
// records differ. It reads no file.
package identity

import (
	"cmp"
	"fmt"
	"maps"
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

// Tree is the hash over the code files in the folders that hold the modules.
type Tree struct {
	Roots      []string `json:"roots"`
	Rules      string   `json:"rules"`
	FileCount  int      `json:"file_count"`
	TotalBytes int64    `json:"total_bytes"`
	Hash       string   `json:"tree_hash"`
	Truncated  bool     `json:"truncated"`
}

// Signals are hints for people about which release the code is. They are
// recorded and never compared.
type Signals struct {
	PackageVersion string `json:"package_version,omitempty"`
	GitHead        string `json:"git_head,omitempty"`
}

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
