package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/identity"
)

// Entry is one file that the workflow, the manifest or the operator named.
type Entry struct {
	Declared string // the path as written
	Module   *modules.Module
	Format   string // as recorded: esm, cjs or ts-esbuild
}

// ImportError means that an Entry could not be read or evaluated.
type ImportError struct {
	Declared, Path string
	Err            error
}

func (e *ImportError) Error() string {
	return fmt.Sprintf("Failed to import module '%s' (%s): %v", e.Declared, e.Path, e.Err)
}

func (e *ImportError) Unwrap() error { return e.Err }

// HasCode reports whether the project names any file of code.
func (p *Project) HasCode() bool {
	return len(p.declared()) > 0 || p.Workflow != nil && len(factoryEntries(p.manifest.parsed)) > 0
}

// Files returns Entries and then Factories, which is the order of loading.
func (p *Project) Files() []Entry { return slices.Concat(p.Entries, p.Factories) }

func (p *Project) declared() []string {
	switch {
	case p.named != "":
		return []string{p.named}
	case p.Workflow == nil:
		return nil
	}
	return p.Workflow.Extensions
}

// LoadCode reads the project's files of code and all that they import, within
// the load time limit, and finds its manifest's secrets. Its errors are the texts that follow "Error loading
// extensions: ", or a *PinError. Notices is set even if it fails.
func (p *Project) LoadCode(ctx context.Context) error {
	defer p.loaded.Store(true)
	if err := p.ReadCode(ctx); err != nil {
		return err
	}
	if err := p.checkPin(); err != nil {
		return err
	}
	if err := p.resolveSecrets(ctx); err != nil {
		return err
	}
	if err := p.Broker.Loaded().Failure; err != nil {
		return fmt.Errorf("The project %w", err)
	}
	return nil
}

// ReadCode is the part of LoadCode that Hash needs. It checks no pin and looks for no secret.
func (p *Project) ReadCode(ctx context.Context) error {
	if p.Graph != nil {
		return nil
	}
	if err := p.useManifest(); err != nil || !p.HasCode() && p.Manifest == nil {
		return err
	}
	started := time.Now()
	locate := p.locateDeclared
	if p.named != "" {
		locate = p.locateNamed
	}
	files, paths, err := locate()
	if err != nil {
		return err
	}
	declared := slices.Clone(p.declared())
	for _, entry := range factoryEntries(p.Manifest) {
		path, err := p.locateFactory(entry)
		if err != nil {
			return err
		}
		declared, paths = append(declared, entry.Use), append(paths, path)
	}
	graph, err := readGraph(ctx, paths, modules.Options{Files: files, Cache: p.Cache, Limits: p.limits})
	if failed, ok := errors.AsType[*modules.EntryError](err); ok {
		return &ImportError{declared[failed.Index], paths[failed.Index], failed.Err}
	} else if err != nil {
		return err
	}
	p.Graph, p.Warnings = graph, unavailableImports(graph, p.TrustRoot)
	var entries []Entry
	for i, module := range graph.Entries() {
		entries = append(entries, Entry{Declared: declared[i], Module: module, Format: recordedFormat(graph, module)})
	}
	p.Entries, p.Factories = entries[:len(p.declared())], entries[len(p.declared()):]
	p.identity = sync.OnceValue(func() *identity.Identity { return p.capture(files, started) })
	p.ReadTime = time.Since(started)
	return nil
}

// readGraph builds a graph within the load time limit.
func readGraph(ctx context.Context, entries []string, opts modules.Options) (*modules.Graph, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, opts.Limits.LoadTime, opts.Limits.LoadTimeExceeded())
	defer cancel()
	return modules.Build(ctx, entries, opts)
}

func recordedFormat(graph *modules.Graph, m *modules.Module) string {
	switch {
	case m.TypeScript:
		return identity.FormatTypeScript
	case filepath.Ext(m.Path) == ".cjs", m.Format == modules.CommonJS && slices.Contains(graph.ExportNames(m), "__esModule"):
		return identity.FormatCommonJS
	}
	return identity.FormatESM
}

// locateDeclared returns the real paths of the workflow's extension files.
func (p *Project) locateDeclared() (*projectfs.FS, []string, error) {
	definition := p.Workflow
	if len(definition.Extensions) > 0 && !filepath.IsAbs(definition.SourceDir) {
		return nil, nil, fmt.Errorf("Workflow '%s' declares 'extensions' but its stored definition carries no "+
			"source_dir/trust_root resolution metadata. Re-register this workflow: realm workflow register <path-to-workflow>", definition.ID)
	}
	var paths []string
	for _, declared := range definition.Extensions {
		path := filepath.Join(definition.SourceDir, declared)
		entry, err := p.files.Stat(path)
		if err = cmp.Or(p.rootErr, err); err != nil {
			subject := fmt.Sprintf("extension module '%s' of workflow '%s' (resolved: %s)", declared, definition.ID, path)
			return nil, nil, entryError(declared, subject, p.Broker.NoteRefused(err))
		}
		paths = append(paths, entry.Path)
	}
	return p.files, paths, nil
}

// locateNamed returns the real path of the file that the operator named, and
// the files that it may import.
func (p *Project) locateNamed() (*projectfs.FS, []string, error) {
	subject := fmt.Sprintf("--extensions-module '%s'", p.named)
	if p.IsProvider {
		subject = "the file"
	} else if p.Workflow == nil {
		subject = fmt.Sprintf("extension module '%s'", p.named)
	}
	path, err := filepath.Abs(p.named)
	if err != nil {
		return nil, nil, err
	}
	files := p.own
	entry, err := files.Stat(path)
	if p.refusedByName(path, err) {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			files, err = p.own.WithRoots(p.namedRoot())
		}
		if err == nil {
			entry, err = files.Stat(path)
		}
	}
	if err != nil {
		return nil, nil, entryError(p.named, subject, p.Broker.NoteRefused(err))
	}
	if p.Workflow != nil {
		p.notify("--extensions-module override active: loading '%s' (resolved: %s). "+
			"Declared workflow extensions are IGNORED.", p.named, entry.Path)
	}
	p.own = files
	return files.Granting(p.policy), []string{entry.Path}, nil
}

// namedRoot returns the import root that comes with the file the operator named:
// its folder, or the file alone if that folder is too wide to be a project's.
func (p *Project) namedRoot() string {
	path, _ := filepath.Abs(p.named)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if folder := filepath.Dir(path); !projectfs.TooWide(folder) {
		return folder
	}
	return path
}

// entryError words the failure to find an entry file as Realm does.
func entryError(declared, subject string, err error) error {
	if refusal, ok := errors.AsType[*projectfs.RefusedError](err); ok && refusal.Reason == projectfs.Outside && refusal.Root != "" {
		return fmt.Errorf("Extension module '%s' resolves to '%s', which is OUTSIDE the workflow's trust root '%s'. "+
			"Extension modules must live within the project containing the workflow (nearest package.json/.git ancestor "+
			"of the workflow directory). Move the module inside the project, or re-register the workflow from its real location.",
			declared, refusal.Path, refusal.Root)
	}
	if missing, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("Cannot resolve %s: ENOENT: no such file or directory, lstat '%s'", subject, missing.Path)
	}
	return fmt.Errorf("Cannot resolve %s: %w", subject, err)
}
