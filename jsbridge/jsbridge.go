// Package jsbridge is what a project's JavaScript sees: its modules, the event
// loop, and the Web and Node APIs. It checks what the code exports and
// implements the engine's Extensions over it.
package jsbridge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Options are the operator's choices, and where output goes.
type Options struct {
	Limits policy.Limits // each that is zero has its default
	// Cache is the folder that keeps loaded code, if any. Give the project's, which the project cannot have written.
	Cache string
	// Log receives each line that project code prints. It is untrusted text.
	Log func(line string)
	// Notice receives each "[realm] …" line for the operator.
	Notice func(text string)
	// Record adds a Recording to each report. Such code serves one session at a time, and is never cached.
	Record bool
	// World is where the code loads, and where NewSession calls it. It is the real one, if nil.
	World engine.World
}

// Extensions is a project's loaded code. It is safe for concurrent use.
type Extensions struct {
	project *loader.Project
	options Options
	exports exports
	live    setting
	// loadSawWorld says that the image depends on more than the files, so it suits no other world.
	loadSawWorld bool
	// factories are what each guest must build before its first call.
	factories []factory
	slot      func() cache.Dir
	prepared  func() error

	mu sync.Mutex
	// spare is the guest that did the loading, until a session takes it.
	spare *guest
	// image returns the heap that later guests start from, or nil if each must load the code itself.
	image func() *sandbox.Image
	// remade stands in for an image that the cache has lost.
	remade atomic.Pointer[sandbox.Image]
}

// Load evaluates a project's code, checks what it exports, and builds what its
// manifest declares. A project with no code starts no sandbox. Its errors are
// the texts that follow "Error loading extensions: ".
func Load(ctx context.Context, project *loader.Project, options Options) (*Extensions, error) {
	if !options.Record {
		return loadWith(ctx, project, options, nil)
	}
	r := newRecorder(project)
	defer r.endLoad()
	return loadWith(ctx, project, options, r)
}

func loadWith(ctx context.Context, project *loader.Project, options Options, through tape) (*Extensions, error) {
	options.Limits = options.Limits.Or(policy.DefaultLimits())
	if options.Log == nil {
		options.Log = func(string) {}
	}
	if options.Notice == nil {
		options.Notice = func(string) {}
	}
	x := &Extensions{project: project, options: options, live: newSetting(cmp.Or(options.World, engine.RealWorld()), options.Log)}
	x.live.tape = through
	x.slot, x.prepared = sync.OnceValue(x.findSlot), sync.OnceValue(x.prepareToRun)
	ctx, cancel := x.withLoadTime(ctx)
	defer cancel()
	if len(project.Files()) > 0 && (through != nil || !x.recall(ctx)) {
		if err := x.evaluate(ctx); err != nil {
			return nil, err
		}
	}
	for _, notice := range x.exports.Notices {
		options.Notice(notice)
	}
	if err := x.applyManifest(ctx); err != nil {
		x.Close()
		return nil, err
	}
	return x, nil
}

// Close frees the sandbox that no session has taken.
func (x *Extensions) Close() {
	if spare := x.takeSpare(); spare != nil {
		spare.close()
	}
}

func (x *Extensions) takeSpare() *guest {
	x.mu.Lock()
	defer x.mu.Unlock()
	spare := x.spare
	x.spare = nil
	return spare
}

// Counts returns how many things of each kind the code and the manifest give.
func (x *Extensions) Counts() (adapters, handlers, processors int) {
	return len(x.exports.Things[kindAdapter]), len(x.exports.Things[kindHandler]), len(x.exports.Things[kindProcessor])
}

// Names returns the names of the things that Counts counts, in order.
func (x *Extensions) Names() (adapters, handlers, processors []string) {
	names := func(k kind) []string { return slices.Sorted(maps.Keys(x.exports.Things[k])) }
	return names(kindAdapter), names(kindHandler), names(kindProcessor)
}

// Methods returns the functions that an adapter has, and its name in the catalogue if it is built in.
func (x *Extensions) Methods(adapter string) (methods []string, builtin string) {
	found := x.findAdapter(adapter)
	if found == nil {
		return nil, ""
	} else if found.builtin != nil {
		builtin = found.builtin.Catalog
	}
	return found.Methods, builtin
}

// DeclaredBy returns the file, as written, that gives an adapter, a handler or a processor.
func (x *Extensions) DeclaredBy(of, name string) string {
	if found := x.exports.find(kind(of), name); found != nil {
		return found.DeclaredBy
	}
	return ""
}

// HasHandler implements engine.Extensions.
func (x *Extensions) HasHandler(name string) bool { return x.exports.find(kindHandler, name) != nil }

// HasProcessor reports whether the code exports a processor.
func (x *Extensions) HasProcessor(name string) bool {
	return x.exports.find(kindProcessor, name) != nil
}

// Adapter implements engine.Extensions.
func (x *Extensions) Adapter(name string) (engine.AdapterInfo, bool) {
	if adapter := x.findAdapter(name); adapter != nil {
		return engine.AdapterInfo{DefaultRetryAfterSeconds: adapter.RetryAfter}, true
	}
	return engine.AdapterInfo{}, false
}

// ConfigSchema implements workflow.Catalog.
func (x *Extensions) ConfigSchema(name string) (schema jsonv.Value, provided bool) {
	if adapter := x.findAdapter(name); adapter != nil {
		return adapter.ConfigSchema, true
	}
	return jsonv.Value{}, false
}

// UsesResources implements workflow.Catalog.
func (x *Extensions) UsesResources(name string) []string {
	if handler := x.exports.find(kindHandler, name); handler != nil {
		return handler.UsesResources
	}
	return nil
}

// Warm has the JavaScript engine readied while a project's code is being read. It waits a moment first:
// a small project whose load is cached is done by then, and would only be slowed by an engine that it never uses.
func Warm() {
	time.AfterFunc(2*time.Millisecond, func() { _, _ = sandbox.Shared() }) // whoever needs the engine gets the error
}

var saidInterpreted sync.Once

// SayIfInterpreted tells the operator, once in a process, that this host can only run code slowly.
func SayIfInterpreted(notice func(text string)) {
	saidInterpreted.Do(func() {
		if why := sandbox.WhyInterpreted(); why != nil {
			notice("[realm] The JavaScript engine is " + sandbox.Mode{Interpreted: why}.String() + ". Code may need a higher --max-load-time or --max-cpu.")
		}
	})
}
