package bootheap

import (
	"bytes"
	"os"
	"testing"

	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func TestCommittedHeapIsNotStale(t *testing.T) {
	runtime, err := os.ReadFile("../../jsbridge/guest/bytecode/runtime.qbc")
	if err != nil {
		t.Fatal(err)
	}
	if heap, err := Make(runtime); err != nil || !bytes.Equal(heap, builtIn) {
		t.Errorf("heap.bin is not what the runtime leaves (%v); run make generate", err)
	}
}

func TestAnotherRuntimeGetsItsOwnHeap(t *testing.T) {
	compiler, err := NewInert()
	if err != nil {
		t.Fatal(err)
	}
	defer compiler.Close()
	runtime, err := compiler.Compile(sandbox.Script{Name: "other", Source: "() => ({ answer: () => 42 })"})
	if err != nil {
		t.Fatal(err)
	}
	image, err := Image(runtime)
	if err != nil {
		t.Fatal(err)
	}
	engine, _ := sandbox.Shared()
	guest, err := engine.Restore(image, noHost{}, policy.DefaultLimits().Memory)
	if err != nil {
		t.Fatal(err)
	}
	defer guest.Close()
	if got, err := guest.Call("answer"); got != 42.0 {
		t.Error(got, err)
	}
}
