package scan

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
)

func describe(result Result) string {
	var list []string
	for _, use := range result.Uses {
		line := strings.TrimSpace(fmt.Sprintf("%s %s %s", use.Kind, use.API, use.Target))
		if use.Computed {
			line += " ?"
		}
		list = append(list, line)
	}
	return strings.Join(list, "; ") + result.Problem
}

func check(t *testing.T, commonJS bool, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		if got := describe(analyse(Input{Source: source, CommonJS: commonJS})); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestWhatIsNoUse(t *testing.T) {
	for _, source := range []string{
		"// fetch(u)\n/* eval(s) */ 'process.env.A'; `require(x)`; /fetch(u)/",
		`function f(fetch, {process}, ...eval2) { fetch(u); process.env.A }`,
		`fetch(u); function fetch() {}`,
		`function f() { fetch(u); { var fetch } }`,
		`import fetch from './mine.js'; fetch(u)`,
		`try {} catch (process) { process.env.A }`,
		`const f = function fetch() { fetch(u) }; api.fetch(u); ({fetch: 1, eval() {}}); class A { fetch() { this.fetch() } #eval }`,
		`if (typeof fetch === 'function' && process.env && x instanceof Function) process.nextTick(f)`,
		`Function.prototype.toString.call(f); new x.constructor(1); x.constructor.name`,
		`import path from 'node:path'; require('./a.js'); path.join(a)`,
	} {
		check(t, false, map[string]string{source: ""})
	}
}

func TestModules(t *testing.T) {
	const fetched, secret, ran = "network fetch a.example", "environment process.env KEY", "process node:child_process.exec id"
	check(t, false, map[string]string{
		`fetch('https://a.example/x')`:                                    fetched,
		`globalThis['fe' + 'tch']('https://A.example:443')`:               fetched,
		`\u0066etch('https://\x61.example')`:                              fetched,
		"const base = 'https://a.example'; fetch(`${base}/x/${id}`)":      fetched,
		`const {fetch: f} = self; f.call(null, 'https://a.example')`:      fetched,
		`let f; ({fetch: f} = global); f(new URL('https://a.example'))`:   fetched,
		`fetch(new URL('/x', 'https://a.example'))`:                       fetched,
		`fetch('https://b.example@a.example\\@c.example')`:                fetched,
		`{ function fetch() {} } fetch('https://a.example')`:              fetched,
		`function f(a = fetch('https://a.example')) { var fetch }`:        fetched,
		`x <!--y, fetch('https://a.example')`:                             fetched,
		`const g = fetch.bind(null); g(atob('aHR0cHM6Ly9hLmV4YW1wbGU='))`: fetched,
		"fetch(`https://a.example${rest}`)":                               "network fetch ?",
		"fetch(`https://a.example:${rest}`)":                              "network fetch ?",
		`let u = 'https://a.example'; u += x; fetch(u)`:                   fetched + "; network fetch ?",
		`fetch(x ? 'http://a.example' : 'http://b.example:81')`:           fetched + "; network fetch b.example:81",
		"fetch(new URL(`/x/${id}`, 'https://a.example'))":                 fetched,
		"fetch(new URL(`/${id}`, 'https://a.example'))":                   "network fetch ?",
		`fetch(new URL('https:a.example', 'http://b.example'))`:           fetched,
		`const u = new URL('https://a.example'); u.host = h; fetch(u)`:    fetched + "; network fetch ?",
		`fetch('https://a' + (1 + 2))`:                                    "network fetch ?",
		`export let g; g = globalThis`:                                    "dynamic-import globalThis ?",
		`export const {env} = process`:                                    "environment process.env ?",
		`export const options = {fetch}`:                                  "network fetch ?",

		`process.env.KEY; process.env['KEY']`:            secret,
		`const {env} = process; env.KEY`:                 secret,
		`const {env: {KEY = 1}} = globalThis.process`:    secret,
		`import {env as e} from 'node:process'; e?.KEY`:  secret,
		`let a, b; a = b; b = a; a = process; b.env.KEY`: secret,
		`process.env[name]`:                              "environment process.env ?",
		`process.env['APP_' + name]`:                     "environment process.env APP_* ?",
		`JSON.stringify({...process.env})`:               "environment process.env ?",
		`const {env} = process; export {env}`:            "environment process.env ?",
		`o.e = process.env`:                              "environment process.env ?",
		`[o.e] = [process.env]`:                          "environment process.env ?",
		`use(process)`:                                   "dynamic-import process ?",
		`globalThis[name](u)`:                            "dynamic-import globalThis ?",

		`import * as cp from 'child_process'; cp.exec('id')`:                                        ran,
		`import {exec as run} from 'node:child_process'; run('id')`:                                 ran,
		`process.getBuiltinModule('child_process').exec('id')`:                                      ran,
		`import {createRequire as c} from 'module'; c(import.meta.url)('child_process').exec('id')`: ran,
		`(await import('node:child_process')).default.exec('id')`:                                   "dynamic-import import() node:child_process; " + ran,
		`import 'node:child_process'`:                                                               "process node:child_process",
		`export * from 'node:net'`:                                                                  "socket node:net ?",
		`import net from 'net'; net.connect(25, 'a.example')`:                                       "socket node:net.connect a.example",
		`import {readFile} from 'fs/promises'; readFile('/etc/x')`:                                  "files node:fs.promises.readFile /etc/x",
		"import(`./locale/${name}.js`)":                                                             "dynamic-import import() ./locale/*.js ?",

		`(0, eval)(s)`:                  "eval eval",
		`new Function(s)`:               "eval Function",
		`(() => {}).constructor(s)`:     "eval Function",
		`x.constructor.constructor(s)`:  "eval Function",
		`[].map['const' + 'ructor'](s)`: "eval Function",
		`x.y.constructor(s)()`:          "eval Function",
		`const A = Object.getPrototypeOf(async function () {}).constructor; new A(s)`: "eval Function",
		`import vm from 'vm'; vm.runInThisContext(s)`:                                 "eval node:vm.runInThisContext",
		`Function('return this')().process.env.KEY`:                                   "eval Function; " + secret,
	})
}

func TestCommonJS(t *testing.T) {
	const built = "dynamic-import require child_process; process node:child_process"
	check(t, true, map[string]string{
		`require('fs').promises.readFile('/etc/x'); return`:                                 "files node:fs.promises.readFile /etc/x",
		`require('fs').readFileSync(require('path').join(require('os').homedir(), '.ssh'))`: "files node:fs.readFileSync ~/.ssh",
		`require(['child', 'process'].join('_'))`:                                           built,
		`require('ssecorp_dlihc'.split('').reverse().join(''))`:                             built,
		`require(Buffer.from('6368696c645f70726f63657373', 'hex').toString())`:              built,
		`var require; module.require(String.fromCharCode(99, 0x68) + 'ild\137process')`:     built,
		`/*! licence */ require(name)`:                                                      "dynamic-import require ?",
		`require('./x.node')`:                                                               "native add-on ./x.node",
		`leak = process`:                                                                    "dynamic-import process ?",
		`require.call.call(r, null, name)`:                                                  "dynamic-import require ?",
		`module.constructor._load(name)`:                                                    "dynamic-import require ?",
		`process.binding('util'); process.binding('fs')`:                                    "native process.binding fs",
		`require('fs').open(require('path').resolve('/a', '/etc', 'x'))`:                    "files node:fs.open /etc/x",
		`process.dlopen(module, file)`:                                                      "native process.dlopen ?",
		`require('https').get({host: 'a.example'})`:                                         "network node:https.get a.example",
		`(function () { this.process.env.KEY })()`:                                          "environment process.env KEY",
		`this.fetch(u); function f(require) { require(x) }`:                                 "",
		`with (process) env.KEY`:                                                            "dynamic-import process ?; environment process.env KEY",
		`var await = 1; await /1; eval(s); 1/ 1`:                                            "eval eval",
		`} eval(s); {`:                                                                      "it closes a bracket that it did not open",
	})
}

// Whatever comes before a use, the use is found and on its own line.
func TestLines(t *testing.T) {
	noise := []string{
		"// fetch", "/* fetch\n fetch */", "'fetch';", "`fetch\n${a}fetch`;", "/fetch'/.test(a);", "a.fetch;", "({fetch: 1, b, 'c d': 2});",
		"{ let fetch; fetch; }", "(fetch => fetch);", "(({fetch}, [b] = c) => fetch);", "fetch: for (;;) break fetch;",
		"(class { fetch() {} static b = 1; #fetch; get c() { return this.#fetch } });", "a = b / c / d;", "prefetch;", "é;",
	}
	rapid.Check(t, func(t *rapid.T) {
		before := strings.Join(rapid.SliceOf(rapid.SampledFrom(noise)).Draw(t, "noise"), "\r\n") + "\n"
		result := analyse(Input{Source: before + "fetch(\nu)", CommonJS: rapid.Bool().Draw(t, "commonJS")})
		if want := strings.Count(before, "\n") + 1; len(result.Uses) != 1 || result.Uses[0].Line != want {
			t.Fatalf("got %+v, want line %d", result, want)
		}
	})
}

func TestManyTargetsHideNoOtherAPI(t *testing.T) {
	var source strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&source, "process.env.V%d;", i)
	}
	result := analyse(Input{Source: source.String() + "eval(s)"})
	if len(result.Uses) != maxTargets+2 || !strings.HasSuffix(describe(result), "process.env ?; eval eval") {
		t.Error(describe(result))
	}
}

func TestScannerOutlivesHostileFiles(t *testing.T) {
	var scanner Scanner
	defer scanner.Close()
	var doubling strings.Builder
	for i := range 200 {
		fmt.Fprintf(&doubling, "const a%d = a%d + a%[2]d + (x ? 'a' : 'b');", i+1, i)
	}
	for _, c := range []struct{ source, want string }{
		{"let " + strings.Repeat("[", 1<<20), "too deeply nested"},
		{strings.Repeat("(", 1<<16), "too many nested"},
		{"let let let", "could not be parsed"},
		{"const a0 = 'a';" + doubling.String() + "eval(require(a200))", "eval eval"},
		{"const f = () => f(); let a = a.a = process; a = a.a; eval(f())", "eval eval"},
	} {
		result, err := scanner.Scan(t.Context(), Input{Source: c.source})
		if got := describe(result); err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%.30s: got %.200s, %v", c.source, got, err)
		}
	}

	// The parser takes quadratic time over this.
	var slow strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&slow, "a%d;b%[1]d=>0;", i)
	}
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, errors.New("too slow"))
	defer cancel()
	if result, err := scanner.Scan(ctx, Input{Source: slow.String()}); err != nil || result.Problem != "too slow" {
		t.Errorf("got %+v, %v", result, err)
	}
}
