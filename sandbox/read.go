package sandbox

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"

	qjs "github.com/palisade-dev/palisade/internal/quickjs"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Bounds on JSON text: a number with the marks around it, and what one byte of a string may become.
const (
	longestScalar = len(`"":-0.0000012345678901234567,`)
	longestEscape = len(`\u0000`)
	maxRopeDepth  = 100
)

// Plain is what parsing the JSON.stringify of a guest's value would give.
type Plain struct {
	Value jsonv.Value
	// TextBound is a size that the text would not pass.
	TextBound policy.Size
	// HasDates means that Value is right only if the guest has replaced no method of Date.prototype that JSON calls.
	HasDates bool
}

// PlainArgument reads the last argument of the host call in progress straight from the guest's heap.
//
// The value is missing unless all of it is plain data and dates, within jsonv's limits and
// about maxSize: no getter, toJSON, class, proxy, hole or cycle. The guest has
// not run, so it can still make the text itself.
func (in *Instance) PlainArgument(maxSize policy.Size) Plain {
	r := reader{Instance: in, steps: 1, maxBytes: int(min(maxSize, math.MaxInt32)), shapes: map[uint64]*readShape{}}
	r.objectPrototype, r.arrayPrototype = r.prototypeOf(qjs.ClassObject), r.prototypeOf(qjs.ClassArray)
	r.checkPrototype(r.objectPrototype, 0)
	r.checkPrototype(r.arrayPrototype, r.objectPrototype)
	value := r.value(in.lastArgument, 0)
	if r.gaveUp {
		return Plain{}
	}
	return Plain{value, policy.Size(r.steps)*policy.Size(longestScalar) + policy.Size(r.bytesRead)*policy.Size(longestEscape), r.hasDates}
}

// reader trusts nothing in the heap: every address is checked, and all work is
// counted, since a small heap can describe a vast value.
type reader struct {
	*Instance
	objectPrototype, arrayPrototype uint64
	shapes                          map[uint64]*readShape
	open                            []jsonv.Field // of unfinished objects

	steps, bytesRead, maxBytes int
	gaveUp, hasDates           bool
}

// readShape holds the properties that JSON.stringify writes.
type readShape struct {
	members  []member
	keyBytes int
}

type member struct {
	key    string
	offset uint64
}

// require gives up unless a condition holds, and reports whether to go on.
func (r *reader) require(condition bool) bool {
	r.gaveUp = r.gaveUp || !condition
	return !r.gaveUp
}

func (r *reader) spend(steps, bytes int) bool {
	if !r.require(steps <= jsonv.MaxValues-r.steps && bytes <= r.maxBytes-r.bytesRead) {
		return false
	}
	if r.steps/valuesPerPoll != (r.steps+steps)/valuesPerPoll {
		r.checkLimits()
	}
	r.steps, r.bytesRead = r.steps+steps, r.bytesRead+bytes
	return true
}

// value returns a missing value for what JSON leaves out.
func (r *reader) value(h handle, depth int) jsonv.Value {
	switch h.tag() {
	case tagInt:
		return jsonv.Int(int(int32(h)))
	case tagFloat:
		if f := h.float(); isFinite(f) {
			return jsonv.Number(withoutNegativeZero(f))
		}
		return jsonv.Null()
	case tagBool:
		return jsonv.Bool(uint32(h) != 0)
	case tagNull:
		return jsonv.Null()
	case tagString:
		return jsonv.String(r.text(h.address()))
	case tagRope:
		return jsonv.String(string(r.appendRope(nil, h, 0)))
	case tagObject:
		switch class := r.classOf(h); {
		case class == qjs.ClassDate:
			return r.date(h.address())
		case r.require(depth < jsonv.MaxDepth) && class == qjs.ClassArray:
			return r.list(h.address(), depth+1)
		case r.require(class == qjs.ClassObject):
			return r.object(h.address(), depth+1)
		}
	default:
		r.require(h == undefined)
	}
	return jsonv.Value{}
}

func (r *reader) text(at uint64) string {
	if units, wide := r.codeUnits(at); r.spend(0, len(units)) {
		return textOf(units, wide)
	}
	return ""
}

func (r *reader) appendRope(text []byte, h handle, depth int) []byte {
	if h.tag() == tagString {
		if units, wide := r.codeUnits(h.address()); r.spend(0, len(units)) {
			text = appendText(text, units, wide)
		}
	} else if r.require(h.tag() == tagRope && depth < maxRopeDepth) && r.spend(1, 0) {
		text = r.appendRope(text, r.handleAt(h.address()+qjs.RopeLeft), depth+1)
		text = r.appendRope(text, r.handleAt(h.address()+qjs.RopeRight), depth+1)
	}
	return text
}

func (r *reader) date(at uint64) jsonv.Value {
	const layout, yearZero, yearTenThousand = "2006-01-02T15:04:05.000Z", -62167219200e3, 253402300800e3
	shape, stored := r.uint32At(at+qjs.ObjectShape), r.handleAt(at+qjs.DateTime)
	millis := stored.float()
	if stored.tag() == tagInt {
		millis = float64(int32(stored))
	}
	r.hasDates = true
	if !r.require(r.uint32At(shape+qjs.ShapeCount) == 0 && r.uint32At(shape+qjs.ShapePrototype) == r.prototypeOf(qjs.ClassDate) &&
		millis >= yearZero && millis < yearTenThousand) || !r.spend(0, len(layout)) {
		return jsonv.Value{}
	}
	return jsonv.String(time.UnixMilli(int64(millis)).UTC().Format(layout))
}

func (r *reader) list(at uint64, depth int) jsonv.Value {
	shape, count := r.uint32At(at+qjs.ObjectShape), r.uint32At(at+qjs.ArrayCount)
	length := r.handleAt(r.uint32At(at + qjs.ObjectProperties)) // its only property
	if !r.require(r.uint32At(at+qjs.ObjectFlags)&qjs.ObjectIsFastArray != 0 && length == handle(count) &&
		r.uint32At(shape+qjs.ShapeCount) == 1 && r.uint32At(shape+qjs.ShapePrototype) == r.arrayPrototype &&
		count <= jsonv.MaxValues) || !r.spend(int(count), 0) {
		return jsonv.Value{}
	}
	handles := r.bytes(r.uint32At(at+qjs.ArrayItems), handleSize*count)
	items := make([]jsonv.Value, count)
	for i := 0; i < len(items) && !r.gaveUp; i++ {
		if items[i] = r.value(handle(binary.LittleEndian.Uint64(handles[handleSize*i:])), depth); items[i].IsZero() {
			items[i] = jsonv.Null()
		}
	}
	return jsonv.Array(items...)
}

func (r *reader) object(at uint64, depth int) jsonv.Value {
	shape := r.shape(r.uint32At(at + qjs.ObjectShape))
	if !r.spend(len(shape.members), shape.keyBytes) {
		return jsonv.Value{}
	}
	first, values := len(r.open), r.uint32At(at+qjs.ObjectProperties)
	for _, m := range shape.members {
		value := r.value(r.handleAt(values+m.offset), depth)
		if r.gaveUp {
			return value
		}
		r.open = append(r.open, jsonv.F(m.key, value))
	}
	object := jsonv.Object(r.open[first:]...)
	r.open = r.open[:first]
	return object
}

func (r *reader) shape(at uint64) *readShape {
	if shape := r.shapes[at]; shape != nil {
		return shape
	}
	shape := &readShape{}
	r.shapes[at] = shape
	prototype := r.uint32At(at + qjs.ShapePrototype)
	r.require(prototype == r.objectPrototype || prototype == 0)
	r.eachProperty(at, func(offset, flags, atom uint64) {
		if flags&qjs.PropertyEnumerable == 0 {
			return
		}
		var key string
		if atom&qjs.AtomIsIndex != 0 {
			key = strconv.FormatUint(atom&^qjs.AtomIsIndex, 10)
		} else if name := r.nameOf(atom); name != 0 {
			key = r.text(name)
		} else {
			return
		}
		r.require(flags&qjs.PropertyComputed == 0)
		shape.members, shape.keyBytes = append(shape.members, member{key, offset}), shape.keyBytes+len(key)
	})
	return shape
}

func (r *reader) prototypeOf(class uint64) uint64 {
	return r.handleAt(r.uint32At(r.Context+qjs.ContextPrototypes) + handleSize*class).address()
}

func (r *reader) checkPrototype(at, wantParent uint64) {
	shape := r.uint32At(at + qjs.ObjectShape)
	r.require(r.uint32At(shape+qjs.ShapePrototype) == wantParent)
	r.eachProperty(shape, func(_, _, _ uint64) {})
}

// eachProperty visits the properties of a shape, and gives up at a toJSON.
func (r *reader) eachProperty(shape uint64, visit func(offset, flags, atom uint64)) {
	first := shape + qjs.ShapeProperties + 4*r.uint32At(shape+qjs.ShapeHashMask)
	for i := range r.uint32At(shape + qjs.ShapeCount) {
		flags, atom := r.uint32At(first+8*i)>>qjs.PropertyFlagsShift, r.uint32At(first+8*i+4)
		if !r.require(atom != qjs.AtomToJSON) || !r.spend(1, 0) {
			return
		}
		if atom != qjs.AtomDeleted {
			visit(handleSize*i, flags, atom)
		}
	}
}

// nameOf returns the address of an atom's string, or 0 for a symbol.
func (r *reader) nameOf(atom uint64) uint64 {
	at := r.uint32At(r.uint32At(r.Runtime+qjs.RuntimeAtoms) + 4*atom)
	if r.uint32At(at+qjs.StringFlags)>>qjs.AtomKindShift != qjs.AtomString {
		return 0
	}
	return at
}
