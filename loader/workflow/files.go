package workflow

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/palisade-dev/palisade/internal/yamldoc"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// maxSideBytes bounds the profiles and context files that one load reads.
const maxSideBytes = 32 << 20

// projectFiles reads the files that a workflow names.
type projectFiles struct {
	read  func(path string) ([]byte, error)
	dir   string
	bytes int
}

func resolvePath(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (f *projectFiles) load(path string) (data []byte, err error) {
	if f.bytes <= maxSideBytes {
		data, err = f.read(path)
		f.bytes += len(data)
	}
	if f.bytes > maxSideBytes {
		return nil, fmt.Errorf("profiles and context files together pass the limit of %d MiB", maxSideBytes>>20)
	}
	return data, err
}

func (f *projectFiles) loadProfile(path string) (jsonv.Value, error) {
	data, err := f.load(path)
	if err != nil {
		return jsonv.Value{}, err
	}
	content, err := yamldoc.DecodeText(data)
	hash := sha256.Sum256([]byte(content))
	return jsonv.Object(jsonv.F("content", jsonv.String(content)), jsonv.F("content_hash", jsonv.String(hex.EncodeToString(hash[:])))), err
}

// resolveProfiles reads the steps' profiles, and returns resolved_profiles.
func (r *reader) resolveProfiles(root node, files *projectFiles) jsonv.Value {
	dir := "profiles"
	if n := root.Get("profiles_dir"); !n.Value.IsNullish() {
		dir = r.top().text(n)
	}
	dir = resolvePath(files.dir, dir)
	var profiles []jsonv.Field
	seen := map[string]bool{"": true}
	for i, step := range r.def.Steps {
		name := step.AgentProfile
		if seen[name] {
			continue
		}
		if r.outOfTime() {
			break
		}
		seen[name] = true
		s, at, path := r.inStep(step.Name), r.stepNodes[i].Get("agent_profile"), filepath.Join(dir, name+".md")
		switch profile, err := files.loadProfile(path); {
		case errors.Is(err, fs.ErrNotExist):
			s.fail(at, "agent_profile '%s' not found. Searched: %s", name, path)
		case err != nil:
			s.fail(at, "agent_profile '%s' cannot be read from %s: %s", name, path, err.Error())
		default:
			profiles = append(profiles, jsonv.F(name, profile))
		}
	}
	if profiles == nil {
		return jsonv.Value{}
	}
	resolved := jsonv.Object(profiles...)
	r.readProfiles(resolved)
	return resolved
}

func (r *reader) readProfiles(resolved jsonv.Value) {
	for name, profile := range resolved.All() {
		if r.def.Profiles == nil {
			r.def.Profiles = map[string]Profile{}
		}
		r.def.Profiles[name] = Profile{Content: profile.Get("content").Text(), Hash: profile.Get("content_hash").Text()}
	}
}

// resolveContext returns workflow_context with absolute paths, and with the
// schema.json that lies beside the workflow.
func (r *reader) resolveContext(n node, files *projectFiles) jsonv.Value {
	r.readContext(n)
	var entries []jsonv.Field
	for _, entry := range r.def.Context {
		if r.outOfTime() {
			break
		}
		declared := n.Get(entry.Name)
		if data, err := files.load(entry.Path); err != nil {
			r.top().warn("CONTEXT_FILE_UNREADABLE", declared.At("source", "path"), "workflow_context.%s cannot be read: %s", entry.Name, err.Error())
		} else if _, err := yamldoc.DecodeText(data); err != nil {
			r.top().warn("CONTEXT_FILE_UNREADABLE", declared.At("source", "path"), "workflow_context.%s loses characters: %s", entry.Name, err.Error())
		}
		entries = append(entries, jsonv.F(entry.Name, withSourcePath(declared.Value, entry.Path)))
	}
	if !n.Get("schema").Present() {
		path := filepath.Join(files.dir, "schema.json")
		if _, err := files.read(path); err == nil {
			r.def.Context = append(r.def.Context, ContextEntry{Name: "schema", Path: path})
			entries = append(entries, jsonv.F("schema", withSourcePath(jsonv.Object(), path)))
		} else if !errors.Is(err, fs.ErrNotExist) {
			r.top().warn("CONTEXT_FILE_UNREADABLE", node{}, "schema.json cannot be read: %s", err.Error())
		}
	}
	if entries == nil {
		return jsonv.Value{}
	}
	return jsonv.Object(entries...)
}

func withSourcePath(entry jsonv.Value, path string) jsonv.Value {
	return entry.With(jsonv.F("source", entry.Get("source").With(jsonv.F("path", jsonv.String(path)))))
}

func (r *reader) readContext(n node) {
	s := r.top()
	if !s.optionalBlock(n) {
		return
	}
	for _, entry := range n.Entries() {
		switch name, path := entry.Key, entry.At("source", "path"); {
		case strings.HasSuffix(name, ".raw"):
			s.fail(entry, "workflow_context entry names must not end with '.raw' (found: '%s')", name)
		case !isWord(name, "."):
			s.fail(entry, "workflow_context entry name '%s' is invalid; use only letters, digits, '_' and '.'", name)
		case path.Value.Text() == "":
			s.fail(path, "workflow_context.%s.source.path is required", name)
		default:
			description := s.within(n.Key).within(name).text(entry.Get("description"))
			r.def.Context = append(r.def.Context, ContextEntry{name, resolvePath(r.def.SourceDir, path.Value.Text()), description})
		}
	}
}
