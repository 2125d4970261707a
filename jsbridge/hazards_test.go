package jsbridge

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Go cannot preempt compiled wasm. If a guest never came back to Go, this test would hang.
func TestABusyGuestStallsNeitherTheCollectorNorOtherRuns(t *testing.T) {
	other := handlerProject(t, "", `return { data: 1 }`)
	idle := other.load()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, spin := range []string{`for (;;);`, `new Array(2 ** 32 - 1).join("")`} {
		p, spinning, ended := handlerProject(t, "", `console.log("now"); `+spin), make(chan struct{}), make(chan string, 1)
		p.options.Limits, p.options.Log = policy.DefaultLimits(), func(string) { close(spinning) }
		p.options.Limits.CPU = time.Hour
		ctx, stop := context.WithCancel(t.Context())
		session := p.session(p.load())
		go func() { text, _ := p.outcome(ctx, session); ended <- text }()
		<-spinning
		runtime.GC()
		expect(t, other.call(other.session(idle)), "1")
		stop()
		expect(t, <-ended, "error: context canceled")
	}
}

func TestDeepNestingThrowsAndLeavesTheGuestWhole(t *testing.T) {
	const top = `const n = 1e5, nest = (wrap, core) => { for (let i = 0; i < n; i++) core = wrap(core); return core }; let calls = 0;`
	for _, deep := range []string{
		`(function f() { f() })()`, `({ get a() { return this.a } }).a`, `JSON.parse("[".repeat(n))`, `JSON.stringify(nest((a) => [a]))`,
		`String(nest((a) => [a]))`, `nest((a) => [a]).flat(Infinity)`, `structuredClone(nest((a) => [a]))`, `eval("(".repeat(n))`,
		`new RegExp("(?:".repeat(n) + ")".repeat(n))`, `nest((a) => new Proxy(a, {}), {}).a`, `(function* f() { yield* f() })().next()`,
	} {
		t.Run(deep, func(t *testing.T) {
			p := handlerProject(t, top, `if (calls++ === 0) try { `+deep+` } catch (error) { return { data: error.name } } return { data: calls }`)
			p.options.Limits = policy.DefaultLimits()
			p.options.Limits.CPU = time.Hour // JSON.stringify looks for a cycle at each level
			session, want := p.session(p.load()), `"RangeError"`
			if strings.Contains(deep, "RegExp") {
				want = `"SyntaxError"` // as on Node
			}
			expect(t, p.call(session)+p.call(session), want+"2")
		})
	}
}

// A cycle through require() trips an assertion in the engine, which is a trap.
func TestAGuestIsNotUsedAfterATrap(t *testing.T) {
	p := newProject(t, files{
		"main.mjs": handlerSource("let calls = 0", `if (calls++ === 1) await import("./a.mjs"); return { data: calls }`),
		"a.mjs":    `import "./b.cjs"`, "b.cjs": `require("./a.mjs")`,
	})
	session := p.session(p.load())
	expect(t, p.call(session), "1")
	expectPart(t, p.call(session), "in a cycle")
	expect(t, p.call(session), "1")
}

func TestUnhandledErrorsNameTheirFileAndLine(t *testing.T) {
	const helper = "export function later() {\n  %s\n}"
	for _, code := range []string{
		`Promise.reject(new Error("lost"))`, `(async () => { await null; throw new Error("lost") })()`, `setTimeout(() => { throw new Error("lost") })`,
	} {
		const wait = `later(); await new Promise((done) => setTimeout(done, 60_000));`
		const imports = `import { later } from "./later.mjs";`
		p := newProject(t, files{"later.mjs": fmt.Sprintf(helper, code), "main.mjs": handlerSource(imports, wait)})
		got, report := p.outcome(t.Context(), p.session(p.load()))
		expectPart(t, got, ": lost")
		expectPart(t, strings.Join(report.Stack, "\n"), "/later.mjs:2:")

		p.write(files{"main.mjs": handlerSource(imports+wait, "")})
		got = p.run()
		expectPart(t, got, ": lost")
		expectPart(t, got, "later.mjs:2")
	}
}

func TestLiveRunsHaveTheRealTimeAndTheirOwnRandomBytes(t *testing.T) {
	p := handlerProject(t, `import { randomBytes } from "node:crypto"`,
		`return { data: [Date.now(), crypto.randomUUID(), crypto.getRandomValues(new BigUint64Array(1)), randomBytes(8).toString("hex"), Math.random()].join(" ") }`)
	seen := map[string]bool{}
	for range 2 {
		for x, runs := p.load(), 0; runs < 3; runs++ {
			before := time.Now().UnixMilli()
			drawn := strings.Fields(strings.Trim(p.call(p.session(x)), `"`))
			if len(drawn) != 5 || drawn[0] < fmt.Sprint(before) || drawn[0] > fmt.Sprint(time.Now().UnixMilli()) {
				t.Fatalf("after %d, it gave %q", before, drawn)
			}
			for _, value := range drawn[1:] {
				if seen[value] {
					t.Errorf("%s was drawn twice", value)
				}
				seen[value] = true
			}
		}
	}
}

// The guest's memory grows and is reused between the calls, so a view that the host kept would show other bytes.
func TestResultsOutliveTheGuestsMemory(t *testing.T) {
	p := handlerProject(t, "let calls = 0", `
		const size = 1000 * 3 ** ++calls;
		await Promise.all(Array.from({ length: 50 }, async () => new Uint8Array(size / 10).fill(await 33)));
		return { data: await Promise.resolve(String(calls).repeat(size)) }`)
	session := p.session(p.load())
	var results []string
	for range 6 {
		result, _, err := session.CallHandler(t.Context(), engine.HandlerCall{Handler: "h"})
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, result.Data.Text())
	}
	session.Close()
	for i, size := 0, 3000; i < len(results); i, size = i+1, size*3 {
		if results[i] != strings.Repeat(fmt.Sprint(i+1), size) {
			t.Errorf("result %d has changed", i+1)
		}
	}
}
