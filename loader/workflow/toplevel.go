package workflow

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/loader/diag"
)

var topLevelKeys = []string{
	"id", "name", "version", "steps", "description", "params_schema", "protocol", "services", "mcp_servers",
	"templates", "workflow_context", "profiles_dir", "context_wrapper", "extensions", "trigger",
}

// readHeader reads what names the workflow, and reports whether it has steps to read.
func (r *reader) readHeader(root node) bool {
	s, def := r.top(), r.def
	if !isMap(root) {
		s.fail(node{}, "Workflow must be a non-null object")
		return false
	}
	def.ID, def.Name, def.Description = s.text(root.Get("id")), s.text(root.Get("name")), s.text(root.Get("description"))
	for _, entry := range root.Entries() {
		switch {
		case strings.HasPrefix(entry.Key, "x-") && !strings.HasPrefix(strings.ToLower(entry.Key), "x-realm-"):
			def.ExtensionKeys = append(def.ExtensionKeys, entry.Key)
		case !slices.Contains(topLevelKeys, entry.Key):
			s.unknownKey("UNKNOWN_WORKFLOW_KEY", diag.Escalated, entry, "workflow", topLevelKeys)
		}
	}
	def.Extensions = s.extensions(root.Get("extensions"))
	for _, key := range topLevelKeys[:4] {
		if !root.Get(key).Present() {
			s.fail(node{}, "Missing required field: '%s'", key)
		}
	}
	if id := root.Get("id"); id.Present() && def.ID == "" && !isMap(id) && !isList(id) {
		s.fail(id, "'id' must not be empty")
	}
	version, steps := root.Get("version"), root.Get("steps")
	var isNumber bool
	if def.Version, isNumber = version.Value.AsNumber(); version.Present() && !isNumber {
		s.fail(version, "'version' must be a number")
	}
	if steps.Present() && !isMap(steps) {
		s.fail(steps, "'steps' must be a non-null object")
	}
	return isMap(steps)
}

func (s scope) extensions(n node) []string {
	const wrongShape = "'extensions' must be a non-empty module path or a non-empty array of module paths (e.g. extensions: ./dist/registry.js)"
	entries := oneOrMany(n)
	if n.Present() && len(entries) == 0 {
		s.fail(n, wrongShape)
	}
	var paths []string
	for _, entry := range entries {
		switch path := entry.Value.Text(); {
		case path == "":
			s.fail(entry, wrongShape)
		case strings.TrimSpace(path) == "":
			s.fail(entry, "'extensions' entries must be non-empty module paths")
		case filepath.IsAbs(path):
			s.fail(entry, "'extensions' entry '%s' is an absolute path — write it relative to the workflow file", path)
		default:
			paths = append(paths, path)
		}
	}
	return paths
}

// readBody reads everything that needs no other file, and reports whether it got to the end.
func (r *reader) readBody(root node, steps []node) bool {
	s, def := r.top(), r.def
	def.ParamsSchema = s.schema(root.Get("params_schema"))
	r.readServices(root.Get("services"))
	r.readServers(root.Get("mcp_servers"))
	if !r.readSteps(root, steps) {
		return false
	}
	if !r.incomplete {
		r.checkGraph(root.Get("steps"))
	}
	r.decideRejections()

	if protocol := root.Get("protocol"); s.optionalBlock(protocol) {
		s := s.within("protocol")
		def.Protocol = Protocol{QuickStart: s.text(protocol.Get("quick_start")), Rules: s.texts(protocol.Get("rules"))}
	}
	if trigger := root.Get("trigger"); s.block(trigger) && !r.stored {
		def.Webhook = s.webhook(trigger)
	}
	wrapper := root.Get("context_wrapper")
	var ok bool
	if def.ContextWrapper, ok = oneOf(wrapper, "xml", "brackets", "none"); !ok {
		s.fail(wrapper, "'context_wrapper' must be 'xml', 'brackets', or 'none' (found: '%s')", show(wrapper.Value))
	}
	return true
}
