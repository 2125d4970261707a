package sandbox

import (
	"hash/maphash"
	"math"
	"slices"

	qjs "github.com/palisade-dev/palisade/internal/quickjs"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// valuesPerPoll is how many values the host builds or reads between two polls.
const valuesPerPoll = 1 << 13

// builder makes in the guest's heap what JSON.parse would make of a value's
// text. No JavaScript runs meanwhile.
type builder struct {
	*Instance
	open   []handle // the items of unfinished lists and objects
	shapes map[uint64]builtShape
	keys   maphash.Hash
	count  int
}

// builtShape is the engine's description of an object's keys. Later objects with the same keys share it.
type builtShape struct {
	fields []jsonv.Field
	at     uint64
}

func (in *Instance) build(value jsonv.Value) handle {
	b := builder{Instance: in, shapes: map[uint64]builtShape{}}
	return b.value(value)
}

func (b *builder) value(v jsonv.Value) handle {
	if b.count++; b.count%valuesPerPoll == 0 {
		b.checkLimits()
	}
	switch v.Kind() {
	case jsonv.KindBool:
		return b.toGuest(v.Truthy())
	case jsonv.KindNumber:
		if f, _ := v.AsNumber(); isFinite(f) {
			return number(withoutNegativeZero(f))
		}
	case jsonv.KindString:
		return b.newString(v.Text())
	case jsonv.KindArray:
		return b.list(v.Items())
	case jsonv.KindObject:
		return b.object(v.Fields())
	}
	return null
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

func withoutNegativeZero(f float64) float64 {
	if f == 0 {
		return 0
	}
	return f
}

func (b *builder) list(items []jsonv.Value) handle {
	first := len(b.open)
	b.open = slices.Grow(b.open, len(items))
	for _, item := range items {
		built := b.value(item)
		b.open = append(b.open, built)
	}
	at := b.scratch()
	if size := handleSize * len(items); size > scratchSize {
		at = b.malloc(size)
	}
	b.setHandles(at, b.open[first:])
	b.open = b.open[:first]
	list := b.must(handle(b.invoke(qjs.NewArrayFrom, b.Context, uint64(len(items)), at)))
	if at != b.scratch() {
		b.invoke(qjs.Free, at)
	}
	return list
}

func (b *builder) object(fields []jsonv.Field) handle {
	first := len(b.open)
	for _, f := range fields {
		built := b.value(f.Value)
		b.open = append(b.open, built)
	}
	values := b.open[first:]
	b.open = b.open[:first]

	b.keys.Reset()
	for _, f := range fields {
		_, _ = b.keys.WriteString(f.Key)
		_ = b.keys.WriteByte(0)
	}
	hash := b.keys.Sum64()
	if shape, seen := b.shapes[hash]; seen && slices.EqualFunc(shape.fields, fields, func(a, b jsonv.Field) bool { return a.Key == b.Key }) {
		countAt := uint64(int64(shape.at) + qjs.ReferenceCount)
		b.setUint32(countAt, b.uint32At(countAt)+1)
		object := b.must(handle(b.invoke(qjs.NewObjectFromShape, b.Context, shape.at, qjs.ClassObject, 0)))
		b.setHandles(b.uint32At(object.address()+qjs.ObjectProperties), values)
		return object
	}

	object := b.must(handle(b.invoke(qjs.NewObject, b.Context)))
	for i, f := range fields {
		key := b.newString(f.Key)
		atom := b.allocated(b.invoke32(qjs.ValueToAtom, b.Context, uint64(key)))
		if int32(b.invoke(qjs.DefineProperty, b.Context, uint64(object), atom, uint64(values[i]), qjs.PropertyOrdinary)) < 0 {
			b.must(exception)
		}
		b.invoke(qjs.FreeAtom, b.Context, atom)
		b.release(key)
	}
	if shape := b.uint32At(object.address() + qjs.ObjectShape); b.uint32At(shape+qjs.ShapeCount) == uint64(len(fields)) {
		b.shapes[hash] = builtShape{fields, shape}
	} else {
		clear(b.shapes) // two broken keys became one, and the value that was dropped may have held a shape
	}
	return object
}
