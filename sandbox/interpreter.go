package sandbox

import (
	"sync"
	_ "unsafe" // for go:linkname

	"github.com/tetratelabs/wazero"
)

// wazero's interpreter traps at 2,000 frames, about 270 JavaScript calls, and has no
// setting for that. With room for more, QuickJS reaches StackLimit first and throws a
// RangeError, as it does in machine code. In a wazero that lacks the variable this one
// is zero and unused, and deep recursion stops the instance at the call stack limit.
//
//go:linkname interpreterFrames github.com/tetratelabs/wazero/internal/engine/interpreter.callStackCeiling
var interpreterFrames int

// smallestFrame is the least that a C function takes of the guest's stack, if it takes any.
const smallestFrame = 16

var interpreterConfig = sync.OnceValue(func() wazero.RuntimeConfig {
	interpreterFrames = max(interpreterFrames, int(StackLimit)/smallestFrame)
	return wazero.NewRuntimeConfigInterpreter().WithDebugInfoEnabled(false)
})
