// Package workflow reads and checks a workflow file. It runs no project code,
// and reads only through the function that it is given.
package workflow

import (
	"github.com/palisade-dev/palisade/loader/diag"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/schema"
)

// Definition is a checked workflow, with defaults filled in. It is shared
// between runs and goroutines, so nothing it holds may be changed.
type Definition struct {
	ID          string
	Name        string
	Version     float64
	Description string

	// Steps are in file order, with step templates expanded.
	Steps []*Step

	ParamsSchema   *schema.Schema // nil accepts any params
	Protocol       Protocol
	Services       map[string]*Service
	MCPServers     []MCPServer
	Context        []ContextEntry
	ContextWrapper string // xml, brackets or none
	Profiles       map[string]Profile
	Webhook        *Webhook // nil without a trigger, and for a stored workflow, which is never mounted

	// Extensions are module paths as written, relative to SourceDir.
	Extensions []string
	// ExtensionKeys are the top-level "x-" keys.
	ExtensionKeys []string

	// SourceDir and TrustRoot are absolute. SourceFile is the file's name
	// within SourceDir.
	SourceDir, SourceFile, TrustRoot string

	// Diagnostics are the warnings and notes of Load. FromStored gives none.
	Diagnostics diag.List

	byName map[string]*Step
	stored jsonv.Value
}

// Step returns the step of that name, or nil.
func (d *Definition) Step(name string) *Step { return d.byName[name] }

// Stored returns the document that a store keeps, and FromStored reads.
func (d *Definition) Stored() jsonv.Value { return d.stored }

// Protocol changes what an assistant is told about driving a run.
type Protocol struct {
	QuickStart string
	Rules      []string // nil keeps the standard rules
}

// Service binds a name that steps use to an adapter.
type Service struct {
	Name      string
	Adapter   string
	Trust     string // empty if not given
	RateLimit RateLimit
}

// RateLimit paces the calls to a service. Zero means not set.
type RateLimit struct {
	RequestsPerSecond    int
	Burst                int
	MaxRetrySeconds      int
	FallbackRetrySeconds float64
	MinRetrySeconds      float64
}

// MCPServer is a tool server that agent steps may call.
type MCPServer struct {
	ID      string
	Command string
	Args    []string
	Env     map[string]string // as written, with ${NAME} unexpanded
}

// ContextEntry is a file that is read once per run for prompts to quote.
type ContextEntry struct {
	Name        string
	Path        string // absolute
	Description string
}

// Profile is the text of an agent profile, read when the workflow was loaded.
type Profile struct {
	Content string
	Hash    string // hex SHA-256 of Content
}
