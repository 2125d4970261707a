package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"iter"

	qjs "github.com/palisade-dev/palisade/internal/quickjs"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	wasmPage  = 1 << 16
	imagePage = 1 << 12
	runHeader = 8
)

// Image is a guest's heap at rest, from which any number of guests can start.
// It is safe for concurrent use.
type Image struct {
	header imageHeader
	// runs holds the pages that are not zero: an offset, a length, the bytes, and so on.
	runs   []byte
	shared sharedPages
	idle   chan *Instance
}

type imageHeader struct {
	Layout layout
	Size   uint64
}

// Image copies the heap of a guest that is not running.
func (in *Instance) Image() (image *Image, err error) {
	err = in.enter(func() {
		if in.MemoryUsed()+headroom+wasmPage < min(in.memory.heapLimit, maxRecycledHeap) {
			in.invoke(qjs.Free, in.malloc(headroom))
		}
		heap := in.memory.bytes
		image = newImage()
		image.header, image.runs = imageHeader{in.layout, uint64(len(heap))}, make([]byte, 0, in.MemoryUsed())
		isKept := func(at int) bool {
			isStack := uint64(at) >= in.StackTop-stackBlock+imagePage && uint64(at+imagePage) <= in.StackTop
			return at < len(heap) && !isStack && !bytes.Equal(heap[at:at+imagePage], zeroPage[:])
		}
		for start := linkedStack; start < len(heap); start += imagePage {
			end := start
			for isKept(end) {
				end += imagePage
			}
			if end > start {
				image.runs = binary.LittleEndian.AppendUint32(image.runs, uint32(start))
				image.runs = binary.LittleEndian.AppendUint32(image.runs, uint32(end-start))
				image.runs = append(image.runs, heap[start:end]...)
				start = end
			}
		}
	})
	return image, err
}

// Restore starts a guest from an image. Follow it with Seed.
func (e *Engine) Restore(image *Image, host Host, memoryLimit policy.Size) (*Instance, error) {
	if in := e.takeIdle(image, memoryLimit); in != nil {
		in.host, in.origin = host, image
		in.useStack()
		return in, nil
	}
	return e.start(host, memoryLimit, image, func(in *Instance) {
		in.module.Memory().Grow(uint32((image.header.Size - uint64(len(in.memory.bytes))) / wasmPage))
		in.layout = image.header.Layout
		in.useStack()
	})
}

// Seed sets the state of Math.random.
func (in *Instance) Seed(seed uint64) {
	copy(in.randomState(), binary.LittleEndian.AppendUint64(nil, max(seed, 1))) // zero would stay zero
}

// RandomState returns the state of Math.random, which changes with every draw.
func (in *Instance) RandomState() uint64 { return binary.LittleEndian.Uint64(in.randomState()) }

func (in *Instance) randomState() []byte {
	return in.memory.bytes[in.Context+qjs.ContextRandomState:][:8]
}

// AppendBinary implements encoding.BinaryAppender.
func (im *Image) AppendBinary(data []byte) ([]byte, error) {
	data, err := binary.Append(data, binary.LittleEndian, im.header)
	return append(data, im.runs...), err
}

// ParseImage reads what AppendBinary wrote with the same engine. The image keeps data.
func ParseImage(data []byte) (*Image, error) {
	image := newImage()
	read, err := binary.Decode(data, binary.LittleEndian, &image.header)
	size, context, stackTop := image.header.Size, image.header.Layout.Context, image.header.Layout.StackTop
	if err != nil || size%wasmPage != 0 || size < fixedMemory || context > size-imagePage || stackTop < linkedStack+stackBlock || stackTop > size {
		return nil, errors.New("the heap image is damaged")
	}
	image.runs = data[read:]
	return image, nil
}

// pages yields each run with its offset. It ends at a run that does not fit, or is out of order.
func (im *Image) pages() iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		var end uint64
		for rest := im.runs; len(rest) >= runHeader; {
			offset, length := uint64(binary.LittleEndian.Uint32(rest)), uint64(binary.LittleEndian.Uint32(rest[4:]))
			rest = rest[runHeader:]
			if length > uint64(len(rest)) || offset < end || offset+length > im.header.Size || !yield(offset, rest[:length]) {
				return
			}
			rest, end = rest[length:], offset+length
		}
	}
}

func (im *Image) copyTo(memory []byte) {
	for offset, run := range im.pages() {
		copy(memory[offset:], run)
	}
}
