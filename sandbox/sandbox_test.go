package sandbox

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

const testHooks = `(host) => ({
	eval(source) { try { return eval(source) } catch (e) { return "caught " + e } },
	echo: (value) => host(value),
	error: (text) => new Error(text),
	stack: () => new Error().stack,
	rejection() {},
})`

var errOutOfPolls = errors.New("out of polls")

// testHost echoes its argument, and stops the guest after a number of polls.
type testHost struct{ polls int }

func (h *testHost) Poll() error {
	if h.polls--; h.polls == 0 {
		return errOutOfPolls
	}
	return nil
}
func (*testHost) Now() time.Time           { return time.UnixMilli(86_400_000) }
func (*testHost) ZoneOffset(time.Time) int { return -3600 }
func (*testHost) Call(args []Value) (Value, error) {
	if len(args) == 0 {
		return nil, Throw("no argument")
	}
	return args[0], nil
}
func (*testHost) ResolveModule(string, string) (string, error) { return "", Throw("no modules") }
func (*testHost) LoadModule(string) (string, error)            { return "", Throw("no modules") }

func engineFor(t testing.TB) *Engine {
	engine, err := Shared()
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

func boot(t testing.TB, engine *Engine, host Host) *Instance {
	t.Helper()
	return bootWith(t, engine, host, testHooks)
}

func bootWith(t testing.TB, engine *Engine, host Host, hooks string) *Instance {
	t.Helper()
	in, err := engine.New(host, 32*policy.MiB)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.Close)
	if err := in.Boot(Script{"hooks", hooks}); err != nil {
		t.Fatal(err)
	}
	return in
}

func eval(t testing.TB, in *Instance, source string) Value {
	t.Helper()
	result, err := in.Call("eval", source)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestValuesCrossUnchanged(t *testing.T) {
	in := boot(t, engineFor(t), &testHost{})
	rapid.Check(t, func(t *rapid.T) {
		text, data := rapid.String().Draw(t, "text"), rapid.SliceOf(rapid.Byte()).Draw(t, "data")
		number := math.Float64frombits(rapid.Uint64().Draw(t, "bits"))
		if got, _ := in.Call("echo", text); got != text {
			t.Fatalf("%q came back as %q", text, got)
		}
		if got, _ := in.Call("echo", data); !bytes.Equal(got.([]byte), data) {
			t.Fatalf("%v came back as %v", data, got)
		}
		if got, _ := in.Call("echo", number); got != number && !(math.IsNaN(number) && math.IsNaN(got.(float64))) {
			t.Fatalf("%v came back as %v", number, got)
		}
	})
	if got, _ := in.Call("echo", math.Copysign(0, -1)); !math.Signbit(got.(float64)) {
		t.Error("negative zero lost its sign")
	}
	if got, _ := in.Call("echo", math.Float64frombits(0xffffffff_00001000)); !math.IsNaN(got.(float64)) {
		t.Error("a NaN with a payload did not stay a NaN")
	}
}

func TestHostSuppliesClockZoneAndErrors(t *testing.T) {
	in := boot(t, engineFor(t), &testHost{})
	for source, want := range map[string]Value{
		`Date.now()`:                     86_400_000.0,
		`new Date().getTimezoneOffset()`: 60.0,
		`host()`:                         "caught Error: no argument",
		`host({})`:                       nil,
		`(function f() { f() })()`:       "caught RangeError: Maximum call stack size exceeded",
	} {
		if got := eval(t, in, source); got != want {
			t.Errorf("%s gave %v, want %v", source, got, want)
		}
	}
	if depth := eval(t, in, `let n = 0; try { (function f() { n++; f() })() } catch {} n`).(float64); depth < 8000 {
		t.Errorf("recursion ends at depth %v", depth)
	}
}

func TestEverythingThatComputesPolls(t *testing.T) {
	for _, source := range []string{
		`for (;;) try { for (;;); } catch {}`,
		`/^(a+)+$/.test("a".repeat(60) + "b")`,
		`"a".repeat(3e6).indexOf("a".repeat(1e6) + "b")`,
		`Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)`,
		`new Array(2 ** 32 - 1).join("")`,
		`Array.prototype.toLocaleString.call({ length: 2 ** 50 })`,
		`JSON.stringify({}, new Array(2 ** 32 - 1))`,
		`Array.prototype.sort.call({ length: 2 ** 50 })`,
		`let n = 3n ** 200000n; for (;;) (n * n).toString()`,
		// Too few turns for the interpreter to poll: only the copies can.
		`const a = new Uint8Array(8e6); for (let i = 0; i < 1000; i++) a.copyWithin(1, 0)`,
	} {
		in := boot(t, engineFor(t), &testHost{polls: 100})
		_, err := in.Call("eval", source)
		var stopped *Stopped
		if !errors.Is(err, errOutOfPolls) || !errors.As(err, &stopped) || !strings.Contains(stopped.Stack, "at eval (hooks:2") {
			t.Fatalf("%s ended with %#v", source, err)
		}
		if _, err := in.Call("eval", "1"); err == nil {
			t.Errorf("%s: the instance ran again after it was stopped", source)
		}
	}
}

func TestMemoryLimitCoversTheSumAndCannotBeCaught(t *testing.T) {
	for _, source := range []string{
		`const all = []; for (;;) try { all.push("x".repeat(7e6)) } catch {}`,
		`const all = []; for (;;) all.push({})`,
		`new ArrayBuffer(1e9)`,
	} {
		in := boot(t, engineFor(t), &testHost{})
		if _, err := in.Call("eval", source); err == nil || err.Error() != "exceeded the memory limit of 32MiB (--max-memory)" {
			t.Errorf("%s ended with %v", source, err)
		}
	}
}

func TestGuestsFromOneImageShareNothing(t *testing.T) {
	engine := engineFor(t)
	first := boot(t, engine, &testHost{})
	eval(t, first, `globalThis.count = 40`)
	taken, err := first.Image()
	if err != nil {
		t.Fatal(err)
	}
	data, _ := taken.AppendBinary(nil)
	image, err := ParseImage(data)
	if err != nil {
		t.Fatal(err)
	}
	draws := map[Value]bool{}
	for seed := range uint64(4) {
		in, err := engine.Restore(image, &testHost{}, 32*policy.MiB)
		if err != nil {
			t.Fatal(err)
		}
		in.Seed(seed/2 + 1)
		before := in.RandomState()
		if got := eval(t, in, `"x".repeat(9e6); ++count`); got != 41.0 || in.RandomState() != before {
			t.Errorf("guest %d counted to %v", seed, got)
		}
		draws[eval(t, in, `Math.random()`)] = true
		if in.RandomState() == before {
			t.Error("a draw did not change the random state")
		}
		in.Close()
	}
	if len(draws) != 2 {
		t.Errorf("two seeds gave %d different draws", len(draws))
	}
	if _, err := engine.Restore(image, &testHost{}, policy.KiB); err == nil {
		t.Error("an image larger than the memory limit was restored")
	}
}

func TestARecycledGuestIsTheImageByteForByte(t *testing.T) {
	engine := engineFor(t)
	image, err := boot(t, engine, &testHost{}).Image()
	if err != nil {
		t.Fatal(err)
	}
	want := make([]byte, image.header.Size)
	image.copyTo(want)
	restore := func(host Host) *Instance {
		in, err := engine.Restore(image, host, 32*policy.MiB)
		if err != nil {
			t.Fatal(err)
		}
		return in
	}
	for range 2 { // the second time, the image is mapped and not copied
		used := restore(&testHost{})
		for i := range used.memory.bytes {
			used.memory.bytes[i] = 0xAA
		}
		used.Close()
		next := restore(&testHost{polls: 1})
		if next != used || !bytes.Equal(next.memory.bytes, want) {
			t.Fatalf("recycled: %v, and its memory differs from the image", next == used)
		}
		if _, err := next.Call("eval", "for (;;);"); !errors.Is(err, errOutOfPolls) {
			t.Fatal(err)
		}
		if next.Close(); len(image.idle) != 0 {
			t.Fatal("a guest that was stopped was kept")
		}
	}
}
