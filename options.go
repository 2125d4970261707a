package palisade

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/policyfile"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/sandbox/policy"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/memory"
)

// Options are the program's choices. Only Store is required.
type Options struct {
	// Store keeps the runs: store.NewFile, memory.New, postgres.New or one of your own.
	Store engine.Store
	// Handlers are the handlers written in Go, by the name that steps give.
	// A project that has a handler of one of these names is refused.
	Handlers map[string]Handler

	// Policy is what the project may do. The zero Policy lets it read its own files and no more.
	Policy policy.Policy
	// PolicyFile names a policy file. Policy adds to its grants, and Limits and Root win over its own.
	PolicyFile string
	// Limits bounds the project's code. A field that is zero has its default.
	Limits policy.Limits
	// Root is the trust root. By default it is the nearest folder with package.json or .git.
	Root string
	// EffectLog names the file that gets every effect. By default it lies beside a
	// *store.File, and a *memory.Store has none. Any other store requires it.
	EffectLog string

	// Log gets warnings, refusals and what the project's code prints, with control
	// characters escaped. The default is os.Stderr.
	Log io.Writer
	// Observer, if set, hears of each step's progress once it is stored, on the goroutine that drives the run.
	Observer func(engine.Event)
}

// host is Options, checked and completed.
type host struct {
	loading  loader.Options
	code     assemble.Code
	config   engine.Config
	handlers map[string]Handler
}

func newHost(opts Options) (*host, error) {
	if opts.Store == nil {
		return nil, errors.New("Options.Store is required")
	}
	loading, err := opts.loading()
	if err != nil {
		return nil, err
	}
	program, err := assemble.Program("library")
	if err != nil {
		return nil, err
	}
	if opts.Log == nil {
		opts.Log = os.Stderr
	}
	code := assemble.Code{Limits: loading.Limits, Log: safetext.NewWriter(opts.Log)}
	loading.Notice = code.Notice
	return &host{
		loading: loading, code: code, handlers: maps.Clone(opts.Handlers),
		config: engine.Config{Store: opts.Store, Limits: loading.Limits, Program: program, Observer: opts.Observer},
	}, nil
}

// loading works out the policy, and keeps the store and the policy file from every grant.
func (opts Options) loading() (loading loader.Options, err error) {
	var file policyfile.File
	if opts.PolicyFile != "" {
		if file, err = policyfile.Read(opts.PolicyFile); err != nil {
			return loading, err
		}
		loading.Reserved = []string{opts.PolicyFile}
	}
	granted, err := policyfile.Check(opts.Policy)
	if err != nil {
		return loading, err
	}
	loading.Policy, loading.Root = file.Policy.With(granted), cmp.Or(opts.Root, file.Root)
	loading.Limits = opts.Limits.Or(file.Limits).Or(policy.DefaultLimits())

	logPath := opts.EffectLog
	switch runs := opts.Store.(type) {
	case *store.File:
		loading.Reserved = append(loading.Reserved, store.Files(runs.String())...)
		logPath = cmp.Or(logPath, assemble.EffectLogBeside(runs.String()))
	case interface {
		Credentials() (variables, files []string)
	}: // PostgreSQL, which a program links only if it uses it
		variables, files := runs.Credentials()
		loading.ReservedVariables, loading.Reserved = variables, append(loading.Reserved, files...)
	}
	if logPath != "" {
		loading.EffectLog = loader.NewEffectLog(logPath)
	} else if _, forgetful := opts.Store.(*memory.Store); !forgetful {
		return loading, errors.New("Options.EffectLog is required, since the store has no file to put it beside")
	}
	return loading, nil
}
