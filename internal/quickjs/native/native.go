// Package native holds the engine as machine code, so that no process has to
// compile it and none reads machine code from anywhere but its own binary.
package native

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/tetratelabs/wazero"
)

// WazeroModule is the path of the module whose compiler made the code.
const WazeroModule = "github.com/tetratelabs/wazero"

const ownModule = "github.com/palisade-dev/palisade"

// Label is the first line of a file of machine code, and says what it was made from. The rest
// is an entry of wazero's compilation cache, which any other version of wazero turns down.
func Label(wasm []byte) []byte {
	return fmt.Appendf(nil, "from a wasm of %d bytes with CRC-32 %08x\n", len(wasm), crc32.ChecksumIEEE(wasm))
}

// codeFor returns the built-in entry, unless it is for another wasm or wazero may misread it.
func codeFor(wasm []byte) (code []byte, suits bool) {
	code, suits = bytes.CutPrefix(builtIn, Label(wasm))
	build, known := debug.ReadBuildInfo()
	if !suits || !known {
		return nil, false
	}
	if len(build.Deps) == 0 && build.Main.Path == ownModule {
		// The tests of our packages must run the code that ships. They list no modules, so their wazero calls itself "dev".
		const versionAt = len("WAZEVO")
		return slices.Concat(code[:versionAt], []byte("\x03dev"), code[versionAt+1+int(code[versionAt]):]), true
	}
	// A replacement keeps the version, whatever it has done to the calling convention.
	return code, slices.ContainsFunc(build.Deps, func(m *debug.Module) bool { return m.Path == WazeroModule && m.Replace == nil })
}

// ErrUnsuited means that the built-in code is not for this wasm, processor or wazero.
var ErrUnsuited = errors.New("the built-in machine code does not suit this build")

// Load returns a new runtime, and wasm as a module of it, without compiling.
// The config must be that of wazero's compiler.
func Load(ctx context.Context, config wazero.RuntimeConfig, wasm []byte) (wazero.Runtime, wazero.CompiledModule, error) {
	code, suits := codeFor(wasm)
	cache, entry := wazero.NewCompilationCache(), &entry{code: code}
	if !suits || !entry.attachTo(cache) {
		return nil, nil, ErrUnsuited
	}
	runtime := wazero.NewRuntimeWithConfig(ctx, config.WithCompilationCache(cache))
	module, err := runtime.CompileModule(ctx, outline(wasm))
	if err != nil || !entry.taken {
		return nil, nil, errors.Join(ErrUnsuited, err, runtime.Close(ctx), cache.Close(ctx))
	}
	return runtime, module, nil
}

// entry stands in for the folder behind a compilation cache. It ignores the key,
// which covers the wasm and the processor's features: the label has checked the
// first, and the code uses no feature beyond those that wazero's compiler requires.
type entry struct {
	code  []byte
	taken bool
}

// attachTo sets a private field, because wazero's API takes machine code only
// from a folder, and there may be none that is both writable and safe.
func (e *entry) attachTo(cache wazero.CompilationCache) bool {
	field := reflect.ValueOf(cache).Elem().FieldByName("fileCache")
	if !field.IsValid() || !reflect.TypeOf(e).AssignableTo(field.Type()) {
		return false
	}
	reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(reflect.ValueOf(e))
	return true
}

func (e *entry) Get([32]byte) (io.ReadCloser, bool, error) {
	e.taken = true
	return io.NopCloser(newReader(e.code)), true, nil
}

// wazero adds or deletes only when it has turned the code down.
func (*entry) Add([32]byte, io.Reader) error { return ErrUnsuited }
func (*entry) Delete([32]byte) error         { return ErrUnsuited }
