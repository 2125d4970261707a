package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/palisade-dev/palisade/engine/record"
)

const (
	hookStep   = "  mark: { description: Mark., execution: auto, handler: mark }\n"
	hookGate   = "  ask: { description: Ask., execution: auto, trust: human_confirmed, gate: { choices: [go, stop]%s } }\n"
	hookExpiry = ", timeout_seconds: 1, on_expiry: settle_default, default_choice: go"
)

func TestListenMakesOneRunForEachEventAcrossKills(t *testing.T) {
	const events, senders = 1000, 16
	w := newHookShop(t, hookStep)
	s := w.listen()
	hung := s.accept(`"id":"hung","hang":true`)
	s.until("the first step", func() bool { return w.marks()["hung"] == 1 })

	// Both copies of an event are sent at once, and each again until it is acknowledged.
	pending := make(chan int, 2*events)
	for i := range 2 * (events - 1) {
		pending <- i / 2
	}
	var acknowledged atomic.Int32
	var accepted sync.Map
	for _, killAt := range []int32{600, 1300, -1} {
		var sending sync.WaitGroup
		for range senders {
			sending.Go(func() {
				for {
					var event int
					select {
					case event = <-pending:
					default:
						return
					}
					switch status, reply, _ := s.deliver(fmt.Sprintf(`"id":%d`, event)); status {
					case 0:
						pending <- event
						return
					case http.StatusAccepted:
						if _, twice := accepted.LoadOrStore(event, reply); twice {
							t.Errorf("event %d was accepted twice", event)
						}
					case http.StatusOK:
					default:
						t.Errorf("event %d: %d %s", event, status, reply)
					}
					if acknowledged.Add(1) == killAt {
						_ = s.process.Process.Kill()
					}
				}
			})
		}
		sending.Wait()
		if killAt > 0 {
			s.kill()
			s = w.listen()
		}
	}
	if got := acknowledged.Load(); got != 2*(events-1) {
		t.Fatalf("%d deliveries were acknowledged", got)
	}

	var open []record.Summary
	s.until("each run to end or to name a step to reclaim", func() bool {
		open = w.summaries(true)
		log := s.log()
		for _, run := range open {
			if !strings.Contains(log, "realm run reclaim "+run.ID+" --step mark --force") {
				return false
			}
		}
		return true
	})
	all, marks, completed := w.summaries(false), w.marks(), 0
	for _, run := range all {
		if run.Phase == record.PhaseCompleted {
			completed++
		}
	}
	if len(all) != events || completed+len(open) != events || len(open) == 0 || len(marks) < completed {
		t.Errorf("%d runs: %d completed, %d to reclaim, %d effects", len(all), completed, len(open), len(marks))
	}
	for event, count := range marks {
		if count != 1 {
			t.Errorf("the effect of event %s happened %d times", event, count)
		}
	}
	w.succeed("run", "reclaim", hung, "--step", "mark", "--force")
	s.until("the reclaimed step", func() bool { return w.marks()["hung"] == 2 })
}

func TestListen(t *testing.T) {
	// The parts share a cache, so that the engine is compiled once.
	cache := t.TempDir()
	for name, part := range map[string]func(*workshop){
		"replies": listenReplies, "capacity and SIGTERM": listenCapacity, "gates and reloads": listenGates, "refusals": listenRefusals,
		"a stop between steps": listenWindsDown, "a provider, and recovery": listenAsks, "signatures": listenVerifiesSignatures,
		"stalled connections": listenOutlastsStalledConnections, "a second signal": listenStopsAtASecondSignal,
	} {
		t.Run(name, func(t *testing.T) {
			w := newHookShop(t, hookStep)
			w.cache = cache
			part(w)
		})
	}
}

func listenReplies(w *workshop) {
	const json = "application/json; charset=utf-8"
	s := w.listen("--max-body-bytes", "200", "--log-level", "debug")
	for _, c := range []struct{ method, path, kind, token, body, want string }{
		{"GET", "/marks", json, hookSecret, ``, `405 {"error":"method_not_allowed"}`},
		{"POST", "/other", json, hookSecret, `{}`, `403 {"error":"forbidden"}`},
		{"POST", "/marks", json, hookSecret, strings.Repeat(" ", 201), `413 {"error":"body_too_large"}`},
		{"POST", "/marks", "text/plain", hookSecret, `{}`, `415 {"error":"unsupported_media_type"}`},
		{"POST", "/marks", json, "wrong", `{`, `403 {"error":"forbidden"}`},
		{"POST", "/marks", json, hookSecret, `{`, `400 {"error":"invalid_json"}`},
		{"POST", "/marks", json, hookSecret, `{"kind":"found"}`, `200 {"status":"ignored"}`},
		{"POST", "/marks", json, hookSecret, `{"kind":"lost"}`, `400 {"error":"dedup_id_unresolvable","status":"rejected"}`},
		{"POST", "/marks", json, hookSecret, `{"kind":"lost","id":1,"hang":2}`,
			`400 {"error":"params_invalid","message":"Invalid params for workflow 'marks': /hang must be boolean","status":"rejected"}`},
		{"POST", "/marks", json, hookSecret, `{"kind":"lost","id":"a ` + hookSecret + `"}`, `400 {"error":"params_invalid"`},
		{"POST", "/marks?try=1", json, hookSecret, `{"kind":"lost","id":1}`, `202 {"run_id":`},
		{"POST", "/marks", json, hookSecret, `{"kind":"lost","id":1,"hang":2}`, `200 {"status":"deduplicated"}`},
		{"POST", "/marks", json, hookSecret, `{"kind":"lost","id":9007199254740992}`, `202`},
		{"POST", "/marks", json, hookSecret, `{"kind":"lost","id":9007199254740993}`, `202`},
	} {
		if status, reply, _ := s.send(c.method, c.path, c.kind, c.token, c.body); !strings.HasPrefix(fmt.Sprint(status, " ", reply), c.want) {
			w.Errorf("%+v: got %d %s", c, status, reply)
		}
	}
	runID := s.accept(`"id":"last"`)
	s.awaitEnd(runID)
	if shown := w.inspect(runID) + s.log(); strings.Contains(shown, hookSecret) || !strings.Contains(shown, `"nothing"`) {
		w.Errorf("the secret is not hidden:\n%s", shown)
	}
	if runs := w.summaries(false); len(runs) != 4 {
		w.Errorf("%d runs are stored", len(runs))
	}
}

func listenCapacity(w *workshop) {
	s := w.listen("--max-total-memory", "300MiB", "--max-queued", "1", "--shutdown-timeout", "50ms")
	hung := s.accept(`"id":"hung","hang":true`)
	s.until("the first step", func() bool { return w.marks()["hung"] == 1 })
	queued := s.accept(`"id":"queued"`)
	if status, _, header := s.deliver(`"id":"over"`); status != http.StatusServiceUnavailable || header.Get("Retry-After") == "" {
		w.Errorf("over capacity: %d %v", status, header)
	}
	if status, reply, _ := s.deliver(`"id":"queued"`); status != http.StatusOK {
		w.Errorf("a redelivery over capacity: %d %s", status, reply)
	}
	w.must(s.process.Process.Signal(syscall.SIGTERM))
	w.must(s.process.Wait())
	if runs, marks := w.summaries(true), w.marks(); len(runs) != 2 || len(marks) != 1 {
		w.Fatalf("%d runs are open, and the effects are %v", len(runs), marks)
	}
	s = w.listen()
	s.awaitEnd(queued)
	s.awaitLog("realm run reclaim " + hung)
}

func listenWindsDown(w *workshop) {
	// The first step lasts until the test makes a file.
	w.writeHook(hookStep+"  next: { description: Mark., execution: auto, handler: mark, depends_on: [mark] }\n", strings.NewReplacer(
		"{ appendFileSync }", "{ appendFileSync, existsSync }",
		"  return", "  while (!existsSync(process.env.MARKS + '.go')) await new Promise((done) => setTimeout(done, 20));\n  return").Replace(hookCode))
	s := w.listen("--shutdown-timeout", "5m", "--log-level", "debug")
	runID := s.accept(`"id":"slow"`)
	s.until("the first step", func() bool { return w.marks()["slow"] == 1 })
	w.must(s.process.Process.Signal(syscall.SIGTERM))
	s.awaitLog("no more steps begin")
	w.must(os.WriteFile(w.marksPath()+".go", nil, 0o600))
	w.must(s.process.Wait())
	if run := w.stored(); len(run.Completed) != 1 || len(run.InProgress) != 0 {
		w.Fatalf("completed %v, in progress %v", run.Completed, run.InProgress)
	}
	w.listen().awaitEnd(runID)
}

func listenAsks(w *workshop) {
	w.writeHook(`  ask: { description: Ask., execution: agent }
  fail: { description: Fail., execution: auto, handler: fail, depends_on: [ask] }
  mend: { description: Mend., execution: auto, handler: mark, depends_on: [fail], trigger_rule: one_failed }
`, strings.Replace(hookCode, "{ mark:", "{ fail: { async execute() { throw new Error('no') } }, mark:", 1))
	provider := filepath.Join(w.TempDir(), "provider.mjs")
	w.must(os.WriteFile(provider, []byte(`import { LlmProvider } from '@sensigo/realm-cli/agent';
export default new (class extends LlmProvider { async callStep() { return { verdict: 'asked' }; } })();`), 0o600))
	s := w.listen("--provider-module", provider)
	runID := s.accept(`"id":"mended"`)
	s.awaitEnd(runID)
	if run := w.stored(); run.Phase != record.PhaseCompleted || w.marks()["mended"] != 1 || !strings.Contains(w.inspect(runID), `"asked"`) {
		w.Errorf("the run is %s:\n%s", run.Phase, s.log())
	}
}

func listenGates(w *workshop) {
	gated := func(expiry, last string) string {
		return fmt.Sprintf(hookGate, expiry) + "  " + last + ": { description: Mark., execution: auto, handler: mark, depends_on: [ask] }\n"
	}
	w.writeHook(gated("", "old_step"), hookCode)
	s := w.listen("--max-runs", "1", "--max-queued", "0")
	waiting := s.accept(`"id":"waiting"`)
	gate := s.awaitLog(`"gate_id":"([^"]+)"`)[1]

	w.writeHook(gated(hookExpiry, "new_step"), "export default {")
	w.must(s.process.Process.Signal(syscall.SIGHUP))
	s.awaitLog("reload failed")
	// The one slot is free again soon after the first run reaches its gate.
	s.until("a free slot", func() bool { status, _, _ := s.deliver(`"id":"also"`); return status == http.StatusAccepted })
	s.awaitLog(`(?s)waits at a gate.*waits at a gate`)

	w.writeHook(gated(hookExpiry, "new_step"), strings.Replace(hookCode, "first", "second", 1))
	w.must(s.process.Process.Signal(syscall.SIGHUP))
	s.awaitLog("listen: reloaded")
	s.until("a free slot", func() bool { status, _, _ := s.deliver(`"id":"expiring"`); return status == http.StatusAccepted })
	expired := s.awaitLog(`run ended","run_id":"([^"]+)","phase":"completed"`)[1]
	if run := w.inspect(expired); !strings.Contains(run, "new_step") || !strings.Contains(run, `"second"`) {
		w.Errorf("the reload did not take:\n%s", run)
	}

	w.succeed("run", "respond", waiting, "--gate", gate, "--choice", "go")
	s.awaitEnd(waiting)
	if run := w.inspect(waiting); !strings.Contains(run, "old_step") || strings.Contains(run, "new_step") || w.marks()["waiting"] != 1 {
		w.Errorf("the run did not keep its definition:\n%s", run)
	}
}

func listenRefusals(w *workshop) {
	for _, c := range []struct{ steps, code, flag, env, want string }{
		{hookStep, hookCode, "--allow-env=MARKS", "", "Grant it with --allow-trigger-secret HOOK"},
		{hookStep, hookCode, "--allow-trigger-secret=HOOK", "HOOK=", "references secret env var 'HOOK' which is not set"},
		{hookStep, "throw new Error('broken')", "--allow-trigger-secret=HOOK", "", "listen startup failed: "},
		{"  ask: { description: Ask., execution: agent }\n", hookCode, "--allow-trigger-secret=HOOK", "", "--model is required"},
		{hookStep, hookCode, "--max-total-memory=1MiB", "", "no room for one run"},
	} {
		w.writeHook(c.steps, c.code)
		command := w.listenCommand(c.flag)
		command.Env = append(command.Env, c.env)
		if output, err := command.CombinedOutput(); err == nil || !strings.Contains(string(output), c.want) {
			w.Errorf("want %q, got %v:\n%s", c.want, err, output)
		}
	}
	for name, text := range map[string]string{
		"realm.yaml": "version: 1\nadapters:\n  hub: { use: github, config: { auth: { token: '${secret:HOOK}' } } }\n", ".env": "HOOK=" + hookSecret,
	} {
		w.must(os.WriteFile(filepath.Join(w.folder, name), []byte(text), 0o600))
	}
	if output, err := w.listenCommand("--allow-all").CombinedOutput(); err == nil || !strings.Contains(string(output), "which is a trigger's") {
		w.Errorf("a manifest shares the secret: %v\n%s", err, output)
	}
}
