package jsbridge

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestStateLastsWithinARunAndNeverPassesBetweenRuns(t *testing.T) {
	for name, top := range map[string]string{"from an image": "", "loaded per run": "setInterval(() => {}, 1e6);"} {
		t.Run(name, func(t *testing.T) {
			p := handlerProject(t, "let calls = 0;"+top, `return { data: [++calls, Math.random()] }`)
			x := p.load()
			var draws sync.Map
			var runs sync.WaitGroup
			for range 6 {
				session := p.session(x)
				runs.Go(func() {
					for _, want := range []string{"[1", "[2"} {
						calls, draw, _ := strings.Cut(p.call(session), ",")
						expect(t, calls, want)
						if _, seen := draws.LoadOrStore(draw, true); seen {
							t.Errorf("Math.random gave %s twice", draw)
						}
					}
				})
			}
			runs.Wait()
		})
	}
}

func TestOnlyALoadThatDependsOnItsFilesAloneIsCached(t *testing.T) {
	for top, cached := range map[string]bool{
		`const value = 1`: true,
		`await new Promise((done) => setTimeout(done, 1)); const value = (await import("./value.mjs")).default`: true,
		`import { loadedAt as value } from "clock"`:                                                             true,
		`import value from "./requires-clock.cjs"`:                                                              true,
		`import { now } from "clock"; const value = now()`:                                                      false,
		`const value = Date.now()`:                                                                              false,
		`const value = new Date(0).getHours()`:                                                                  false,
		`const value = Math.random()`:                                                                           false,
		`const value = +setTimeout(() => {}, 1e6)`:                                                              false,
		`const value = (await import("./val" + "ue.mjs")).default`:                                              false,
		`const value = await import("./no" + "ne.mjs").catch(() => 1)`:                                          false,
	} {
		t.Run(top, func(t *testing.T) {
			p := handlerProject(t, top+`; console.log("loading")`, `return { data: typeof value }`)
			p.write(files{
				"value.mjs": "export default 1", "requires-clock.cjs": `module.exports = require("clock").loadedAt`,
				"node_modules/clock/index.js": "exports.now = () => Date.now(); exports.loadedAt = exports.now()",
			})
			p.options.Cache = t.TempDir()
			p.load()
			x := p.load()
			if fromCache := x.spare == nil; fromCache != cached {
				t.Errorf("from the cache: %v", fromCache)
			}
			expect(t, p.call(p.session(x)), `"number"`)
			expect(t, strings.Join(p.log, "|"), "loading|loading")
		})
	}
}

func TestCacheFollowsEditsAndSurvivesDamage(t *testing.T) {
	p := handlerProject(t, `import value from "dependency"`, `return { data: value }`)
	p.options.Cache = t.TempDir()
	for _, value := range []string{"1", "2"} {
		p.write(files{"node_modules/dependency/index.js": "module.exports = " + value})
		expect(t, p.run(), value)
		expect(t, p.run(), value)
	}
	for _, kind := range []string{imageEntries, loadEntries} {
		entries, _ := filepath.Glob(filepath.Join(p.options.Cache, "slots", "*", "*", kind+".*"))
		if len(entries) != 1 {
			t.Fatalf("%s entries: %v", kind, entries)
		}
		if err := os.Truncate(entries[0], 100); err != nil {
			t.Fatal(err)
		}
		expect(t, p.run(), "2")
	}
}
