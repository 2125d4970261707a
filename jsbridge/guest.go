package jsbridge

import (
	"encoding/binary"
	"sync"

	"github.com/palisade-dev/palisade/internal/bootheap"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// guest is one sandbox instance and the host's side of it. It
// implements sandbox.Host and op.Context.
type guest struct {
	*Extensions
	setting
	instance *sandbox.Instance
	task     *task
	timers   timers
	handles  handles
	lastID   int // of timers, work and handles
	stalls   int // see stallsPerMillisecond

	runParams jsonv.Value // if the code fetches them

	// These are used only on a recorder's tape. See firstEffectID.
	inEffect  bool
	effectIDs int

	// What its loading has shown so far.
	reuse            reuse
	clockReads       int
	loadLog          []byte
	answers          map[broker.Question]string // what the load asked about the host
	refusedVariables [][]policy.Effect          // by file
}

// firstIDAfterLoad keeps a restored guest's IDs apart from spent ones that its code still holds.
const firstIDAfterLoad = 1 << 30

var bootImage = sync.OnceValues(func() (*sandbox.Image, error) {
	runtime, _ := bytecodeOf(runtimeLibrary)
	return bootheap.Image(runtime)
})

// bootGuest returns a guest that holds our runtime, and none of the project's code.
func (x *Extensions) bootGuest(in setting) (*guest, error) {
	image, err := bootImage()
	if err != nil {
		return nil, err
	}
	return x.startGuest(image, in, 0)
}

func (x *Extensions) restoreGuest(image *sandbox.Image, in setting) (*guest, error) {
	return x.startGuest(image, in, firstIDAfterLoad)
}

func (x *Extensions) startGuest(image *sandbox.Image, in setting, lastID int) (*guest, error) {
	engine, err := sandbox.Shared()
	if err != nil {
		return nil, err
	}
	SayIfInterpreted(x.options.Notice)
	if err := x.prepared(); err != nil {
		return nil, err
	}
	g := &guest{Extensions: x, setting: in, lastID: lastID}
	if g.instance, err = engine.Restore(image, g, x.options.Limits.Memory); err != nil {
		return nil, err
	}
	var seed [8]byte
	in.draw(seed[:])
	g.instance.Seed(binary.LittleEndian.Uint64(seed[:]))
	return g, nil
}

func (g *guest) close() {
	g.releaseAll(true)
	g.instance.Close()
}

func (g *guest) nextID() int {
	if g.inEffect {
		g.effectIDs++
		return firstEffectID + g.effectIDs
	}
	g.lastID++
	return g.lastID
}

func (g *guest) limitReuse(to reuse) { g.reuse = max(g.reuse, to) }

// Poll implements sandbox.Host.
func (g *guest) Poll() error {
	if g.task == nil {
		return nil
	}
	g.task.giveWay()
	return g.task.checkLimits(g.options.Limits)
}
