package jsbridge

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func TestResults(t *testing.T) {
	const cannotHold = "error: Handler 'h' returned a result that JSON cannot hold: "
	for body, want := range map[string]string{
		`return { data: { b: 1, 2: [undefined, NaN], d: new Date(0) } }`: `{"2":[null,null],"b":1,"d":"1970-01-01T00:00:00.000Z"}`,
		`return { data: "\ud83d 😀" }`:                                    `"\ud83d 😀"`,
		`return {}`:                                                      `null`,
		`return { data: 1, abort: false, warn: null, extra: 1n }`:        `1`,
		`return { fee: 6 }`:                                              "error: Handler 'h' returned { fee } with no 'data'. Wrap the output in 'data': return { data: { fee } }",
		`return`:                                                         "error: Handler 'h' returned undefined, not a result object. Wrap the output in 'data': return { data: … }",
		`return { data: { a: [1, { n: 2n }] } }`:                         cannotHold + "a BigInt at data.a[1].n",
		`const a = {}; a.b = a; return { data: a }`:                      cannotHold + "a circular reference at data.b",
		`return { data() {} }`:                                           cannotHold + "a function at data",
		`let data = []; for (let i = 0; i < 1500; i++) data = [data]; return { data }`: "error: exceeded the result limit of 1000 levels and 4000000 values",
		`return { data: "x".repeat(2e6) }`:                                             "error: exceeded the output size limit of 1MiB (--max-output)",
		`"x".repeat(2 ** 30)`:                                                          "error: exceeded the memory limit of 256MiB (--max-memory): string too long",
		`return { data: { total: (async () => 5)() } }`:                                cannotHold + "a Promise that was not awaited at data.total",
		`return { data: [{}, new Set(), new Map([[1, 2]])] }`:                          cannotHold + "a Map at data[2]",
		`return { data: [{}, new Set()] }`:                                             "[{},{}]",
		`return { data: undefined, fee: 6 }`:                                           "error: Handler 'h' returned { fee } with no 'data'. Wrap the output in 'data': return { data: { fee } }",
		`return new Error("failed")`:                                                   `error: Handler 'h' returned an Error ("failed"), not a result object. Wrap the output in 'data': return { data: … }`,
		`throw new Error("string too long")`:                                           "error: string too long",
		`for (const f of [() => f(), () => JSON.parse("[".repeat(1e6)), () => new Error().stack + f()]) try { f() } catch {} await null; return { data: 1 }`:                                                       "1",
		`Object.defineProperty(Error, "stackTraceLimit", { value: 0, writable: false }); try { (await import("node:child_process")).exec("x") } catch (e) { return { data: e.message.endsWith("/main.mjs:3.") } }`: "true",
		`throw "plain"`:             "error: plain",
		`throw null`:                "error: null",
		`throw Object.create(null)`: "error: (unprintable value)",
		`throw Object.defineProperty(new Error, "message", { get() { throw 1 } })`: "error: (unreadable error)",
		`JSON.stringify = () => "{"; return { data: 1 }`:                           "1",
	} {
		t.Run(body, func(t *testing.T) {
			p := handlerProject(t, "", body)
			p.options.Limits = policy.DefaultLimits()
			p.options.Limits.Output = policy.MiB
			expect(t, p.run(), want)
		})
	}
}

func TestResultsUseTheDateMethodsThatCodeInstalls(t *testing.T) {
	for change, want := range map[string]string{
		`Date.prototype.toJSON = () => 1`:                                                 `[1]`,
		`Date.prototype.toISOString = () => 2`:                                            `[2]`,
		`Date.prototype.valueOf = () => NaN`:                                              `[null]`,
		`Object.defineProperty(Date.prototype, Symbol.toPrimitive, { value: () => NaN })`: `[null]`,
		`delete Date.prototype.toJSON`:                                                    `[{}]`,
	} {
		expect(t, handlerProject(t, change, `return { data: [new Date(0)] }`).run(), want)
	}
}

func TestOutputLimitCountsTheTextOfAResult(t *testing.T) {
	const item = `{"é\n":[1.5,"\u0000😀\ud83d"]}`
	p := handlerProject(t, "", `const data = Array(100).fill(`+item+`); return { data: params.asText ? { toJSON: () => data } : data, warn: params.warn }`)
	p.options.Limits = policy.DefaultLimits()
	p.options.Limits.Output = policy.Size(len("[") + 100*len(item+",") + len(`{"warn":"w"}`))
	s := p.session(p.load())
	for _, asText := range []bool{false, true} {
		for warn, fits := range map[string]bool{"w": true, "ww": false} {
			params := jsonv.Object(jsonv.F("asText", jsonv.Bool(asText)), jsonv.F("warn", jsonv.String(warn)))
			result, _, err := s.CallHandler(t.Context(), engine.HandlerCall{Handler: "h", Params: params})
			if fits && len(result.Data.Items()) != 100 || !fits && (err == nil || !result.Data.IsZero()) {
				t.Errorf("%s gave %d items, %v", params, len(result.Data.Items()), err)
			}
		}
	}
}

func TestWorkflowErrorKeepsItsFields(t *testing.T) {
	p := handlerProject(t, `import { WorkflowError } from "@sensigo/realm"; class Busy extends WorkflowError {}`,
		`throw new Busy("slow down", { code: "SERVICE_RATE_LIMITED", category: "SERVICE", agentAction: "wait_and_proceed", retryable: true, retry_after: 2, details: { n: 1 } })`)
	_, _, err := p.session(p.load()).CallHandler(context.Background(), engine.HandlerCall{Handler: "h"})
	e, ok := errors.AsType[*engine.Error](err)
	if !ok || e.Message != "slow down" || e.Code != "SERVICE_RATE_LIMITED" || !e.Retryable || *e.RetryAfter != 2 || e.Details.String() != `{"n":1}` {
		t.Errorf("got %#v", err)
	}

	p = handlerProject(t, "", `throw Object.assign(new Error("alike"), { name: "WorkflowError", code: "X", retryable: true })`)
	_, _, err = p.session(p.load()).CallHandler(context.Background(), engine.HandlerCall{Handler: "h"})
	if _, ok := errors.AsType[*engine.Error](err); ok || err == nil {
		t.Errorf("a look-alike gave %#v", err)
	}
}

func TestRealmHelpers(t *testing.T) {
	expect(t, handlerProject(t, `import * as realm from "@sensigo/realm"`, `
		const split = realm.partitionBySubstring([{ q: "cat" }, { q: "Cat" }, { q: "" }, {}], "q", "a cat");
		return { data: [
			realm.resolveResource({ a: { n: 1 } }, "a", "n"), realm.resolveResource(undefined, "a", "n"),
			realm.walkField({ q: 1, in: [{ q: 2, in: { q: 3 } }] }, "q").map((found) => found.q),
			split.accepted, realm.countResults(split.accepted, split.rejected),
			["exact", "prefix", "regex", "other"].map((mode) => realm.compareStrings("abc", "ab", mode)),
			realm.compareStrings("a", "(", "regex"), realm.VERSION,
		] }`).run(),
		`[1,null,[1,2,3],[{"q":"cat"}],{"accepted_count":1,"rejected_count":3,"candidates_found":4},[false,true,true,null],false,"0.46.0"]`)
}

type countingResources struct {
	all  jsonv.Value
	read []string
}

func (r *countingResources) Names() []string { return []string{"a", "b", "$settlement"} }

func (r *countingResources) Get(name string) jsonv.Value {
	r.read = append(r.read, name)
	return r.all.Get(name)
}

func TestResourcesAreFetchedOnDemandAndActAsAnObject(t *testing.T) {
	all, _ := jsonv.Parse(`{"a":{"n":1},"b":{"n":2},"$settlement":{}}`)
	for body, want := range map[string]string{
		`r.b.n + r.b.n`:                          `4 b`,
		`(r.b, r)`:                               `{"a":{"n":1},"b":{"n":2},"$settlement":{}} b,toJSON,a,$settlement`,
		`["a" in r, Object.hasOwn(r, "z")]`:      `[true,false] a,z`,
		`(r.b.n = 5, delete r.a, { ...r })`:      `{"b":{"n":5},"$settlement":{}} b,a,$settlement`,
		`Object.keys(Object.freeze(r)).join("")`: `"ab$settlement" a,b,$settlement`,
	} {
		p, resources := handlerProject(t, "", "const r = context.resources; return { data: "+body+" }"), &countingResources{all: all}
		result, _, err := p.session(p.load()).CallHandler(context.Background(), engine.HandlerCall{Handler: "h", Resources: resources})
		if err != nil {
			t.Fatal(err)
		}
		expect(t, result.Data.String()+" "+strings.Join(resources.read, ","), want)
	}
}

func TestLargeRunParamsCostOnlyTheStepsThatReadThem(t *testing.T) {
	small, _ := jsonv.Parse(`{"z":{"n":1},"7":null,"__proto__":[1],"\ud800":2,"a\u0000é":3}`)
	params := small.With(jsonv.F("text", jsonv.String(strings.Repeat("x", 8<<20))))
	for body, want := range map[string]string{
		`p.z.n++`:            `1`,
		`(delete p.text, p)`: small.String(),
		`{ ...structuredClone(p), text: undefined }`:                               small.String(),
		`[p.text.length, "y" in p, Object.getPrototypeOf(p) === Object.prototype]`: `[8388608,false,true]`,
	} {
		p := handlerProject(t, "", "const p = context.run_params; return { data: "+body+" }")
		session := p.session(p.load())
		for range 2 {
			result, report, err := session.CallHandler(t.Context(), engine.HandlerCall{Handler: "h", RunParams: params})
			if err != nil {
				t.Fatal(err)
			}
			expect(t, result.Data.String(), want)
			if !strings.Contains(body, "text") && report.MemoryBytes > 8<<20 {
				t.Errorf("%s took %d bytes", body, report.MemoryBytes)
			}
		}
	}
}

func TestStacksPointAtTheFileAsWritten(t *testing.T) {
	p := newProject(t, files{
		"main.ts": "import { check } from './in (parens)/check.cjs';\n\ninterface Unused {\n  a: number;\n}\n" +
			"export default { handlers: { h: { execute(): unknown {\n  return [1].map((n: number) => check(n));\n} } } };",
		"in (parens)/check.cjs": "exports.check = function check() { throw new Error('no') };",
	})
	_, report := p.outcome(context.Background(), p.session(p.load()))
	var places []string
	for _, frame := range report.Stack {
		places = append(places, p.relative(frame[:strings.LastIndex(frame, ":")]))
	}
	expect(t, strings.Join(places, "; "), "check (/in (parens)/check.cjs:1; /main.ts:7; execute (/main.ts:7")

	p = handlerProject(t, "", `AbortSignal.abort().throwIfAborted()`)
	_, report = p.outcome(context.Background(), p.session(p.load()))
	expect(t, p.relative(strings.Join(report.Stack, "; ")), "execute (/main.mjs:3:13)")

	expect(t, handlerProject(t, "", `
		const captured = new TypeError("b");
		Error.captureStackTrace(captured);
		return { data: [new RangeError("a"), captured].map((e) => e.stack.replace(/:\d+\)/, ")")) }`).run(),
		`["RangeError: a\n    at execute (/main.mjs:6)","TypeError: b\n    at execute (/main.mjs:5)"]`)
}

func TestConsole(t *testing.T) {
	p := handlerProject(t, "", `
		console.log("a", 1); console.error("%s=%d", "n", 2, { deep: { list: [1n, new Map([[1, 2]])] } });
		console.group("g"); console.info("two\nlines"); console.groupEnd(); console.count(); console.table([{ a: 1 }]);
		return {}`)
	expect(t, p.run(), "null")
	expect(t, strings.Join(p.log, "|"), "a 1|n=2 { deep: { list: [ 1n, [Map] ] } }|g|  two|  lines|default: 1|"+
		"┌─────────┬───┐|│ (index) │ a │|├─────────┼───┤|│ 0       │ 1 │|└─────────┴───┘")
}
