package sandbox

import (
	"github.com/tetratelabs/wazero/api"

	qjs "github.com/palisade-dev/palisade/internal/quickjs"
)

// BindReactions passes the handlers of each new promise reaction through
// hookBind, from now until the guest is closed. It is not part of an image.
func (in *Instance) BindReactions() { in.setGlobal(qjs.BindReactions, 1) }

func (in *Instance) setGlobal(name string, value uint64) {
	in.module.ExportedGlobal(name).(api.MutableGlobal).Set(value)
}

func (in *Instance) bindReaction(stack []uint64) {
	// QuickJS has taken its own references to the last pair by now.
	in.release(in.bound[:]...)
	var bound [2]handle
	for i := range bound {
		handler := in.handleAt(stack[0] + handleSize*uint64(i))
		if bound[i] = in.apply(in.hook(hookBind), handler); bound[i] == exception {
			in.stop(StackExceeded()) // the hook cannot fail in any other way
		}
	}
	in.bound = bound
	stack[0] = in.scratch() + scratchSize/2
	in.setHandles(stack[0], bound[:])
}
