package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/testmodel"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/store"
)

const oneCount = "\n  only: { description: Count., execution: auto, handler: count }"

func mcpBadLines(w *workshop) {
	server := w.command("mcp")
	server.Stdin = strings.NewReader("hello\n\n{\"a\":\n[]\n{\"id\":7,\"method\":\"ping\"}\n" + strings.Repeat(" ", 17<<20) + "1\n" +
		"\ufeff{\"jsonrpc\":\"2.0\",\"id\":8,\"method\":\"ping\"}\r")
	output, err := server.Output()
	w.must(err)
	var got []string
	for line := range strings.Lines(string(output)) {
		reply, err := jsonv.Parse(line)
		w.must(err)
		got = append(got, reply.Get("id").String()+" "+reply.Lookup("error", "code").Or(reply.Get("result")).String())
	}
	if want := "null -32700, null -32700, null -32600, 7 -32600, null -32600, 8 {}"; strings.Join(got, ", ") != want {
		w.Errorf("want %s, got:\n%s", want, output)
	}
}

// Code that is broken on disk shows whether it is loaded again.
func mcpEviction(w *workshop) {
	inUse, unused := w.registerCounter("counter", counterSteps), w.registerCounter("unused", oneCount)
	a := w.assistant(nil)
	run := a.counterAtNote()
	start := func(id string) toolReply { return a.call("start_run", `{"workflow_id":%q}`, id) }
	start("unused").has("run_phase=completed")
	for _, code := range []string{inUse, unused} {
		w.must(os.WriteFile(code, []byte("throw new Error('boom');"), 0o600))
	}
	start("unused").has("run_phase=completed")
	folder := w.TempDir()
	for i := range 32 {
		plan := fmt.Sprintf("id: other\nname: Other\nversion: %d\nsteps:\n  only: { description: End., execution: auto }", i+1)
		w.must(os.WriteFile(filepath.Join(folder, "workflow.yaml"), []byte(plan), 0o600))
		w.succeed("workflow", "register", folder)
		start("other").has("run_phase=completed")
	}
	start("unused").has("errors.0~boom")
	a.note(run).has("gate.preview.calls=2")
}

func mcpCreatedLimit(w *workshop) {
	w.registerCounter("counter", oneCount)
	create := func(a *assistant, step string) toolReply {
		return a.call("create_workflow", `{"steps":[{"id":%q,"description":"A"}]}`, step)
	}
	create(w.assistant(nil), "a").has("status=ok")
	a := w.assistant(nil, "--max-created-workflows", "2")
	create(a, "b").has("status=ok")
	create(a, "c").has("error_code=RESOURCE_LIMIT_EXCEEDED", "errors.0~--max-created-workflows")
	create(a, "a").has("status=ok")
	a.call("list_workflows", `{}`).has("workflows.length=3")
}

func expiringSteps(onExpiry string) string {
	return strings.Replace(counterSteps, "message: 'Go on?'", "timeout_seconds: 1, "+onExpiry, 1)
}

func mcpExpiry(w *workshop) {
	a := w.assistant(nil)
	w.registerCounter("counter", expiringSteps("on_expiry: abort"))
	aborted := a.note(a.counterAtNote())
	w.registerCounter("counter", expiringSteps("on_expiry: settle_default, default_choice: approve"))
	advanced, same, other := a.note(a.counterAtNote()), a.note(a.counterAtNote()), a.note(a.counterAtNote())
	expires, err := time.Parse(time.RFC3339, other.at("gate.expires_at"))
	w.must(err)
	time.Sleep(time.Until(expires) + 10*time.Millisecond)

	a.call("get_run_state", `{"run_id":%q}`, advanced.at("run_id")).
		has("run_health.0.kind=gate_expired_awaiting_drive", "next_actions.0.instruction.tool=advance_run")
	a.call("advance_run", `{"run_id":%q}`, advanced.at("run_id")).has("run_phase=completed", "warnings~expired", "chained_auto_steps.0.step=last")
	a.call("get_run_state", `{"run_id":%q,"include_steps":true}`, advanced.at("run_id")).has("steps.second.answers.0.answered_by.absent_cause=settled_by_expiry")
	a.answer(same, "approve").has("status=ok", "answer_recorded=false", "gate_claim.cause=expired")
	a.answer(other, "reject").has("error_code=STATE_BLOCKED", "answer_recorded=false", "error_details.resolved_by=timeout")
	a.answer(aborted, "approve").has("error_code=STATE_RUN_TERMINAL", "answer_recorded=false", "run_phase=aborted")
	a.call("get_run_state", `{"run_id":%q,"include_steps":true}`, aborted.at("run_id")).has("steps.second.answers=null")
}

// pinPolicy writes a policy that pins the project of a code file as it is now.
func (w *workshop) pinPolicy(code string) string {
	hash, err := w.command("hash", filepath.Dir(code)).Output()
	w.must(err)
	path := filepath.Join(w.TempDir(), "policy.yaml")
	w.must(os.WriteFile(path, fmt.Appendf(nil, "version: 1\npin: [%s]\n", strings.TrimSpace(string(hash))), 0o600))
	return path
}

func mcpPins(w *workshop) {
	code := w.registerCounter("counter", counterSteps)
	w.registerCounter("other", oneCount)
	policy := w.pinPolicy(code)
	a := w.assistant(nil, "--policy", policy)
	run := a.counterAtNote()
	a.call("start_run", `{"workflow_id":"other"}`).has("status=error", "run_id=", "errors.0~pin")

	w.must(os.WriteFile(code, []byte(counterCode+"\n// changed"), 0o600))
	restarted := w.assistant(nil, "--policy", policy)
	restarted.note(run).has("status=error", "errors.0~pin")
	restarted.call("get_run_state", `{"run_id":%q}`, run).has(`completed_steps=["first"]`)
	a.note(run).has("gate.preview.calls=2") // it has the code that matched
}

func mcpCosts(w *workshop) {
	var failing atomic.Bool
	model := httptest.NewServer(&testmodel.Server{Answer: func(jsonv.Value) testmodel.Reply {
		if failing.Load() {
			return testmodel.Reply{Status: http.StatusBadRequest, Body: "no"}
		}
		return testmodel.Reply{Text: "{}"}
	}})
	defer model.Close()
	a := w.assistant(nil)
	run := a.call("create_workflow", `{"steps":[{"id":"a","description":"A"}]}`).at("run_id")
	ask := func() error {
		agent := w.command("agent", "--run-id", run, "--provider", "anthropic", "--model", "m")
		agent.Env = append(agent.Env, "ANTHROPIC_API_KEY="+testmodel.Key, "ANTHROPIC_BASE_URL="+model.URL)
		return agent.Run()
	}
	if failing.Store(true); ask() == nil {
		w.Fatal("the drive did not fail")
	}
	failing.Store(false)
	w.must(ask())
	a.call("get_run_state", `{"run_id":%q}`, run).has("drive_failure_costs=null")
	a.call("get_run_state", `{"run_id":%q,"include_steps":true}`, run).has(
		"drive_failure_costs.length=1", "drive_failure_costs.0.step=a", "drive_failure_costs.0.cost=null",
		"steps.a.attempts.0.cost.requests=1", `steps.a.attempts.0.cost.output={"value":7,"reported":1,"of":1,"only_request_index":0}`)
}

// An agent step that uses tools is claimed with no deadline.
func mcpOpenEndedClaim(w *workshop) {
	a := w.assistant(nil)
	made := a.call("create_workflow", `{"steps":[{"id":"a","description":"A"}]}`)
	runs := store.NewFile(w.storePath(), store.DefaultPatience)
	defer runs.Close()
	stored, err := runs.Registered(w.Context(), made.at("data.workflow_id"))
	w.must(err)
	document, err := jsonv.Parse(string(stored))
	w.must(err)
	plan, err := workflow.FromStored(document)
	w.must(err)
	driver, err := engine.New(engine.Config{Store: runs, Definition: plan}).Open(w.Context(), made.at("run_id"))
	w.must(err)
	_, err = driver.Engage(w.Context(), plan.Step("a"))
	w.must(err)
	a.call("get_run_state", `{"run_id":%q}`, made.at("run_id")).has("next_actions_status=claim_unknown_age", "next_actions=[]")
	runs.Close()
	a.call("get_run_state", `{"run_id":%q}`, made.at("run_id")).has("next_actions_status=claim_stale")
}
