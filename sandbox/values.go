package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	qjs "github.com/palisade-dev/palisade/internal/quickjs"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// handle is a JSValue: a tag in the upper 32 bits and a payload in the lower,
// or a float64 with an offset. Handles never leave this package.
type handle uint64

const (
	tagFirst     = -9
	tagString    = -7
	tagRope      = -6
	tagObject    = -1
	tagInt       = 0
	tagBool      = 1
	tagNull      = 2
	tagUndefined = 3
	tagException = 6
	tagFloat     = 8

	handleSize = 8

	null      handle = tagNull << 32
	undefined handle = tagUndefined << 32
	exception handle = tagException << 32

	floatOffset  = 0x7ff8000a << 32
	canonicalNaN = 0x7ff8 << 48

	evalModule      = 1 << 0
	evalCompileOnly = 1 << 5
)

func (h handle) tag() int32 {
	if tag := int32(h >> 32); tag >= tagFirst && tag < tagFloat {
		return tag
	}
	return tagFloat
}

func tagged(tag int32, address uint64) handle { return handle(uint64(tag)<<32 | address) }

func (h handle) address() uint64 { return uint64(uint32(h)) }
func (h handle) float() float64  { return math.Float64frombits(uint64(h) + floatOffset) }

func number(f float64) handle {
	if whole := int32(f); math.Float64bits(float64(whole)) == math.Float64bits(f) {
		return handle(uint32(whole))
	}
	bits := math.Float64bits(f)
	if math.IsNaN(f) {
		bits = canonicalNaN // any other NaN would read as a tag and a pointer
	}
	return handle(bits - floatOffset)
}

// toGuest returns a handle that the caller owns, or exception.
func (in *Instance) toGuest(value Value) handle {
	switch v := value.(type) {
	case nil:
		return undefined
	case bool:
		if v {
			return tagBool<<32 | 1
		}
		return tagBool << 32
	case int:
		return number(float64(v))
	case float64:
		return number(v)
	case string:
		if in.hostConverts(len(v)) && utf8.ValidString(v) {
			return in.newString(v)
		}
		return lend(in, qjs.NewString, v)
	case CodeUnits:
		return stringFromUnits(in, v.Data, v.Wide)
	case jsonv.Value:
		return in.build(v)
	case []byte:
		return lend(in, qjs.NewUint8ArrayCopy, v)
	case JSON:
		return lend(in, qjs.ParseJSON, v, in.emptyString())
	case Script:
		return in.eval(v.Name, v.Source, 0)
	case Module:
		return in.evalCompiled(in.compileModule(v.Name, v.Source))
	case Bytecode:
		const readBytecode = 1 << 0
		return in.evalCompiled(lend(in, qjs.ReadObject, v, readBytecode))
	}
	panic(fmt.Sprintf("sandbox: a %T cannot cross into the guest", value))
}

// fromGuest copies a value out. What cannot cross becomes nil.
func (in *Instance) fromGuest(h handle) Value {
	value := in.view(h)
	if data, ok := value.([]byte); ok {
		return bytes.Clone(data)
	}
	return value
}

// view is fromGuest, except that bytes stay in the guest's memory.
func (in *Instance) view(h handle) Value {
	switch h.tag() {
	case tagInt:
		return float64(int32(h))
	case tagFloat:
		return h.float()
	case tagBool:
		return uint32(h) != 0
	case tagString:
		if units, wide := in.codeUnits(h.address()); in.hostConverts(len(units)) {
			return textOf(units, wide)
		}
		fallthrough
	case tagRope:
		at := in.allocated(in.invoke32(qjs.ToCString, in.Context, in.scratch(), uint64(h), 0))
		text := string(in.bytes(at, in.uint32At(in.scratch())))
		in.invoke(qjs.FreeCString, in.Context, at)
		return text
	case tagObject:
		if in.classOf(h) <= qjs.ClassArray {
			break // asking would raise an exception, which is slow
		}
		if at := in.invoke32(qjs.GetUint8Array, in.Context, in.scratch(), uint64(h)); at != 0 {
			return in.bytes(at, in.uint32At(in.scratch()))
		}
		in.release(handle(in.invoke(qjs.GetException, in.Context)))
	}
	return nil
}

// lend copies data into the guest for one call of f(ctx, data, length, rest...).
func lend[T ~string | ~[]byte](in *Instance, f qjs.Export, data T, rest ...uint64) handle {
	at := copyIn(in, in.malloc(len(data)+1), data)
	args := append([]uint64{in.Context, at, uint64(len(data))}, rest...)
	result := handle(in.invoke(f, args...))
	in.invoke(qjs.Free, at)
	return result
}

// copyIn writes data and a closing NUL.
func copyIn[T ~string | ~[]byte](in *Instance, at uint64, data T) uint64 {
	space := in.bytes(at, uint64(len(data))+1)
	space[copy(space, data)] = 0
	return at
}

func (in *Instance) cString(text string) uint64 { return copyIn(in, in.malloc(len(text)+1), text) }

// emptyString points into the linked stack, which stays unused and zero.
func (in *Instance) emptyString() uint64 { return linkedStack / 2 }

func (in *Instance) eval(name, source string, flags uint64) handle {
	nameAt := in.cString(name)
	result := lend(in, qjs.Eval, source, nameAt, flags)
	in.invoke(qjs.Free, nameAt)
	return result
}

func (in *Instance) evalCompiled(compiled handle) handle {
	if compiled == exception {
		return exception
	}
	return handle(in.invoke(qjs.EvalFunction, in.Context, uint64(compiled)))
}

func (in *Instance) property(object handle, name string) handle {
	return handle(in.invoke(qjs.GetProperty, in.Context, uint64(object), copyIn(in, in.scratch(), name)))
}

// apply calls a function. The arguments stay the caller's.
func (in *Instance) apply(function handle, args ...handle) handle {
	at := in.malloc(handleSize * (len(args) + 1))
	in.setHandles(at, args)
	result := handle(in.invoke(qjs.Call, in.Context, uint64(function), uint64(undefined), uint64(len(args)), at))
	in.invoke(qjs.Free, at)
	return result
}

func (in *Instance) release(handles ...handle) {
	for _, h := range handles {
		if h.tag() < 0 {
			in.invoke(qjs.FreeValue, in.Context, uint64(h))
		}
	}
}

// must stops the instance if h is an exception.
func (in *Instance) must(h handle) handle {
	if h == exception {
		in.stop(fmt.Errorf("the JavaScript runtime failed: %v", in.takeException()))
	}
	return h
}

func (in *Instance) malloc(size int) uint64 {
	if size > math.MaxInt32 {
		in.memory.exceeded()
	}
	return in.allocated(in.invoke32(qjs.Malloc, uint64(size)))
}

func (in *Instance) allocated(at uint64) uint64 {
	if at == 0 {
		in.memory.exceeded()
	}
	return at
}

// bytes returns a view of guest memory, valid until the guest next runs.
func (in *Instance) bytes(at, length uint64) []byte {
	if size := uint64(len(in.memory.bytes)); at > size || length > size-at {
		in.stop(errors.New("the JavaScript engine stopped: address outside its memory"))
	}
	return in.memory.bytes[at : at+length : at+length]
}

func (in *Instance) uint32At(at uint64) uint64 {
	return uint64(binary.LittleEndian.Uint32(in.bytes(at, 4)))
}

func (in *Instance) setUint32(at, value uint64) {
	binary.LittleEndian.PutUint32(in.bytes(at, 4), uint32(value))
}

func (in *Instance) handleAt(at uint64) handle {
	return handle(binary.LittleEndian.Uint64(in.bytes(at, handleSize)))
}

func (in *Instance) setHandles(at uint64, handles []handle) {
	space := in.bytes(at, handleSize*uint64(len(handles)))
	for i, h := range handles {
		binary.LittleEndian.PutUint64(space[handleSize*i:], uint64(h))
	}
}

func (in *Instance) classOf(object handle) uint16 {
	return binary.LittleEndian.Uint16(in.bytes(object.address()+qjs.ObjectClass, 2))
}

func (in *Instance) stringAt(at uint64) string {
	in.bytes(at, 1)
	text, _, _ := bytes.Cut(in.memory.bytes[at:], []byte{0})
	return string(text)
}
