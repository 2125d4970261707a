package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	qjs "github.com/palisade-dev/palisade/internal/quickjs"
)

const maxHostArguments = 16

// An import takes its arguments from stack, and leaves its result in stack[0].
type importFunc func(in *Instance, stack []uint64)

// defineImports defines all that the wasm can call.
func defineImports(ctx context.Context, runtime wazero.Runtime) error {
	builder := runtime.NewHostModuleBuilder(qjs.HostModule)
	define := func(name string, signature qjs.Signature, body importFunc) {
		builder.NewFunctionBuilder().WithGoFunction(api.GoFunc(func(ctx context.Context, stack []uint64) {
			in := ctx.Value(instanceKey{}).(*Instance)
			if in.stopped != nil {
				panic(in.stopped)
			}
			for i, kind := range signature.Params {
				if kind == qjs.I32 {
					stack[i] = uint64(uint32(stack[i]))
				}
			}
			body(in, stack)
		}), signature.Params, signature.Results).Export(name)
	}
	for name, body := range map[string]importFunc{
		qjs.CallbackPoll:      (*Instance).poll,
		qjs.CallbackCall:      (*Instance).callHost,
		qjs.CallbackResolve:   (*Instance).resolveModule,
		qjs.CallbackLoad:      (*Instance).loadModule,
		qjs.CallbackRejection: (*Instance).trackRejection,
		qjs.CallbackBind:      (*Instance).bindReaction,
	} {
		define(name, qjs.Callbacks[name], body)
	}
	define(qjs.ImportClock, qjs.Signature{Params: []byte{qjs.I32, qjs.I64, qjs.I32}, Results: []byte{qjs.I32}}, (*Instance).readClock)
	define(qjs.ImportZoneOffset, qjs.Signature{Params: []byte{qjs.I32, qjs.I32}, Results: []byte{qjs.I32}}, (*Instance).zoneOffset)
	_, err := builder.Instantiate(ctx)
	return err
}

func (in *Instance) poll(stack []uint64) {
	in.checkLimits()
	stack[0] = 0
}

func (in *Instance) checkLimits() {
	if err := in.host.Poll(); err != nil {
		in.stopWithStack(err)
	}
}

func (in *Instance) readClock(stack []uint64) {
	binary.LittleEndian.PutUint64(in.bytes(stack[2], 8), uint64(in.host.Now().UnixNano()))
	stack[0] = 0
}

func (in *Instance) zoneOffset(stack []uint64) {
	seconds := int64(stack[0]<<32 | stack[1])
	stack[0] = api.EncodeI32(int32(in.host.ZoneOffset(time.Unix(seconds, 0))))
}

func (in *Instance) callHost(stack []uint64) {
	count, at := stack[2], stack[3]
	if count > maxHostArguments {
		in.stop(fmt.Errorf("a host call has %d arguments", count))
	}
	args := make([]Value, count)
	last := undefined
	for i := range count {
		last = in.handleAt(at + handleSize*i)
		args[i] = in.view(last)
	}
	in.lastArgument = last // only now, since viewing can run code that calls the host
	result, err := in.host.Call(args)
	if in.throws(err) {
		stack[0] = uint64(exception)
		return
	}
	stack[0] = uint64(in.toGuest(result))
}

func (in *Instance) resolveModule(stack []uint64) {
	name, err := in.host.ResolveModule(in.stringAt(stack[2]), in.stringAt(stack[1]))
	if stack[0] = 0; !in.throws(err) {
		stack[0] = copyIn(in, in.allocated(in.invoke32(qjs.JSMalloc, in.Context, uint64(len(name)+1))), name)
	}
}

func (in *Instance) loadModule(stack []uint64) {
	name := in.stringAt(stack[1])
	source, err := in.host.LoadModule(name)
	if stack[0] = 0; in.throws(err) {
		return
	}
	if module := in.compileModule(name, source); module != exception {
		in.release(module) // the context keeps its own reference
		stack[0] = module.address()
	}
}

// compileModule compiles an ES module and those that it imports, and fills in its import.meta.
func (in *Instance) compileModule(name, source string) handle {
	module := in.eval(name, source, evalModule|evalCompileOnly)
	if module == exception || !strings.Contains(source, "meta") {
		return module
	}
	meta, path := in.must(handle(in.invoke(qjs.GetImportMeta, in.Context, module.address()))), in.must(in.toGuest(name))
	result := in.apply(in.hook(hookMeta), meta, path)
	if in.release(meta, path, result); result == exception {
		return exception
	}
	return module
}

func (in *Instance) trackRejection(stack []uint64) {
	result := in.apply(in.hook(hookRejection), handle(stack[1]), handle(stack[2]), in.toGuest(uint8(stack[3]) != 0))
	if result == exception { // no stack was left for the hook
		result = handle(in.invoke(qjs.GetException, in.Context))
	}
	in.release(result)
}

// throws reports whether err is now the guest's pending exception. If err is
// not for the guest, or the host stopped it meanwhile, it does not return.
func (in *Instance) throws(err error) bool {
	var throw Throw
	switch {
	case in.stopped != nil:
		panic(in.stopped)
	case err == nil:
		return false
	case !errors.As(err, &throw):
		in.stopWithStack(err)
	}
	text := in.must(in.toGuest(string(throw)))
	if thrown := in.apply(in.hook(hookError), text); thrown != exception {
		in.invoke(qjs.Throw, in.Context, uint64(thrown))
	}
	in.release(text)
	return true
}
