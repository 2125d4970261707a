// Package bootheap holds the heap of a guest whose runtime has just started, so that no process has to start one.
package bootheap

import (
	"bytes"
	_ "embed" // for builtIn
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/palisade-dev/palisade/internal/quickjs"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

//go:embed heap.bin
var builtIn []byte

// Image returns the heap in which runtime has started.
func Image(runtime sandbox.Bytecode) (*sandbox.Image, error) {
	heap := builtIn
	if !bytes.HasPrefix(heap, label(runtime)) { // the engine or the runtime has changed since `make generate`
		var err error
		if heap, err = Make(runtime); err != nil {
			return nil, err
		}
	}
	_, image, _ := bytes.Cut(heap, []byte("\n"))
	return sandbox.ParseImage(image)
}

// Make returns what heap.bin must hold.
func Make(runtime sandbox.Bytecode) ([]byte, error) {
	instance, err := NewInert()
	if err != nil {
		return nil, err
	}
	defer instance.Close()
	if err := instance.Boot(runtime); err != nil {
		return nil, err
	}
	image, err := instance.Image()
	if err != nil {
		return nil, err
	}
	return image.AppendBinary(label(runtime))
}

func label(runtime []byte) []byte {
	return fmt.Appendf(nil, "from the wasm with CRC-32 %08x and the runtime with %08x\n", crc32.ChecksumIEEE(quickjs.Wasm), crc32.ChecksumIEEE(runtime))
}

// NewInert starts a guest with a fixed clock and nothing else, so that what it makes is the same every time.
func NewInert() (*sandbox.Instance, error) {
	engine, err := sandbox.Shared()
	if err != nil {
		return nil, err
	}
	return engine.New(noHost{}, policy.DefaultLimits().Memory)
}

var errNoHost = errors.New("a guest that only compiles or starts must not call the host")

type noHost struct{}

func (noHost) Poll() error                                  { return nil }
func (noHost) Now() time.Time                               { return time.Unix(1, 0) }
func (noHost) ZoneOffset(time.Time) int                     { return 0 }
func (noHost) Call([]sandbox.Value) (sandbox.Value, error)  { return nil, errNoHost }
func (noHost) ResolveModule(string, string) (string, error) { return "", errNoHost }
func (noHost) LoadModule(string) (string, error)            { return "", errNoHost }
