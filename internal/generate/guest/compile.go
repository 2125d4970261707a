package main

import (
	"os"

	"github.com/palisade-dev/palisade/internal/bootheap"
	"github.com/palisade-dev/palisade/sandbox"
)

// compile uses a new instance, so that its output depends on the source alone.
func compile(script sandbox.Script) (sandbox.Bytecode, error) {
	instance, err := bootheap.NewInert()
	if err != nil {
		return nil, err
	}
	defer instance.Close()
	return instance.Compile(script)
}

func writeBootHeap(runtime sandbox.Bytecode) error {
	heap, err := bootheap.Make(runtime)
	if err != nil {
		return err
	}
	return os.WriteFile("internal/bootheap/heap.bin", heap, 0o644)
}
