package sandbox

import (
	"bytes"
	"math"
	"testing"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

// No value is changed on its way through a guest and the host, and no number's bits are taken for a pointer.
func FuzzValues(f *testing.F) {
	f.Add("é\x00😀", []byte{0, 0xff}, uint64(0xffff_ffff_0000_0010))
	f.Add("\xed\xa0\xbd\xff", []byte{}, uint64(1<<63))
	in := boot(f, engineFor(f), &testHost{})
	f.Fuzz(func(t *testing.T, text string, data []byte, bits uint64) {
		echo := func(value Value) Value {
			back, err := in.Call("echo", value)
			if err != nil {
				t.Fatal(err)
			}
			return back
		}
		if back := echo(text); back != text && (utf8.ValidString(text) || echo(back) != back) {
			t.Errorf("the text came back as %q", back)
		}
		if back, ok := echo(data).([]byte); !ok || !bytes.Equal(back, data) {
			t.Errorf("the bytes came back as %q", back)
		}
		number := math.Float64frombits(bits)
		if back := echo(number).(float64); math.Float64bits(back) != bits && (!math.IsNaN(back) || !math.IsNaN(number)) {
			t.Errorf("%v came back as %v", number, back)
		}
	})
}

// Whatever an image's header and first run say, it is refused, or its guest keeps to the memory limit.
func FuzzImageHeader(f *testing.F) {
	const limit = 32 * policy.MiB
	image, err := boot(f, engineFor(f), &testHost{}).Image()
	if err != nil {
		f.Fatal(err)
	}
	whole, _ := image.AppendBinary(nil)
	header := whole[:len(whole)-len(image.runs)+runHeader]
	f.Add(header)
	f.Fuzz(func(t *testing.T, start []byte) {
		data := bytes.Clone(whole)
		copy(data[:len(header)], start)
		var answer Value
		var in *Instance
		image, err := ParseImage(data)
		if err == nil {
			in, err = engineFor(t).Restore(image, &testHost{polls: 100}, limit)
		}
		if err == nil {
			defer in.Close()
			in.Seed(1)
			if answer, err = in.Call("eval", "6 * 7"); policy.Size(len(in.memory.bytes)) > limit+fixedMemory {
				t.Fatalf("the guest has %d bytes", len(in.memory.bytes))
			}
		}
		if bytes.Equal(data, whole) && answer != 42.0 {
			t.Fatalf("the whole image gives %v, %v", answer, err)
		}
	})
}
