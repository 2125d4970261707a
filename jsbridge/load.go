package jsbridge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// reuse says how widely the heap that a load left behind can stand in for loading again.
type reuse int

const (
	// acrossProcesses: the load depended on the project's files alone.
	acrossProcesses reuse = iota
	// withinProcess: it read something that changes, such as the clock. Node too loads once per process.
	withinProcess
	// never: it drew secrets of its own or left work running.
	never
)

// excusesClockRead reports whether a package, as it loads, is what reads the
// clock. lodash does. A package must work in a server that loaded it long ago, so
// such a load can be cached for a while; the project's own code may expect the present.
func (g *guest) excusesClockRead() bool {
	const maxReads = 1000 // each costs a stack trace
	if g.clockReads++; g.task == nil || !g.task.isLoad || g.clockReads > maxReads {
		return false
	}
	frames := g.rawFrames()
	for i, text := range frames {
		if frame, inProject := g.locate(text); inProject && !frame.inPackage() {
			return false
		} else if !inProject && strings.HasPrefix(text, framePrefix+"load (") { // the runtime's require
			return i > 0
		}
	}
	return len(frames) > 0 && len(frames) < maxRawFrames
}

// evaluate loads the code, and keeps as much of the result as can be reused.
func (x *Extensions) evaluate(ctx context.Context) error {
	g, found, err := x.loadGuest(ctx, x.live)
	if err != nil {
		return err
	}
	var image *sandbox.Image
	if g.reuse != never {
		if image, err = g.instance.Image(); err != nil {
			g.close()
			return err
		}
	}
	x.exports, x.spare, x.image = found, g, func() *sandbox.Image { return image }
	if x.loadSawWorld = g.reuse != acrossProcesses; !x.loadSawWorld {
		x.remember(image, g)
	}
	g.loadLog = nil
	return nil
}

// loadGuest evaluates the project's code in a new guest.
func (x *Extensions) loadGuest(ctx context.Context, in setting) (*guest, exports, error) {
	g, err := x.bootGuest(in)
	if err != nil {
		return nil, exports{}, err
	}
	if in.tape != nil { // each guest's tape starts with its own load
		g.limitReuse(never)
	}
	lookups, randomState := x.project.Graph.Lookups(), g.instance.RandomState()
	found := exports{FactoryFiles: map[string]map[string]string{}}
	for i, entry := range x.project.Files() {
		hook, add, name := "loadFile", found.add, entry.Declared
		if x.project.IsProvider {
			hook, add = "loadProvider", found.addProvider
		} else if i >= len(x.project.Entries) {
			hook, add, name = "loadFactories", found.addFactoryFile, entry.Module.Path
		}
		t := &task{ctx: ctx, isLoad: true}
		if err = g.run(t, hook, entry.Module.Path); err != nil {
			err = &loader.ImportError{Declared: entry.Declared, Path: entry.Module.Path, Err: withPlace(x.project.Graph, err, t.stack)}
		} else {
			err = add(name, t.output)
		}
		if err != nil {
			g.close()
			return nil, exports{}, err
		}
		if effects := t.effects.Effects; slices.ContainsFunc(effects, revealsWorld) {
			g.limitReuse(withinProcess)
		} else if len(effects) > 0 {
			g.refusedVariables = append(g.refusedVariables, effects)
		}
	}
	if g.instance.RandomState() != randomState || x.project.Graph.Lookups() != lookups {
		g.limitReuse(withinProcess)
	}
	if len(g.timers.live)+len(g.handles.held) > 0 {
		g.limitReuse(never)
	}
	return g, found, nil
}

// revealsWorld is false for a refused variable, which code cannot tell from a missing one. Colour libraries probe several.
func revealsWorld(effect policy.Effect) bool {
	return effect.Kind != policy.KindEnv || effect.Outcome != policy.Denied
}

func (x *Extensions) withLoadTime(ctx context.Context) (context.Context, context.CancelFunc) {
	limits := x.options.Limits
	return context.WithTimeoutCause(ctx, limits.LoadTime-x.project.ReadTime, limits.LoadTimeExceeded())
}

// newGuest returns a guest that is ready for an attempt, with no call made.
func (x *Extensions) newGuest(ctx context.Context, attempt broker.Attempt, in setting) (*guest, error) {
	if in.world == x.live.world {
		if spare := x.takeSpare(); spare != nil {
			spare.print = in.print
			return spare, nil
		}
	}
	if r, recording := in.tape.(*recorder); recording {
		defer r.endLoad()
	}
	ctx, cancel := x.withLoadTime(ctx)
	defer cancel()
	g, err := x.plainGuest(ctx, in)
	if err != nil {
		return nil, err
	}
	for _, f := range x.factories {
		if _, err := g.build(ctx, f, attempt); err != nil {
			g.close()
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	return g, nil
}

// plainGuest returns a guest with the project's files loaded and no factory run.
func (x *Extensions) plainGuest(ctx context.Context, in setting) (*guest, error) {
	image := cmp.Or(x.image(), x.remade.Load())
	if image != nil && (!x.loadSawWorld || in.world == x.live.world) {
		return x.restoreGuest(image, in)
	}
	g, _, err := x.loadGuest(ctx, in)
	if err == nil && image == nil && !x.loadSawWorld && g.reuse == acrossProcesses { // the cache had the load, but had lost its heap
		if image, err = g.instance.Image(); err != nil {
			g.close()
			return nil, err
		}
		x.remade.Store(image)
		x.remember(image, g)
	}
	return g, err
}
