package loader

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// PinError means that the policy pins other projects than this one.
type PinError struct{ Hash string }

func (e *PinError) Error() string {
	return fmt.Sprintf("The project does not match the policy's pin, so none of its code was run. Its hash is %s. "+
		"If you trust it as it is now, add that to 'pin' in the policy file.", e.Hash)
}

func (p *Project) checkPin() error {
	if len(p.policy.Pin) == 0 {
		return nil
	}
	hash, err := p.Hash()
	if err == nil && !slices.Contains(p.policy.Pin, hash) {
		return &PinError{hash}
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
