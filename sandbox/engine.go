package sandbox

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/cpu"

	"github.com/palisade-dev/palisade/internal/quickjs"
	"github.com/palisade-dev/palisade/internal/quickjs/native"
)

// Engine is QuickJS, ready to run on this machine. It is safe for concurrent use.
type Engine struct {
	runtime wazero.Runtime
	module  wazero.CompiledModule
	mode    Mode
}

// Mode says how an engine runs.
type Mode struct {
	// BuiltIn says that it is the machine code inside this program. Otherwise it
	// was compiled as the process started, unless it is Interpreted.
	BuiltIn bool
	// Interpreted, if not nil, is why no machine code can run here.
	Interpreted error
}

func (m Mode) String() string {
	switch {
	case m.Interpreted != nil:
		return fmt.Sprintf("interpreted, and so many times slower, because %v", m.Interpreted)
	case m.BuiltIn:
		return "machine code built into this program"
	}
	return "compiled at each start, because the built-in machine code is for another version of wazero"
}

// Mode returns how the engine runs.
func (e *Engine) Mode() Mode { return e.mode }

// Shared returns the process's one engine, which it readies at the first call.
func Shared() (*Engine, error) { return shared() }

var shared = sync.OnceValues(func() (*Engine, error) { return Compile(quickjs.Wasm) })

// Compile makes an engine of a build of QuickJS, in the fastest mode that works here. It uses no file.
func Compile(wasm []byte) (*Engine, error) { return compile(wasm, WhyInterpreted()) }

func compile(wasm []byte, interpreted error) (engine *Engine, err error) {
	engine = &Engine{mode: Mode{Interpreted: interpreted}}
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	config := wazero.NewRuntimeConfigCompiler().WithDebugInfoEnabled(false)
	if interpreted != nil {
		config = interpreterConfig()
	} else {
		engine.runtime, engine.module, err = native.Load(ctx, config, wasm)
		engine.mode.BuiltIn = err == nil
	}
	if !engine.mode.BuiltIn {
		engine.runtime = wazero.NewRuntimeWithConfig(ctx, config)
		engine.module, err = engine.runtime.CompileModule(ctx, wasm)
	}
	if err == nil {
		err = defineImports(ctx, engine.runtime)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot compile the JavaScript engine: %w", err)
	}
	return engine, nil
}

// WhyInterpreted returns Mode.Interpreted, without readying an engine.
func WhyInterpreted() error { return whyInterpreted() }

var whyInterpreted = sync.OnceValue(tryCompiler)

// tryCompiler starts wazero's compiler, which panics where it cannot work.
// Left to itself, wazero would turn to its interpreter and tell nobody.
func tryCompiler() (reason error) {
	if runtime.GOARCH != "arm64" && (runtime.GOARCH != "amd64" || !cpu.X86.HasSSE41) {
		return errors.New("machine code needs an arm64 processor, or an amd64 one with SSE4.1")
	}
	defer func() {
		if cause := recover(); cause != nil {
			reason = fmt.Errorf("this host forbids executable memory (%v)", cause)
		}
	}()
	ctx := context.Background()
	return wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigCompiler()).Close(ctx)
}
