package jsbridge

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/palisade-dev/palisade/jsbridge/internal/buffers"
	"github.com/palisade-dev/palisade/jsbridge/internal/builtins"
	"github.com/palisade-dev/palisade/jsbridge/internal/compress"
	"github.com/palisade-dev/palisade/jsbridge/internal/crypt"
	"github.com/palisade-dev/palisade/jsbridge/internal/disk"
	"github.com/palisade-dev/palisade/jsbridge/internal/encoding"
	"github.com/palisade-dev/palisade/jsbridge/internal/fetch"
	"github.com/palisade-dev/palisade/jsbridge/internal/intl"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/jsbridge/internal/system"
	"github.com/palisade-dev/palisade/jsbridge/internal/urls"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// operations is all that a guest can ask of the host.
var operations = sync.OnceValue(func() op.Table {
	all := op.Table{}
	for name, method := range map[string]func(*guest, op.Args) (sandbox.Value, error){
		"task.take":        (*guest).takePlain,
		"task.return":      (*guest).taskReturned,
		"task.fail":        (*guest).taskFailed,
		"resources.get":    (*guest).getResource,
		"resources.names":  (*guest).resourceNames,
		"params.get":       (*guest).getParam,
		"params.names":     (*guest).paramNames,
		"provider.tool":    (*guest).callTool,
		"provider.explain": (*guest).explainFailure,
		"timer.start":      (*guest).startTimer,
		"timer.stop":       (*guest).stopTimer,
		"work.cancel":      (*guest).cancelWork,
		"handle.release":   (*guest).releaseHandle,
		"clock.elapsed":    (*guest).elapsed,
		"api.forbidden":    (*guest).forbiddenAPI,
		"api.unsupported":  (*guest).unsupportedAPI,
		"context.track":    (*guest).trackContext,
		"module.evaluated": (*guest).evaluatedESM,
		"log":              (*guest).log,
		"stack.locate":     (*guest).locateStack,
		"library.load":     (*guest).loadLibrary,
		"module.importer":  (*guest).moduleImporter,
		"module.resolve":   (*guest).resolveForGuest,
		"module.describe":  (*guest).describeModule,
		"module.source":    (*guest).moduleSource,
		"module.compile":   (*guest).compileCommonJS,
		"module.evaluate":  (*guest).evaluateESM,
	} {
		all[name] = func(c op.Context, args op.Args) (sandbox.Value, error) { return method(c.(*guest), args) }
	}
	for _, table := range []func() op.Table{
		buffers.Operations, builtins.Operations, compress.Operations, crypt.Operations, encoding.Operations,
		fetch.Operations, disk.Operations, intl.Operations, system.Operations, urls.Operations,
	} {
		maps.Copy(all, table())
	}
	return all
})

// Call implements sandbox.Host. The first argument names an operation.
func (g *guest) Call(args []sandbox.Value) (sandbox.Value, error) {
	name := op.Args(args).String(0)
	// One operation can take longer than the thousands of bytecodes between two polls.
	if err := g.Poll(); err != nil {
		return nil, err
	}
	for i, arg := range args {
		if data, ok := arg.([]byte); ok && !crypt.ReadsInPlace(name) {
			args[i] = bytes.Clone(data)
		}
	}
	switch args = args[min(1, len(args)):]; {
	case g.tape != nil && isEffect(name):
		return g.tape.effect(g, name, args)
	case g.tape != nil && isKeyed(name):
		return g.tape.compute(g, name, args)
	}
	return g.operate(name, args)
}

func (g *guest) operate(name string, args op.Args) (sandbox.Value, error) {
	operation := operations()[name]
	if operation == nil {
		return nil, fmt.Errorf("the JavaScript runtime asked for an unknown operation, %q", name)
	}
	value, err := operation(g, args)
	if err == nil {
		return value, nil
	}
	if stop := g.Poll(); stop != nil {
		return nil, stop
	}
	return nil, forGuest(err)
}

// forGuest turns an operation's error into one that is thrown, unless it must stop the guest.
func forGuest(err error) error {
	if errors.As(err, new(sandbox.Throw)) || errors.As(err, new(*policy.LimitError)) || errors.As(err, new(*sandbox.Stopped)) {
		return err
	}
	if refusal, ok := errors.AsType[*policy.PermissionError](err); ok {
		return op.Throw("PermissionError", "ERR_ACCESS_DENIED", refusal.Error())
	}
	return op.Exception{Message: err.Error()}.Throw()
}

// guarded turns a panic in work that has a goroutine of its own into an error.
// On the guest's goroutine, the sandbox does that.
func guarded(work func() (sandbox.Value, error)) (value sandbox.Value, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("realm met a fault of its own: %v", fault)
		}
	}()
	return work()
}
