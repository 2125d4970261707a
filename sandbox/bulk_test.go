package sandbox

import "testing"

// The rewritten engine has its own code for short copies and fills.
func TestCopiesAndFillsOfEveryShortLength(t *testing.T) {
	const compare = `(() => {
		const start = Array.from({ length: 64 }, (_, i) => 255 - i);
		for (let length = 0; length <= 20; length++) for (let to = 0; to <= 44; to++) {
			for (const [method, ...args] of [["copyWithin", to, 22, 22 + length], ["fill", 0x9c, to, to + length]]) {
				const got = Uint8Array.from(start)[method](...args).join();
				const want = start.map((old, i) => i < to || i >= to + length ? old : method === "fill" ? 0x9c : start[22 + i - to]).join();
				if (got !== want) return method + "(" + args + ") gave " + got;
			}
		}
		return "same";
	})()`
	if got := eval(t, boot(t, engineFor(t), &testHost{}), compare); got != "same" {
		t.Fatal(got)
	}
}
