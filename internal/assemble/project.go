package assemble

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// WorkflowFile returns a workflow file's path, or that of the workflow.yaml in a folder.
func WorkflowFile(path string) string {
	if ending := strings.ToLower(filepath.Ext(path)); ending == ".yaml" || ending == ".yml" {
		return path
	}
	return filepath.Join(path, "workflow.yaml")
}

// EffectLogBeside returns the default place of the effect log, for a store's file.
func EffectLogBeside(storePath string) string {
	return filepath.Join(filepath.Dir(storePath), "effects.jsonl")
}

// OpenStored reads the project of a stored definition.
func OpenStored(definition []byte, opts loader.Options) (*loader.Project, error) {
	document, err := jsonv.Parse(string(definition))
	if err != nil {
		return nil, fmt.Errorf("The stored workflow cannot be read: %w", err)
	}
	return loader.OpenStored(document, opts)
}

// Definitions is a store that keeps the workflows that runs started with.
type Definitions interface {
	Definition(ctx context.Context, hash string) ([]byte, error)
}

// OpenRun reads the project of a stored run, with the workflow that it started with.
func OpenRun(ctx context.Context, stored Definitions, run *record.Run, opts loader.Options) (*loader.Project, error) {
	definition, err := stored.Definition(ctx, run.DefinitionHash)
	if err != nil {
		return nil, err
	}
	opts.Snapshots = map[string]string{}
	for name, snapshot := range run.ContextSnapshots {
		opts.Snapshots[name] = snapshot.ContentHash
	}
	return OpenStored(definition, opts)
}
