// Package isolate runs a function that may crash, hang or use all memory in a
// child process: this same program, which Serve turns into that function.
package isolate

import (
	"encoding/gob"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

// ExitMemory is the exit status of a child that passed its memory limit.
const ExitMemory = 10

// Serve returns at once, unless this process is a child that was started under
// the given variable. Then it answers requests until the parent goes away.
// Calling it from init, and not main, lets any embedding program be the child.
func Serve[In, Out any](variable string, answer func(In) Out) {
	var memory policy.Size
	if value := os.Getenv(variable); value == "" || memory.Set(value) != nil {
		return
	}
	debug.SetMemoryLimit(int64(memory) * 3 / 4)
	debug.SetGCPercent(400) // with many small inputs the heap is tiny, and would be collected every few of them
	go watchMemory(memory)

	// Reading goes on during the work, so that the end of a killed parent's
	// pipe also ends a child that is stuck.
	inputs := make(chan In)
	go func() {
		requests := gob.NewDecoder(os.Stdin)
		for {
			var in In
			if requests.Decode(&in) != nil {
				os.Exit(0)
			}
			inputs <- in
		}
	}()
	replies := gob.NewEncoder(os.Stdout)
	for {
		if replies.Encode(answer(<-inputs)) != nil {
			os.Exit(0)
		}
	}
}

func watchMemory(limit policy.Size) {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()+samples[1].Value.Uint64() > uint64(limit) {
			os.Exit(ExitMemory)
		}
	}
}
