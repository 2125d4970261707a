package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

func TestMCP(t *testing.T) {
	cache := t.TempDir() // shared, so that the engine is compiled once
	for name, test := range map[string]func(*workshop){
		"refunds": mcpRefunds, "arguments": mcpArguments, "keys and batches": mcpKeys, "gates": mcpGates, "module state": mcpModuleState,
		"loading": mcpLoading, "own workflows": mcpOwnWorkflows, "traces": mcpTraces, "stopping": mcpStopping,
		"bad lines": mcpBadLines, "eviction": mcpEviction, "created workflows": mcpCreatedLimit, "expiry": mcpExpiry, "pins": mcpPins, "costs": mcpCosts,
		"open-ended claim": mcpOpenEndedClaim,
	} {
		t.Run(name, func(t *testing.T) { test(&workshop{T: t, cache: cache, scratch: t.TempDir()}) })
	}
}

func mcpRefunds(w *workshop) {
	w.succeed("workflow", "register", "../../examples/refund")
	a := w.assistant(nil)
	listed, err := a.session.ListTools(w.Context(), nil)
	if w.must(err); len(listed.Tools) != 11 {
		w.Errorf("%d tools", len(listed.Tools))
	}
	a.call("list_workflows", `{}`).has(`workflows=[{"id":"refund","name":"Refund","version":1}]`)
	a.call("get_workflow_protocol", `{"workflow_id":"refund"}`).has("steps.length=7", "steps.0.input_schema.required.1=amount")
	assess := func(answer string) toolReply {
		run := a.call("start_run", `{"workflow_id":"refund","params":{"z":1,"a":2}}`).
			has("run_version=0", `next_actions.0.instruction.call_with.params={"risk":"<low|high>","amount":0}`).at("run_id")
		return a.call("execute_step", `{"run_id":%q,"command":"assess","params":%s}`, run, answer)
	}
	paid := assess(`{"risk":"low","amount":20}`).has("status=ok", "run_phase=completed", "agent_action=stop", "guards.0.outcome=pass", "chained_auto_steps.1.step=pay", "chained_auto_steps.1.branched_via=null")
	a.call("get_run_state", `{"run_id":%q,"include_steps":true}`, paid.at("run_id")).
		has(`params={"z":1,"a":2}`, "next_actions_status=skipped_terminal", "steps.pay.attempts.0.driven_by.channel=mcp-stdio",
			"steps.assess.attempts.0.cost_unrecorded=not_driven_by_realm", "steps.pay.attempts.0.cost_unrecorded=null")
	assess(`{"risk":"high","amount":20}`).has("run_phase=aborted", "ended_by.reason=A person must handle this refund.", "context_hint~aborted the run")
	assess(`{"risk":"none"}`).has("error_code=VALIDATION_INPUT_SCHEMA", "agent_action=provide_input", "error_details.rejections=1", "next_actions.length=1")

	failed := assess(`{"risk":"low","amount":500}`).has("status=error", "stopped_step=pay", "warnings~was recorded", "next_actions.0.instruction.tool=advance_run")
	a.call("get_run_state", `{"run_id":%q}`, failed.at("run_id")).has("next_actions_status=advance_owed")
	a.call("advance_run", `{"run_id":%q}`, failed.at("run_id")).has("run_phase=completed", "chained_auto_steps.0.step=open_ticket", "chained_auto_steps.0.branched_via=one_failed")
	a.call("get_run_state", `{"run_id":%q}`, failed.at("run_id")).has("run_health.0.kind=completed_with_failed_steps")
	a.call("advance_run", `{"run_id":%q}`, failed.at("run_id")).has("status=ok", "context_hint~nothing ran")

	dropped := assess(`{"risk":"low","amount":500}`).at("run_id")
	a.call("abandon_run", `{"run_id":%q}`, dropped).has("cleanup_pending.0=close_books")
	a.call("advance_run", `{"run_id":%q}`, dropped).has("run_phase=abandoned", "next_actions=[]")
	a.call("get_run_state", `{"run_id":%q}`, dropped).has("cleanup_pending=null", "completed_steps~close_books")
}

func mcpArguments(w *workshop) {
	a := w.assistant(nil)
	for _, c := range [][3]string{
		{"start_run", `{}`, "MCP error -32602: Input validation error: Invalid arguments for tool start_run: Required at workflow_id"},
		{"start_run", `{"workflow_id":"w","idempotencyKey":"k"}`, "'idempotency_key'"},
		{"start_run", `{"workflow_id":"w","params":[]}`, "Expected object"},
		{"start_run", `{"workflow_id":"w","on_live_match":"no"}`, "Expected one of use_existing, fail"},
		{"start_run_batch", `{"workflow_id":"w","items":[{}]}`, "Required at items[0].params"},
		{"create_workflow", `{"steps":[{"id":"a","description":"A","trust":"human_confirmed"}]}`, "Unknown argument 'trust' at steps[0]"},
		{"create_workflow", `{"steps":[],"extensions":"a.mjs"}`, "Unknown argument 'extensions'"},
		{"list_workflows", `{"all":true}`, "Unknown argument 'all'"},
		{"get_workflow_protocol", `{"workflow_id":"w"}`, "Error: Workflow not found: w"},
	} {
		if text, isError := a.text(c[0], "%s", c[1]); !isError || !strings.Contains(text, c[2]) {
			w.Errorf("%s %s: %s", c[0], c[1], text)
		}
	}
	a.call("start_run", `{"workflow_id":"w"}`).has("error_code=STATE_WORKFLOW_NOT_FOUND", "run_id=")
	for _, tool := range []string{"get_run_state", "advance_run", "abandon_run"} {
		a.call(tool, `{"run_id":"r"}`).has("status=error", "errors.0=Run not found: r")
	}
}

func mcpKeys(w *workshop) {
	w.registerCounter("counter", counterSteps)
	a := w.assistant(nil)
	start := func(more string) toolReply {
		return a.call("start_run", `{"workflow_id":"counter","idempotency_key":"k"%s}`, more)
	}
	run := start("").has("deduped=false").at("run_id")
	start("").has("deduped=true", "run_id="+run, "next_actions.0.instruction.params.command=note")
	start(`,"params":{"other":1}`).has("error_code=STATE_IDEMPOTENCY_KEY_USED")
	batch := a.call("start_run_batch", `{"workflow_id":"counter","on_live_match":"fail","items":[{"params":{},"idempotency_key":"k"},{"params":{"n":1}}]}`).
		has("failed.0.error_code=STATE_RUN_ALREADY_ACTIVE", "started.length=1", "started.0.next_actions.0.instruction.tool=advance_run")
	a.call("advance_run", `{"run_id":%q}`, batch.at("started.0.run_id")).has("chained_auto_steps.0.step=first")
	a.call("start_run_batch", `{"workflow_id":"counter","max_items":1e9,"items":[%s{"params":{}}]}`, strings.Repeat(`{"params":{}},`, 1000)).
		has("error_code=VALIDATION_BATCH_TOO_LARGE", "error_details.max_items=1000")

	a.call("abandon_run", `{"run_id":%q}`, run).has("run_phase=abandoned", "note~abandon is a kill")
	a.call("abandon_run", `{"run_id":%q}`, run).has("note~already abandoned")
	a.note(run).has("status=ok", "agent_action=stop")
	start("").has("deduped=true", "warnings~ended as 'abandoned'")
	start(`,"on_terminal_match":"rerun"`).has("deduped=false", "rerun_of="+run)
}

func mcpGates(w *workshop) {
	w.registerCounter("counter", counterSteps)
	a := w.assistant(nil)
	gate := a.note(a.counterAtNote()).has("status=confirm_required", "gate.display=Go on?", "next_actions.0.instruction.tool=submit_human_response")
	a.answer(gate, "approve").has("error_code=GATE_NOT_CONFIRMED", "run_phase=gate_waiting", "errors.0~realm run respond "+gate.at("run_id"))
	a.answer(gate, "maybe").has("errors.0~Choice 'maybe' is not valid")
	a.call("abandon_run", `{"run_id":%q}`, gate.at("run_id")).has("error_code=STATE_TRANSITION_DENIED")
	w.succeed("run", "respond", gate.at("run_id"), "--gate", gate.at("gate.gate_id"), "--choice", "approve")
	a.answer(gate, "reject").has("error_code=STATE_BLOCKED")
	a.call("advance_run", `{"run_id":%q}`, gate.at("run_id")).has("run_phase=completed")

	forms := make(chan *mcp.ElicitResult, 1)
	person := w.assistant(&mcp.ClientOptions{ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		if !strings.Contains(request.Params.Message, "Go on?") {
			w.Errorf("the form says %q", request.Params.Message)
		}
		return <-forms, nil
	}})
	gate = person.note(person.counterAtNote())
	forms <- &mcp.ElicitResult{Action: "decline"}
	person.answer(gate, "approve").has("error_code=GATE_NOT_CONFIRMED", "run_phase=gate_waiting")
	forms <- &mcp.ElicitResult{Action: "accept", Content: map[string]any{"choice": "reject"}}
	person.answer(gate, "approve").has("status=ok", "warnings~The person chose 'reject'", "gate_claim.proof=matched")
	person.call("get_run_state", `{"run_id":%q,"include_steps":true}`, gate.at("run_id")).
		has("skipped_steps.0=last", `steps.second.answers=[{"choice":"reject","answered_by":{"by":"mcp-elicitation","by_source":"stated"}}]`)

	relay := w.assistant(nil, "--gate-answers", "relayed")
	gate = relay.note(relay.counterAtNote())
	relay.answer(gate, "approve").has("status=ok", "command=second", "next_actions.0.instruction.tool=advance_run")
	relay.answer(gate, "approve").has("status=ok", "gate_claim.proof=spent")
}

func mcpModuleState(w *workshop) {
	w.registerCounter("counter", counterSteps)
	a := w.assistant(nil)
	// Of the calls that race on one run, one takes the step.
	var calls sync.WaitGroup
	var taken atomic.Int32
	runs := []string{a.counterAtNote(), a.counterAtNote(), a.counterAtNote()}
	for i := range 3 * len(runs) {
		calls.Go(func() {
			if reply := a.note(runs[i%len(runs)]); reply.at("status") != "blocked" {
				reply.has("gate.preview.calls=2")
				taken.Add(1)
			}
		})
	}
	if calls.Wait(); int(taken.Load()) != len(runs) {
		w.Errorf("%d answers were taken", taken.Load())
	}

	oldest, next := a.counterAtNote(), a.counterAtNote()
	for range 63 {
		a.call("create_workflow", `{"steps":[{"id":"a","description":"A"}]}`)
	}
	a.note(next).has("gate.preview.calls=2")
	a.note(oldest).has("gate.preview.calls=1")
}

func mcpLoading(w *workshop) {
	code := w.registerCounter("counter", counterSteps)
	write := func(path, text string) { w.must(os.WriteFile(path, []byte(text), 0o600)) }
	write(code, "throw new Error('boom');")
	a := w.assistant(nil)
	a.call("start_run", `{"workflow_id":"counter"}`).has("status=error", "errors.0~boom", "run_id=")
	write(code, counterCode)
	run := a.counterAtNote()
	write(code, "throw new Error('boom');")
	a.counterAtNote()

	blocked := w.assistant(nil, "--no-extensions")
	reply := blocked.call("start_run", `{"workflow_id":"counter"}`).has("status=ok", "warnings.0~Step 'first' is blocked")
	blocked.call("get_run_state", `{"run_id":%q}`, reply.at("run_id")).has("next_actions_status=blocked_on_capability")

	other := filepath.Join(w.TempDir(), "other.mjs")
	write(other, strings.Replace(counterCode, "= 0", "= 40", 1))
	replaced := w.assistant(nil, "--extensions-module", other)
	replaced.note(replaced.counterAtNote()).has("gate.preview.calls=42")

	w.registerCounter("counter", "\n  only: { description: Count., execution: auto, handler: count }")
	a.call("start_run", `{"workflow_id":"counter"}`).has("run_phase=completed")
	a.note(run).has("gate.step_name=second")
}

func mcpOwnWorkflows(w *workshop) {
	const plan = `{"steps":[{"id":"b","description":"B é 😀","input_schema":{"type":"object","required":["n"],"properties":{"n":{"type":"number"}}}},
		{"id":"a","description":"A","depends_on":["b"]}],"metadata":{"name":"My plan!","task_description":"Do it."}}`
	a := w.assistant(nil, "--extensions-module", "absent.mjs") // any load would fail
	made := a.call("create_workflow", plan).has("status=ok", "data.workflow_id~my-plan-", "next_actions.0.human_readable=Execute step 'b': B é 😀")
	id := made.at("data.workflow_id")
	a.call("create_workflow", plan).has("data.workflow_id="+id, "deduped=false")
	a.call("get_workflow_protocol", `{"workflow_id":%q}`, id).has("quick_start=Do it.")
	a.call("execute_step", `{"run_id":%q,"command":"a"}`, made.at("run_id")).has("status=blocked", "blocked_reason.eligible_steps.0=b")
	a.call("execute_step", `{"run_id":%q,"command":"b","params":{"n":1}}`, made.at("run_id")).has("status=ok")
	w.succeed("agent", "--run-id", made.at("run_id"), "--answer", "a={}")

	for steps, why := range map[string]string{
		``: "at least one", `{"id":"a","description":"A"},{"id":"a","description":"A"}`: "Duplicate step id: 'a'",
		`{"id":"","description":"A"}`:                               "must not be empty",
		`{"id":"a","description":"A","depends_on":["a"]}`:           "appears earlier",
		`{"id":"a","description":"A","input_schema":{"type":"no"}}`: "input_schema",
	} {
		a.call("create_workflow", `{"steps":[%s]}`, steps).has("agent_action=provide_input", "errors.0~"+why)
	}
	w.registerCounter(id, counterSteps)
	a.call("create_workflow", plan).has("errors.0~Another workflow is registered")
	a.call("list_workflows", `{}`).has("workflows.length=1", "workflows.0.name=Counter")
}

func mcpTraces(w *workshop) {
	a := w.assistant(nil)
	run := a.call("create_workflow", `{"steps":[{"id":"a","description":"A"}]}`).at("run_id")
	trace := func(entries, more string) toolReply {
		return a.call("append_trace", `{"run_id":%q,"step_id":"a","entries":[%s]%s}`, run, entries, more)
	}
	trace(`{"event":"anybody"}`, "").has("buffer_count=1")
	trace(`{"event":"mine","data":{"z":1,"a":2}}`, `,"writer_nonce":"me"`).has("buffer_count=2")
	trace(`{"event":"theirs"}`, `,"writer_nonce":"them"`).has("file_count=3")
	trace(strings.Repeat(`{"event":"e"},`, 99)+`{"event":"e"}`, "").has("error_code=BUFFER_FULL")
	w.must(a.process.Process.Kill())

	a = w.assistant(nil)
	a.call("execute_step", `{"run_id":%q,"command":"a","writer_nonce":"me","trace":[{"event":"last"}]}`, run).
		has("adopted_own=1", "adopted_anonymous=1", "preserved_foreign=1")
	const want = `[{"seq":1,"event":"anybody"},{"seq":2,"event":"mine","data":{"z":1,"a":2}},{"seq":3,"event":"last"}]`
	if got := w.stored().Evidence[0].TraceEntries.String(); got != want {
		w.Errorf("the trace is %s", got)
	}
	trace(`{"event":"late"}`, "").has("errors.0=Step 'a' has already completed.")
	w.succeed("run", "verify", run)
}

func mcpStopping(w *workshop) {
	if runtime.GOOS == "windows" {
		w.Skip("Windows cannot send SIGTERM")
	}
	w.registerCounter("slow", "\n  wait: { description: Wait., execution: auto, handler: wait }")
	for _, c := range []struct {
		signal      bool
		ms          int
		grace, want string
	}{
		{false, 200, "5m", "run_phase=completed"},
		{true, 200, "5m", "run_phase=completed"},
		{true, 3_000_000, "1ms", "errors.0~The server is stopping"},
	} {
		server := w.command("mcp", "--shutdown-timeout", c.grace)
		var stdout strings.Builder
		server.Stdout = &stdout
		stdin, err := server.StdinPipe()
		w.must(err)
		stderr, err := server.StderrPipe()
		w.must(err)
		w.must(server.Start())
		_, err = fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"start_run","arguments":{"workflow_id":"slow","params":{"ms":%d}}}}
`, c.ms)
		if w.must(err); c.signal {
			if line, _ := bufio.NewReader(stderr).ReadString('\n'); line != "[extension] waiting\n" {
				w.Fatalf("stderr has %q", line)
			}
			w.must(server.Process.Signal(syscall.SIGTERM))
		} else {
			w.must(stdin.Close())
		}
		_, _ = io.Copy(io.Discard, stderr)
		w.must(server.Wait())
		lines := strings.Split(strings.TrimSpace(stdout.String()), "\n")
		if len(lines) != 2 {
			w.Fatalf("stdout has:\n%s", stdout.String())
		}
		message, err := jsonv.Parse(lines[1])
		w.must(err)
		envelope, err := jsonv.Parse(message.Lookup("result", "content", "0", "text").Text())
		w.must(err)
		if reply := (toolReply{w, envelope}).has(c.want); c.grace == "1ms" {
			w.assistant(nil).call("get_run_state", `{"run_id":%q}`, reply.at("run_id")).has("next_actions_status=claim_stale", "stuck_claims.0.step=wait")
		}
	}
}
