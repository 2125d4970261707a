package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// These tests use every offset in internal/quickjs/layout.go, and fail if an engine upgrade moves one.

const plainHooks = `(host) => {
	const same = (a, b) => {
		if (typeof a !== "object" || a === null) return Object.is(a, b) && (typeof a !== "string" || new Set([a, b]).size === 1);
		const keys = Reflect.ownKeys(a), flags = (o, key) => JSON.stringify({ ...Object.getOwnPropertyDescriptor(o, key), value: 0 });
		return Object.getPrototypeOf(a) === Object.getPrototypeOf(b) && JSON.stringify(keys) === JSON.stringify(Reflect.ownKeys(b)) &&
			keys.every((key) => flags(a, key) === flags(b, key) && same(a[key], b[key]));
	};
	// Objects that share a shape must not share what is done to one of them.
	const change = (value, turn = { count: 0 }) => {
		if (typeof value !== "object" || value === null) return;
		for (const item of Object.values(value)) change(item, turn);
		[() => {}, () => { value[40] = value.added = 1 }, () => delete value[Object.keys(value)[0]], () => Object.freeze(value)][turn.count++ % 4]();
	};
	return {
		parsesTo(text, built) {
			const parsed = JSON.parse(text);
			return same(parsed, built) && (change(parsed), change(built), same(parsed, built));
		},
		offer(source) {
			const value = eval(source);
			host(value);
			try { return JSON.stringify(value) } catch { return false }
		},
		offerOnly(source) { host(eval(source)) },
		stack: () => "",
	};
}`

// takingHost reads its argument from the heap.
type takingHost struct {
	testHost
	in   *Instance
	take func()
	Plain
}

func (h *takingHost) Call([]Value) (Value, error) {
	h.take()
	return nil, nil
}

func newTakingHost(t testing.TB) *takingHost {
	h := &takingHost{}
	h.take = func() { h.Plain = h.in.PlainArgument(policy.MiB) }
	h.in = bootWith(t, engineFor(t), h, plainHooks)
	return h
}

// offer reports whether the host took the value of source, which must then be what the engine's text says.
func (h *takingHost) offer(t rapid.TB, source string) bool {
	returned, err := h.in.Call("offer", source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	if h.Value.IsZero() {
		return false
	}
	text, _ := returned.(string)
	want, err := jsonv.Parse(text)
	if err != nil || !identical(h.Value, want) || len(h.Value.String()) != len(text) || h.TextBound < policy.Size(len(text)) {
		t.Fatalf("%s was read as %s, of at most %d bytes; want %v", source, h.Value, h.TextBound, returned)
	}
	return true
}

// identical also tells apart what serialises alike, such as -0 and 0.
func identical(a, b jsonv.Value) bool {
	x, _ := a.AsNumber()
	y, _ := b.AsNumber()
	return a.Kind() == b.Kind() && a.Truthy() == b.Truthy() && a.Text() == b.Text() && math.Float64bits(x) == math.Float64bits(y) &&
		slices.EqualFunc(a.Items(), b.Items(), identical) &&
		slices.EqualFunc(a.Fields(), b.Fields(), func(f, g jsonv.Field) bool { return f.Key == g.Key && identical(f.Value, g.Value) })
}

var (
	anyText = rapid.Custom(func(t *rapid.T) string {
		awkward := rapid.SampledFrom([]string{"\x00", "é", "ÿ", "Ā", "荷", "😀", "\xed\xa0\xbd", "\xed\xb8\x80", "\xff", "\xf0\x9f", "\"\\\n", "eight by"})
		return strings.Join(rapid.SliceOfN(rapid.OneOf(awkward, rapid.String()), 0, 4).Draw(t, "pieces"), "")
	})
	anyKey = rapid.OneOf(anyText, rapid.SampledFrom([]string{"a", "b"}), rapid.SampledFrom([]string{
		"", "__proto__", "length", "0", "7", "07", "-1", "2147483647", "2147483648", "4294967294", "4294967295", "\xfe", "\xff",
	}))
	anyNumber = rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{
		0, math.Copysign(0, -1), -1, 1 << 31, -1 << 31, 1e21, -1.2345678901234567e-6, math.Inf(1), math.NaN(),
	}))
)

func anyValue(t *rapid.T, depth int) jsonv.Value {
	some := func() []jsonv.Value {
		items := make([]jsonv.Value, rapid.IntRange(0, 4).Draw(t, "count"))
		for i := range items {
			items[i] = anyValue(t, depth-1)
		}
		return items
	}
	switch kind := rapid.IntRange(0, 3+4*min(depth, 1)).Draw(t, "kind"); kind {
	case 0:
		return jsonv.String(anyText.Draw(t, "text"))
	case 1:
		return jsonv.Number(anyNumber.Draw(t, "number"))
	case 2, 3:
		return rapid.SampledFrom([]jsonv.Value{{}, jsonv.Null(), jsonv.Bool(true), jsonv.Bool(false)}).Draw(t, "word")
	case 4:
		return jsonv.Array(some()...)
	case 5:
		return jsonv.Array(slices.Repeat([]jsonv.Value{anyValue(t, depth/3)}, 40)...)
	}
	var fields []jsonv.Field
	for _, item := range some() {
		fields = append(fields, jsonv.F(anyKey.Draw(t, "key"), item))
	}
	return jsonv.Object(fields...)
}

func TestBuiltValuesAreWhatJSONParseGives(t *testing.T) {
	in := newTakingHost(t).in
	rapid.Check(t, func(t *rapid.T) {
		value := anyValue(t, 3)
		value = jsonv.Array(value, value, jsonv.Object(jsonv.F("toJSON", value)))
		if same, err := in.Call("parsesTo", value.String(), value); same != true {
			t.Fatalf("%s was built otherwise (%v)", value, err)
		}
	})
}

func TestCodeUnitsMakeOrdinaryStrings(t *testing.T) {
	in := newTakingHost(t).in
	for text, units := range map[string]CodeUnits{
		`"aé"`: {[]byte("a\xe9"), false}, `"7"`: {[]byte("7\x00x"), true}, `"\ud83dĀ"`: {[]byte("\x3d\xd8\x00\x01"), true}, `""`: {nil, true},
	} {
		if same, err := in.Call("parsesTo", text, units); same != true {
			t.Errorf("%s was made otherwise (%v)", text, err)
		}
	}
}

// In each of these, $ stands for any other.
var (
	plainSources = []string{
		`[$, $, undefined]`, `({ b: $, a: $, gone: undefined })`, `({ z: $, 4294967294: 1, 2147483648: 2, 9: $, 1: 3 })`,
		`({ ["__proto__"]: $ })`, `({ __proto__: null, a: $ })`, `({ [Symbol("s")]: 1, [Symbol.for("s")]: 2, [Symbol.iterator]: 3, a: $ })`,
		`Object.freeze({ a: $ })`, `Object.defineProperty({ a: $ }, "hidden", { get() { throw 1 } })`,
		`((o) => (delete o.a, o.c = 1, delete o.b, o.a = 2, o))({ a: 1, b: 2, k: $ })`, `((v) => [v, { v }])($)`,
		`Object.fromEntries(Array.from({ length: 40 }, (_, i) => ["é荷" + i, i]))`, `((a) => (a.push($, 2), a.pop(), a))([1])`,
		`[0, -1, 5, 1.8e12 + 7, -62167219200e3, 253402300799999].map((time) => new Date(time))`, `((d) => (d.setUTCHours(30), d))(new Date(0))`,
		`[-0, NaN, -Infinity, 0.1 + 0.2, 2 ** 31, -(2 ** 31), 1e21, true, false, null]`,
		`["a".repeat(9000) + "\ud83d" + ("\ude00" + "é".repeat(9000)) + "荷".repeat(9000)]`, `["x".repeat(9000) + "é".repeat(9000)]`,
		`[("head" + "é".repeat(9000) + "tail").slice(2, -2), ("head" + "😀".repeat(4000)).slice(5, -1).slice(2)]`,
		`({ [("k" + "é".repeat(3000)).slice(1)]: 1 })`, `((s) => (s.indexOf("y"), [s]))("x".repeat(9000) + "y".repeat(9000))`,
	}
	otherSources = []string{
		`({ toJSON: () => 1, a: $ })`, `Object.defineProperty({}, "toJSON", { value: () => 1 })`, `Object.assign([$], { toJSON: () => 1 })`,
		`({ get a() { return $ } })`, `Object.defineProperty([1], 0, { get: () => 2 })`, `new Proxy({ a: $ }, {})`, `new Proxy([$], {})`,
		`Object.create({ toJSON: () => 1 })`, `new (class { a = $; toJSON() { return 1 } })`, `Object.setPrototypeOf([1], { toJSON: () => 2 })`,
		`[1, , $]`, `new Array(3)`, `Object.assign([1], { length: 3 })`, `((a) => (a.self = [a], a))({})`, `[1n]`, `[2n ** 80n]`, `[Symbol()]`, `[() => 1]`,
		`new Date(NaN)`, `new Date(253402300800e3)`, `new Date(-62167219200001)`, `Object.assign(new Date(0), { toISOString: () => 1 })`,
		`new (class extends Date { toJSON() { return 1 } })`, `Object.create(Date.prototype)`,
		`new Map([[1, 2]])`, `new Set([1])`, `Promise.resolve()`, `Object.create(Promise.prototype)`, `new Uint8Array(2)`, `new Error("e")`,
		`Object.setPrototypeOf(new Number(1), Object.prototype)`, `new String("s")`, `JSON.rawJSON("1.0")`, `(function () { return arguments })(1)`, `globalThis`,
	}
)

func TestOnlyPlainDataIsRead(t *testing.T) {
	h := newTakingHost(t)
	for _, source := range slices.Concat(plainSources, otherSources) {
		if taken := h.offer(t, strings.ReplaceAll(source, "$", "1")); taken != slices.Contains(plainSources, source) {
			t.Errorf("%s: taken is %v", source, taken)
		}
	}
	for _, change := range []string{
		`Object.prototype.toJSON = () => 1`, `Array.prototype.toJSON = () => 1`, `Object.setPrototypeOf(Array.prototype, { toJSON: () => 1 })`,
	} {
		if newTakingHost(t).offer(t, change+"; [{}]") {
			t.Errorf("taken after %s", change)
		}
	}
}

func TestReadValuesAreWhatJSONStringifyGives(t *testing.T) {
	h := newTakingHost(t)
	rapid.Check(t, func(t *rapid.T) {
		isPlain := true
		var draw func(depth int) string
		draw = func(depth int) string {
			from := plainSources
			if kind := rapid.IntRange(0, 9).Draw(t, "kind"); depth == 0 || kind < 2 {
				return "JSON.parse(" + jsonv.String(anyValue(t, 2).String()).String() + ")"
			} else if kind == 9 {
				from, isPlain = otherSources, false
			}
			pieces := strings.Split(rapid.SampledFrom(from).Draw(t, "source"), "$")
			for i := range len(pieces) - 1 {
				pieces[i] += draw(depth - 1)
			}
			return strings.Join(pieces, "")
		}
		if source := draw(3); h.offer(t, source) != isPlain {
			t.Fatalf("%s: taken is not %v", source, isPlain)
		}
	})
}

func TestReadingKeepsToTheLimits(t *testing.T) {
	h := newTakingHost(t)
	if !h.offer(t, `Array(200).fill(Object.fromEntries(Array.from({ length: 30 }, (_, i) => [String.fromCharCode(14 + i % 15, 14 + i / 15), -1.2345678901234567e-6])))`) {
		t.Error("the value with the longest text for its size was not taken")
	}
	const wrapped = `Array.from({ length: %d }).reduce((v) => %s, %s)`
	if !h.offer(t, fmt.Sprintf(wrapped, jsonv.MaxDepth, "[v]", "1")) {
		t.Error("the deepest value was not taken")
	}
	vast := fmt.Sprintf(wrapped, 60, "[v, v]", "null")
	for _, source := range []string{
		fmt.Sprintf(wrapped, jsonv.MaxDepth+1, "[v]", "1"), `Array(100).fill(Array(50000).fill(null))`,
		fmt.Sprintf(wrapped, 60, "[v, v]", `"x".repeat(1000)`), `Array(2000).fill({ ["k".repeat(1000)]: 1 })`,
	} {
		if _, err := h.in.Call("offerOnly", source); err != nil || !h.Value.IsZero() {
			t.Errorf("%s was taken, or gave %v", source, err)
		}
	}
	h.polls = 10
	if _, err := h.in.Call("offerOnly", vast); !errors.Is(err, errOutOfPolls) {
		t.Errorf("reading was not stopped: %v", err)
	}
}

func TestBuildingKeepsToTheLimits(t *testing.T) {
	vast := func(leaf jsonv.Value) jsonv.Value {
		for range 60 {
			leaf = jsonv.Array(leaf, jsonv.Object(jsonv.F("a", leaf)))
		}
		return leaf
	}
	h := newTakingHost(t)
	h.polls = 3
	if _, err := h.in.Call("parsesTo", "", vast(jsonv.Null())); !errors.Is(err, errOutOfPolls) {
		t.Errorf("building was not stopped: %v", err)
	}
	for _, leaf := range []jsonv.Value{jsonv.String(strings.Repeat("x", 1e5)), jsonv.Array(make([]jsonv.Value, 1000)...)} {
		if _, err := newTakingHost(t).in.Call("parsesTo", "", vast(leaf)); err == nil || !strings.Contains(err.Error(), "--max-memory") {
			t.Errorf("building gave %v", err)
		}
	}
}

// Whatever the heap holds, reading it ends in a refusal, a stop, or a value within the limits.
// Each edit is a walk of three steps along pointers from the value, and a word to write there.
func FuzzHostileHeap(f *testing.F) {
	for step := range byte(12) {
		for _, word := range []string{"\x00\x00\x00\x00", "\xff\xff\xff\xff", "\xff\xff\xff\x7f", "self"} {
			f.Add(append([]byte{7, 2 * (step % 3), step}, word...))
			f.Add(append([]byte{3, 0xff, step}, word...))
		}
	}
	h := newTakingHost(f)
	f.Fuzz(func(t *testing.T, edits []byte) {
		h.take = func() {
			in, memory := h.in, h.in.memory.bytes
			for edit := range slices.Chunk(edits[:min(len(edits)/7, 20)*7], 7) {
				at := in.lastArgument.address()
				for _, step := range edit[:2] {
					if next := in.uint32At(at + 4*uint64(step%16)); step != 0xff && next < uint64(len(memory))-256 {
						at = next
					}
				}
				word := memory[at+4*uint64(edit[2]%32):][:4]
				defer copy(word, slices.Clone(word))
				if copy(word, edit[3:]); string(word) == "self" {
					binary.LittleEndian.PutUint32(word, uint32(in.lastArgument))
				}
			}
			_ = in.enter(func() {
				plain := in.PlainArgument(policy.MiB)
				if tooLong, tooDeep := plain.Value.Exceeds(int64(plain.TextBound)); !plain.Value.IsZero() && (tooLong || tooDeep) {
					t.Errorf("the value passes its bound of %d bytes, or the depth limit", plain.TextBound)
				}
			})
			in.stopped = nil // the edits are undone, and no guest code saw them
		}
		source := `[{ a: [1.5, { b: null }], 1: "é", d: new Date(0) }, "x".repeat(9000) + "荷".repeat(9000), "y".repeat(9000).slice(1)]`
		if _, err := h.in.Call("offerOnly", source); err != nil {
			t.Fatal(err)
		}
	})
}
