package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/palisade-dev/palisade/internal/quickjs/meter"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	publishedWasm = "jsbridge/guest/node_modules/quickjs-wasi/quickjs.wasm"
	rewrittenWasm = "internal/quickjs/quickjs.wasm"
)

var computations = []struct{ name, body string }{
	{"calls", `const fib = (n) => n < 2 ? n : fib(n - 1) + fib(n - 2); return fib(27);`},
	{"arithmetic", `let x = 0; for (let i = 0; i < 1e6; i++) x = (x * 31 + i) % 1000003; return x;`},
	{"objects", `const m = new Map(); for (let i = 0; i < 6e4; i++) m.set("k" + i, { i, tags: [i] }); return m.size;`},
	{"sorting", `return Array.from({ length: 3e4 }, (_, i) => (i * 7919) % 30011).sort((a, b) => a - b)[9];`},
	{"JSON", `const rows = Array.from({ length: 2e4 }, (_, i) => ({ id: i, name: "row " + i })); return JSON.parse(JSON.stringify(rows)).length;`},
	{"text", `return "lorem ipsum dolor 2027 ".repeat(2e4).replace(/\d+/g, "#").toUpperCase().split(" ").length;`},
}

// computePeer calls a function, given as source, and returns its result and the time taken.
type computePeer struct {
	name  string
	goal  target
	call  func(function string) (any, elapsed)
	close func()
}

// benchCompute runs the same functions as handlers, with every limit on, and on each peer.
func benchCompute(b *bench) {
	peers := []computePeer{
		unmeteredPeer(),
		nodePeer("the published wasm under V8", publishedWasm),
		nodePeer("our wasm under V8", rewrittenWasm),
		nodePeer("Node"),
	}
	totals := make([]elapsed, 1+len(peers))
	for _, computation := range computations {
		function := "() => { " + computation.body + " }"
		extensions := load(b.project(1, "const f = "+function+"; export default { handlers: { work: { execute: () => ({ data: f() }) } } };"))
		session := extensions.NewSession("compute")
		want := callWork(session).Data.Native()
		all := contenders(each(1, func() { callWork(session) }))
		for _, peer := range peers {
			all = append(all, func() sample {
				got, took := peer.call(function)
				if got != want {
					log.Fatalf("%s gave %v as a handler and %v on %s", computation.name, want, got, peer.name)
				}
				return sample{time: took}
			})
		}
		s := sideBySide(11, all...)
		totals[0] += s[0].time
		for i, peer := range peers {
			report(b, "  "+computation.name, s[0].time, s[1+i].time, peer.name, 0)
			totals[1+i] += s[1+i].time
		}
		session.Close()
	}
	for i, peer := range peers {
		report(b, "pure computation, all of the above", totals[0], totals[1+i], peer.name, peer.goal)
		peer.close()
	}
}

func unmeteredPeer() computePeer {
	unmetered := must(sandbox.Compile(must(meter.Rewrite([]byte(readFile(publishedWasm)), false))))
	instances := map[string]*sandbox.Instance{}
	call := func(function string) (result any, took elapsed) {
		if instances[function] == nil {
			instances[function] = must(unmetered.New(bareHost{}, policy.DefaultLimits().Memory))
			check(instances[function].Boot(sandbox.Script{Name: "bare", Source: "'use strict'; () => ({ f: " + function + " })"}))
		}
		took = each(1, func() { result = must(instances[function].Call("f")) })().time
		return result, took
	}
	return computePeer{"our wasm without fuel", atMostTimes(1.1), call, func() {
		for _, instance := range instances {
			instance.Close()
		}
	}}
}

// nodePeer keeps one warm process. Without Liftoff, V8 runs only its optimising compiler's code for a wasm.
func nodePeer(name string, wasm ...string) computePeer {
	command := nodeCommand(append([]string{"--no-liftoff", peersFolder + "/compute.mjs"}, wasm...)...)
	command.Stderr = os.Stderr
	input, output := must(command.StdinPipe()), bufio.NewReader(must(command.StdoutPipe()))
	check(command.Start())
	call := func(function string) (any, elapsed) {
		var result, milliseconds float64
		must(io.WriteString(input, function+"\n"))
		must(fmt.Fscanln(output, &result, &milliseconds))
		return result, elapsed(milliseconds * float64(time.Millisecond))
	}
	return computePeer{name: name, call: call, close: func() {
		check(input.Close())
		check(command.Wait())
	}}
}
