package main

import (
	"context"
	"log"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/quickjs/meter"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// bareHost gives a guest nothing, and never stops it.
type bareHost struct{ sandbox.Host }

func (bareHost) Poll() error    { return nil }
func (bareHost) Now() time.Time { return time.Now() }

func load(folder string) *jsbridge.Extensions {
	project := must(loader.Load(context.Background(), folder+"/workflow.yaml", loader.Options{}))
	return must(jsbridge.Load(context.Background(), project, jsbridge.Options{}))
}

func callWork(session engine.Session) engine.HandlerResult {
	result, _, err := session.CallHandler(context.Background(), engine.HandlerCall{Handler: "work"})
	check(err)
	return result
}

var computations = []struct{ name, body string }{
	{"calls", `const fib = (n) => n < 2 ? n : fib(n - 1) + fib(n - 2); return fib(27);`},
	{"arithmetic", `let x = 0; for (let i = 0; i < 1e6; i++) x = (x * 31 + i) % 1000003; return x;`},
	{"objects", `const m = new Map(); for (let i = 0; i < 6e4; i++) m.set("k" + i, { i, tags: [i] }); return m.size;`},
	{"sorting", `return Array.from({ length: 3e4 }, (_, i) => (i * 7919) % 30011).sort((a, b) => a - b)[9];`},
	{"JSON", `const rows = Array.from({ length: 2e4 }, (_, i) => ({ id: i, name: "row " + i })); return JSON.parse(JSON.stringify(rows)).length;`},
	{"text", `return "lorem ipsum dolor 2027 ".repeat(2e4).replace(/\d+/g, "#").toUpperCase().split(" ").length;`},
}

// benchCompute runs the same functions as handlers, with every limit on, and on
// the engine built without fuel.
func benchCompute(b *bench) {
	upstream := readFile("jsbridge/guest/node_modules/quickjs-wasi/quickjs.wasm")
	unmetered := must(sandbox.Compile(must(meter.Rewrite([]byte(upstream), false))))
	var ours, theirs elapsed
	for _, computation := range computations {
		function := "() => { " + computation.body + " }"
		extensions := load(b.project(1, "const f = "+function+"; export default { handlers: { work: { execute: () => ({ data: f() }) } } };"))
		session := extensions.NewSession("compute")
		bare := must(unmetered.New(bareHost{}, policy.DefaultLimits().Memory))
		check(bare.Boot(sandbox.Script{Name: "bare", Source: "'use strict'; () => ({ f: " + function + " })"}))
		if got, want := callWork(session).Data.Native(), must(bare.Call("f")); got != want {
			log.Fatalf("%s gave %v with limits and %v without", computation.name, got, want)
		}
		s := sideBySide(11, each(1, func() { callWork(session) }), each(1, func() { must(bare.Call("f")) }))
		report(b, "  "+computation.name, s[0].time, s[1].time, "unmetered wasm", 0)
		ours, theirs = ours+s[0].time, theirs+s[1].time
		session.Close()
		bare.Close()
	}
	report(b, "pure computation, all of the above", ours, theirs, "unmetered wasm", atMostTimes(1.1))
}
