package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	qjs "github.com/palisade-dev/palisade/internal/quickjs"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// The wasm was linked with a 1 MiB stack, too little for real code, so a larger
// one is allocated. Only QuickJS's own check keeps it from the heap below it,
// hence the margin.
const (
	StackLimit = 2 * policy.MiB

	stackBlock  = 4 << 20
	linkedStack = 1 << 20
	// scratchSize holds the arguments and results of one call at a time.
	scratchSize = 256
)

// layout locates what the host uses in a guest's memory. An image keeps it.
type layout struct {
	Runtime, Context uint64
	StackTop         uint64
	Hooks            uint64
}

// Instance is one guest. It is not safe for concurrent use.
type Instance struct {
	layout
	engine *Engine
	origin *Image // nil unless it was restored
	host   Host
	ctx    context.Context
	module api.Module
	memory *memory
	hooks  map[string]handle
	bound  [2]handle
	// lastArgument is that of the latest host call, and is valid until the guest next runs.
	lastArgument handle
	// A wazero function cannot be re-entered, so each export keeps its idle ones.
	idle    [len(qjs.ExportNames)][]*export
	stopped *Stopped
}

type export struct {
	function api.Function
	stack    [6]uint64
}

type instanceKey struct{}

// New starts a guest whose heap may grow to memoryLimit.
func (e *Engine) New(host Host, memoryLimit policy.Size) (*Instance, error) {
	return e.start(host, memoryLimit, nil, func(in *Instance) {
		in.invoke(qjs.InitMemory)
		in.invoke(qjs.Initialize)
		in.StackTop = (in.malloc(stackBlock) + stackBlock) &^ 15
		in.useStack()
		if in.invoke32(qjs.Init) != 0 {
			in.stop(errors.New("the JavaScript engine did not start"))
		}
		in.Runtime, in.Context = in.invoke32(qjs.GetRuntime), in.invoke32(qjs.GetContext)
		in.invoke(qjs.UpdateStackTop, in.Runtime)
		in.invoke(qjs.SetMaxStackSize, in.Runtime, uint64(StackLimit))
		in.invoke(qjs.SetInterruptHandler, in.Runtime, in.pointerTo(qjs.CallbackPoll), 0)
		in.invoke(qjs.SetModuleLoaderFunc, in.Runtime, in.pointerTo(qjs.CallbackResolve), in.pointerTo(qjs.CallbackLoad), 0)
		in.invoke(qjs.SetRejectionTracker, in.Runtime, in.pointerTo(qjs.CallbackRejection), 0)
	})
}

func (e *Engine) start(host Host, memoryLimit policy.Size, image *Image, setUp func(*Instance)) (*Instance, error) {
	in := &Instance{engine: e, origin: image, host: host, hooks: map[string]handle{}}
	in.ctx = context.WithValue(context.Background(), instanceKey{}, in)
	var err error
	in.memory, err = newMemory(memoryLimit, image, func() {
		in.stopWithStack(policy.Limits{Memory: memoryLimit}.MemoryExceeded())
	})
	if err != nil {
		return nil, err
	}
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(rand.Reader)
	in.module, err = e.runtime.InstantiateModule(experimental.WithMemoryAllocator(in.ctx, in.memory), e.module, config)
	if err != nil {
		in.memory.Free()
		return nil, fmt.Errorf("cannot start the JavaScript engine: %w", err)
	}
	if err := in.enter(func() { setUp(in) }); err != nil {
		in.destroy()
		return nil, err
	}
	return in, nil
}

// Close ends the guest. The Instance must not be used, or closed, again.
func (in *Instance) Close() {
	if !in.recycle() {
		in.destroy()
	}
}

func (in *Instance) destroy() {
	if in.stopped == nil {
		in.stopped = &Stopped{Cause: errors.New("the sandbox is closed")}
	}
	_ = in.module.Close(in.ctx) // fails only for open files, and there are none
}

// MemoryUsed returns the size of the guest's heap.
func (in *Instance) MemoryUsed() policy.Size { return in.memory.used() }

// Boot evaluates a script that gives a function, and calls it with the host
// function. The methods of the object that it returns are the hooks for Call.
func (in *Instance) Boot(script Value) error {
	return in.enter(func() {
		boot := in.must(in.toGuest(script))
		name := in.cString("host")
		hostFunction := in.must(handle(in.invoke(qjs.NewCFunction, in.Context, in.pointerTo(qjs.CallbackCall), name, 0, 0, 0)))
		in.Hooks = uint64(in.must(in.apply(boot, hostFunction)))
	})
}

// Call calls a hook. The host may do so from within one of its own methods.
// Hooks catch their own exceptions: one that escapes stops the instance.
func (in *Instance) Call(hook string, args ...Value) (result Value, err error) {
	err = in.enter(func() {
		handles := make([]handle, len(args))
		for i, arg := range args {
			handles[i] = in.must(in.toGuest(arg))
		}
		returned := in.must(in.apply(in.hook(hook), handles...))
		result = in.fromGuest(returned)
		in.release(returned)
		in.release(handles...)
	})
	return result, err
}

// RunJobs runs promise reactions until none is left.
func (in *Instance) RunJobs() error {
	return in.enter(func() {
		for {
			switch outcome := int32(in.invoke(qjs.ExecutePendingJob, in.Runtime, in.scratch())); {
			case outcome == 0:
				in.takeException()
				return
			case outcome < 0:
				thrown := handle(in.invoke(qjs.GetException, in.Context))
				in.release(in.must(in.apply(in.hook(hookUncaught), thrown)), thrown)
			}
		}
	})
}

// Compile returns a script's bytecode, without its source text.
func (in *Instance) Compile(script Script) (code Bytecode, err error) {
	const writeBytecode, stripSource, stripDebug = 1 << 0, 1 << 4, 1 << 5
	err = in.enter(func() {
		compiled := in.must(in.eval(script.Name, script.Source, evalCompileOnly))
		at := in.invoke32(qjs.WriteObject, in.Context, in.scratch(), uint64(compiled), writeBytecode|stripSource|stripDebug)
		code = append(code, in.bytes(at, in.uint32At(in.scratch()))...)
		in.invoke(qjs.JSFree, in.Context, at)
		in.release(compiled)
	})
	return code, err
}

func (in *Instance) useStack() {
	in.setGlobal(qjs.StackPointer, in.StackTop-scratchSize)
}

// scratch lies above the stack. A caller reads it back before anything else runs.
func (in *Instance) scratch() uint64 { return in.StackTop - scratchSize }

func (in *Instance) pointerTo(callback string) uint64 {
	return in.module.ExportedGlobal(callback).Get()
}

func (in *Instance) hook(name string) handle {
	function, known := in.hooks[name]
	if !known {
		function = in.must(in.property(handle(in.Hooks), name))
		in.hooks[name] = function
	}
	return function
}

// invoke calls an export, and unwinds to enter if the guest stops or traps.
func (in *Instance) invoke(which qjs.Export, args ...uint64) uint64 {
	var e *export
	if idle := in.idle[which]; len(idle) > 0 {
		e, in.idle[which] = idle[len(idle)-1], idle[:len(idle)-1]
	} else {
		e = &export{function: in.module.ExportedFunction(qjs.ExportNames[which])}
	}
	copy(e.stack[:], args)
	if err := e.function.CallWithStack(in.ctx, e.stack[:]); err != nil {
		in.trapped(err)
	}
	in.idle[which] = append(in.idle[which], e)
	return e.stack[0]
}

// invoke32 calls an export that returns an i32, whose upper bits are undefined.
func (in *Instance) invoke32(which qjs.Export, args ...uint64) uint64 {
	return uint64(uint32(in.invoke(which, args...)))
}
