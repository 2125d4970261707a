package loader

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// PinError means that the policy pins other projects than this one.
type PinError struct {
	Hash string
	// CRLF names a pinned file of the project's that has Windows line ends, if there is one.
	CRLF string
}

func (e *PinError) Error() string {
	text := fmt.Sprintf("The project does not match the policy's pin, so none of its code was run. Its hash is %s. "+
		"If you trust it as it is now, add that to 'pin' in the policy file.", e.Hash)
	if e.CRLF != "" {
		text += fmt.Sprintf(" Line ends count, and %s has CRLF: if Git converted it, put '* -text' in .gitattributes and check it out again.", e.CRLF)
	}
	return text
}

// fileWithCRLF looks among the files that a pin covers as they are written. Packages come as they were published.
func (p *Project) fileWithCRLF() string {
	texts := map[string]string{"realm.yaml": string(p.manifest.data)}
	if p.Workflow != nil {
		for name, profile := range p.Workflow.Profiles {
			texts["the profile '"+name+"'"] = profile.Content
		}
		for _, entry := range p.Workflow.Context {
			if p.snapshots == nil {
				data, _ := p.ReadFile(entry.Path) // one that cannot be read has no line ends
				texts[entry.Path] = projectfs.DecodeText(data)
			}
		}
	}
	if p.Graph != nil {
		for _, module := range p.Graph.Modules() {
			if !strings.Contains(filepath.ToSlash(module.Path), "/node_modules/") {
				texts[module.Path] = module.Source
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if strings.Contains(texts[name], "\r\n") {
			return name
		}
	}
	return ""
}

func (p *Project) checkPin() error {
	if len(p.policy.Pin) == 0 {
		return nil
	}
	hash, err := p.Hash()
	if err == nil && !slices.Contains(p.policy.Pin, hash) {
		return &PinError{hash, p.fileWithCRLF()}
	}
	return err
}

// Hash returns what a policy pins: the workflow, manifest, profiles, context files,
// import graph and tool servers' files, wherever they lie. Call it after ReadCode. Operators keep
// such hashes, so how it is taken must not change.
func (p *Project) Hash() (string, error) {
	var definition, graph, manifest string
	if p.Workflow != nil {
		definition = p.portableWorkflow().String()
	}
	if p.Graph != nil {
		graph, _, _ = p.Graph.Digest()
	}
	if p.manifest.data != nil {
		manifest = hashText(p.manifest.data)
	} else if p.manifest.err != nil {
		return "", p.manifest.err
	}
	return "sha256:" + p.withServers(cache.Key("pin_v1", definition, manifest, graph)), nil
}

// SameWorkflow reports whether two projects have one workflow, with the same profiles and context, wherever each lies.
func (p *Project) SameWorkflow(other *Project) bool {
	return p.portableWorkflow().String() == other.portableWorkflow().String()
}

// portableWorkflow returns the stored workflow, which holds the profiles, without
// the places that it was read from.
func (p *Project) portableWorkflow() jsonv.Value {
	var context []jsonv.Field
	for _, entry := range p.Workflow.Context {
		context = append(context, jsonv.F(entry.Name, jsonv.Strings([]string{entry.Description, p.contextHash(entry)})))
	}
	fields := []jsonv.Field{jsonv.F("workflow_context", jsonv.Object(context...))}
	for key, value := range p.Workflow.Stored().All() {
		if !slices.Contains([]string{"workflow_context", "source_dir", "source_file", "trust_root"}, key) {
			fields = append(fields, jsonv.F(key, value))
		}
	}
	return jsonv.Object(fields...)
}

// contextHash is that of the text which a run will use, or empty if it has none.
func (p *Project) contextHash(entry workflow.ContextEntry) string {
	if p.snapshots != nil {
		return p.snapshots[entry.Name]
	}
	data, err := p.ReadFile(entry.Path)
	if err != nil {
		return ""
	}
	return hashText(data)
}

func hashText(data []byte) string {
	sum := sha256.Sum256([]byte(projectfs.DecodeText(data)))
	return hex.EncodeToString(sum[:])
}
