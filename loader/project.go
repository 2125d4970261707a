// Package loader turns files into a Project: a workflow, the root that it is
// trusted under, and its code. It runs none of that code.
package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/diag"
	"github.com/palisade-dev/palisade/loader/identity"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/manifest"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Project is a workflow with its code. It does not change once LoadCode has
// returned, and can then be shared.
type Project struct {
	Workflow  *workflow.Definition // nil for an extension file that was opened alone
	TrustRoot string               // empty if the workflow lies directly in the home folder or /
	Cache     cache.Dir            // never one that the project could have written

	IsProvider bool // its one file is a provider module

	// Invalid is why the workflow was refused, under KeepInvalid. It must not be run or stored.
	Invalid *workflow.Error

	Broker   *broker.Broker // makes and records the project's effects
	Confiner Confiner       // as in Options

	// Set by LoadCode.
	Manifest *manifest.Manifest // nil if there is none, or no workflow
	// SecretsErr says why sentinels stand in for the manifest's secrets, if they do.
	SecretsErr error
	Entries    []Entry // the extension files
	Factories  []Entry // the files that the manifest names, one for each different `use`
	Graph      *modules.Graph
	Notices    []string      // "[realm] …" lines for the operator
	Warnings   diag.List     // about what the code imports
	ReadTime   time.Duration // how much of the load time limit is spent

	limits    policy.Limits
	own       *projectfs.FS // under the trust root, and beside the code file that the operator named
	files     *projectfs.FS // those, and what is granted
	rootErr   error         // why the trust root cannot be read
	named     string        // the code file that the operator named
	identity  func() *identity.Identity
	policy    policy.Policy
	pinned    sync.Map // path -> ReadFile's first answer
	snapshots map[string]string
	manifest  manifestFile
	secrets   map[string]string // by name, the text that stands for each
	sentinels bool
	searched  string // the folder that the trust root was found from, unless it was given
	loaded    atomic.Bool
	untrusted []string // the folders that the project's author could have written
	// serverDigests holds the files that tool servers name, as the pin found them.
	serverDigests func() map[string]string
	offline       bool
}

// Load is Open followed by LoadCode.
func Load(ctx context.Context, path string, opts Options) (*Project, error) {
	project, err := Open(path, opts)
	return withCode(ctx, project, err)
}

// LoadExtension is OpenExtension followed by LoadCode.
func LoadExtension(ctx context.Context, path string, opts Options) (*Project, error) {
	project, err := OpenExtension(path, opts)
	return withCode(ctx, project, err)
}

func withCode(ctx context.Context, project *Project, err error) (*Project, error) {
	if err == nil {
		err = project.LoadCode(ctx)
	}
	if err != nil {
		return nil, err
	}
	return project, nil
}

// Open reads and checks the workflow file at path, and none of its code. A fault
// in the workflow is a *workflow.Error.
func Open(path string, opts Options) (*Project, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	p, err := newProject(filepath.Dir(absolute), absolute, opts)
	if err != nil {
		return nil, err
	}
	read := func(name string) ([]byte, error) {
		if name == absolute {
			return p.readWorkflowFile(name)
		}
		// Looking for this file is our own idea, so the project was refused nothing.
		if name == filepath.Join(filepath.Dir(absolute), "schema.json") {
			if _, err := p.files.Stat(name); p.refusedByName(name, err) {
				return nil, err
			}
		}
		return p.ReadFile(name)
	}
	p.Workflow, err = workflow.Load(path, workflow.Options{ReadFile: read, TrustRoot: p.TrustRoot})
	// A refused workflow has no hash to check a pin against.
	if invalid, ok := errors.AsType[*workflow.Error](err); ok && opts.KeepInvalid && invalid.Draft != nil && len(opts.Policy.Pin) == 0 {
		p.Workflow, p.Invalid = invalid.Draft, invalid
	} else if err != nil {
		return nil, err
	}
	return p, nil
}

// OpenStored rebuilds a project from a stored workflow, and reads none of its
// code. The trust root is worked out again; the stored one is not believed.
func OpenStored(stored jsonv.Value, opts Options) (*Project, error) {
	definition, err := workflow.FromStored(stored)
	if err != nil {
		return nil, err
	}
	definition.SourceDir = cmp.Or(opts.Folder, definition.SourceDir)
	p, err := newProject(definition.SourceDir, "", opts)
	if err != nil {
		return nil, err
	}
	p.Workflow = definition
	return p, nil
}

// OpenExtension returns the project of one extension file, without a workflow.
func OpenExtension(path string, opts Options) (*Project, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	opts.ExtensionsModule = path
	return newProject(filepath.Dir(absolute), "", opts)
}

func newProject(folder, workflowFile string, opts Options) (*Project, error) {
	p := &Project{named: opts.ExtensionsModule, limits: cmp.Or(opts.Limits, policy.DefaultLimits())}
	p.policy, p.snapshots, p.sentinels, p.offline = opts.Policy, opts.Snapshots, opts.Sentinels, opts.Offline
	var err error
	switch {
	case opts.Root != "":
		if p.TrustRoot, err = filepath.Abs(opts.Root); err != nil {
			return nil, err
		}
	case filepath.IsAbs(folder):
		p.searched = filepath.Clean(folder)
		p.TrustRoot = projectfs.FindTrustRoot(p.searched)
	}
	p.files, err = projectfs.New(p.TrustRoot)
	switch {
	case err != nil && opts.Root == "":
		// A stored workflow that needs no file still runs when its folder is gone.
		p.files, p.rootErr = &projectfs.FS{}, err
	case err != nil:
		return nil, fmt.Errorf("Cannot resolve the trust root '%s': %w", p.TrustRoot, err)
	}
	if opts.Looked != nil {
		p.files.Observe(func(path string) {
			// Code that touches a file as it loads would otherwise set off load after load.
			if !p.loaded.Load() {
				opts.Looked(path)
			}
		})
	}
	untrusted := p.files.Roots()
	if p.named != "" {
		untrusted = append([]string{p.namedRoot()}, untrusted...)
	}
	if checkout := projectfs.FindCheckout(p.TrustRoot); checkout != "" {
		untrusted = append([]string{checkout}, untrusted...)
		if err := p.refuseGrantsThroughLinks(checkout); err != nil {
			return nil, err
		}
	}
	p.Cache, p.untrusted, p.serverDigests = cache.Open(untrusted...), untrusted, sync.OnceValue(p.digestServers)
	p.Broker = broker.New(broker.Config{
		Policy: opts.Policy, Limits: p.limits, Log: opts.EffectLog, Project: folder, Notice: opts.Notice,
		Offline: opts.Offline, ReservedVariables: opts.ReservedVariables,
	})
	p.Broker.UseFiles(p.files)
	p.Broker.Protect(opts.Reserved...)
	p.Broker.Protect(opts.EffectLog.Path(), string(cache.Open()))
	p.Broker.Protect(opts.Policy.Dotenv...)
	for _, secret := range opts.Policy.Secrets {
		p.Broker.Protect(secret.FromFile)
	}
	p.own, p.files = p.files, p.files.Granting(opts.Policy)
	if p.Confiner = opts.Confiner; p.Confiner != nil {
		if err := p.Confiner.BeforeReading(p.reach(workflowFile)); err != nil {
			return nil, err
		}
	}
	p.openManifest()
	return p, nil
}

// refuseGrantsThroughLinks keeps a link beside the trust root from turning a grant of ./out into one of the home folder.
func (p *Project) refuseGrantsThroughLinks(checkout string) error {
	whole, err := p.files.WithRoots(checkout)
	if err != nil {
		return err
	}
	for _, granted := range slices.Concat(p.policy.Read, p.policy.Write, p.policy.Dotenv) {
		if target := p.files.GrantedPath(granted); target != whole.GrantedPath(granted) {
			return fmt.Errorf("The grant of '%s' is refused: a link in the project's repository leads it to '%s'. "+
				"If you mean that place, grant it by its real path.", granted, target)
		}
	}
	return nil
}
