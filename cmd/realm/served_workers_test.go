package main

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/palisade-dev/palisade/internal/testpostgres"
)

func TestServeWithWorkers(t *testing.T) {
	cache := t.TempDir()
	for name, test := range map[string]func(*workshop){
		"refunds": handedRefunds, "gates": handedGates, "no worker": handedToNobody, "two servers": handedByTwo,
		"others' runs": handedOthersRuns, "slow step": handedSlowStep, "context": handedContext, "flags": handedFlags, "same replies": handedSameReplies,
	} {
		t.Run(name, func(t *testing.T) {
			test(&workshop{T: t, cache: cache, scratch: t.TempDir(), database: testpostgres.Database(t)})
		})
	}
}

// remoteAssistant is a client of a new `realm serve`, which waits long for workers unless flags say otherwise.
func (w *workshop) remoteAssistant(flags ...string) (*assistant, *servedRealm) {
	w.Helper()
	s := w.startServe(append([]string{"--dev", "--gate-answers", "relayed", "--worker-wait", "2m"}, flags...)...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(w.Context(), &mcp.StreamableClientTransport{Endpoint: s.url}, nil)
	w.must(err)
	w.Cleanup(func() { _ = session.Close() })
	return &assistant{workshop: w, session: session}, s
}

func (w *workshop) workFor(args ...string) {
	w.Helper()
	worker := w.command(append([]string{"worker"}, args...)...)
	var stderr strings.Builder
	worker.Stderr = &stderr
	stdout, err := worker.StdoutPipe()
	w.must(err)
	w.must(worker.Start())
	w.Cleanup(func() { // the test's context has killed it
		if _ = worker.Wait(); w.Failed() {
			w.Logf("the worker's log:\n%s", stderr.String())
		}
	})
	_, err = bufio.NewReader(stdout).ReadString('\n')
	w.must(err)
}

func (w *workshop) poll(what string, done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("still waiting for %s", what)
		}
	}
}

func handedRefunds(w *workshop) {
	const folder = "../../examples/refund"
	w.succeed("workflow", "register", folder)
	w.workFor(folder)
	a, _ := w.remoteAssistant()
	assess := func(answer string) toolReply {
		run := a.call("start_run", `{"workflow_id":"refund"}`).has("run_version=0", "queued=null", "next_actions.length=1").at("run_id")
		return a.call("execute_step", `{"run_id":%q,"command":"assess","params":%s}`, run, answer)
	}
	paid := assess(`{"risk":"low","amount":20}`).has("status=ok", "run_phase=completed", "agent_action=stop", "next_actions=[]",
		"guards.0.outcome=pass", "chained_auto_steps.length=3", "chained_auto_steps.1.step=pay", "context_hint~Step 'assess' completed.")
	a.call("get_run_state", `{"run_id":%q,"include_steps":true}`, paid.at("run_id")).has("cleanup_pending=null",
		"steps.assess.attempts.0.driven_by.channel=mcp-http", "steps.pay.attempts.0.driven_by.channel=worker", "steps.close_books.attempts.0.driven_by.channel=worker")
	w.succeed("run", "verify", paid.at("run_id"))
	a.call("advance_run", `{"run_id":%q}`, paid.at("run_id")).has("status=ok", "agent_action=stop", "context_hint~nothing ran")
	assess(`{"risk":"high","amount":20}`).has("run_phase=aborted", "ended_by.reason=A person must handle this refund.", "context_hint~aborted the run", "queued=null")
	assess(`{"risk":"none"}`).has("error_code=VALIDATION_INPUT_SCHEMA", "error_details.rejections=1", "next_actions.length=1")

	local := w.assistant(nil)
	want := local.call("execute_step", `{"run_id":%q,"command":"assess","params":{"risk":"low","amount":500}}`,
		local.call("start_run", `{"workflow_id":"refund"}`).at("run_id")).has("status=error")
	failed := assess(`{"risk":"low","amount":500}`).has("status=error", "stopped_step=pay", "errors="+want.at("errors"), "error_code="+want.at("error_code"),
		"warnings~was recorded", "run_phase=completed", "chained_auto_steps~open_ticket", "agent_action=stop")
	a.call("advance_run", `{"run_id":%q}`, failed.at("run_id")).has("status=ok", "warnings.0=Step 'pay' failed earlier: "+want.at("errors.0"))
}

// Whoever runs a step, an assistant is told the same.
func handedSameReplies(w *workshop) {
	code := w.registerCounter("counter", `
  note: { description: Note., execution: agent }
  act: { description: Act., execution: auto, handler: act, depends_on: [note], retry: { max_attempts: 2, backoff: fixed, base_delay_ms: 1 } }
  sure: { description: Check., execution: guard, depends_on: [act], abort_unless: ["act.how != 'doubt'"] }
  more: { description: More., execution: auto, depends_on: [sure], preconditions: ["act.how != 'early'"] }
  tidy: { description: Tidy., execution: finalizer, on_outcome: always, handler: tidy }`)
	w.must(os.WriteFile(code, []byte(`import { WorkflowError } from '@sensigo/realm';
export default { handlers: {
  act: { execute(_, { run_params: { how } }) {
    if (how === 'throw') throw new Error('broke');
    if (how === 'flaky') throw new WorkflowError('busy', { code: 'SERVICE_RATE_LIMITED', category: 'SERVICE', agentAction: 'stop', retryable: true });
    return how === 'abort' ? { abort: { message: 'enough' } } : { data: { how }, warn: how === 'warn' ? { message: 'odd' } : undefined };
  } },
  tidy: { execute(_, { run_params: { how } }) { if (how === 'messy') throw new Error('messy'); return { data: {} }; } },
} };`), 0o600))
	w.workFor(filepath.Dir(code))
	remote, _ := w.remoteAssistant()
	local := w.assistant(nil)
	for how, phase := range map[string]string{
		"well": "completed", "warn": "completed", "messy": "completed", "throw": "failed", "flaky": "failed", "abort": "aborted", "doubt": "aborted", "early": "running",
	} {
		var replies []string
		for _, a := range []*assistant{local, remote} {
			run := a.call("start_run", `{"workflow_id":"counter","params":{"how":%q}}`, how).at("run_id")
			reply := a.note(run).has("run_phase=" + phase)
			replies = append(replies, strings.ReplaceAll(reply.value.Without("run_version", "error_details").String(), run, "RUN"))
		}
		if replies[0] != replies[1] {
			w.Errorf("%s: driven in place, and by a worker:\n%s\n%s", how, replies[0], replies[1])
		}
	}
}

func handedGates(w *workshop) {
	w.workFor(filepath.Dir(w.registerCounter("counter", counterSteps)))
	a, s := w.remoteAssistant()
	gate := a.note(a.counterAtNote()).has("status=confirm_required", "gate.display=Go on?", "next_actions.0.instruction.tool=submit_human_response")
	a.answer(gate, "approve").has("status=ok", "run_phase=completed", "gate_claim.proof=matched", "gate_claim.opened_by.channel=worker")
	a.answer(gate, "approve").has("status=ok", "gate_claim.proof=spent")

	batch := a.call("start_run_batch", `{"workflow_id":"counter","items":[{"params":{}},{"params":{}}]}`).has("started.1.next_actions.0.instruction.tool=advance_run")
	a.call("advance_run", `{"run_id":%q}`, batch.at("started.1.run_id")).has("next_actions.length=1", "next_actions.0.instruction.params.command=note")

	w.workFor(filepath.Dir(w.registerCounter("asks", `
  note: { description: Note., execution: agent, trust: human_confirmed, gate: { timeout_seconds: 1, on_expiry: settle_default, default_choice: approve } }
  last: { description: Count., execution: auto, handler: count, depends_on: [note] }`)))
	run := a.call("start_run", `{"workflow_id":"asks"}`).at("run_id")
	a.note(run).has("status=confirm_required", "gate.step_name=note")
	w.poll("a worker to expire the gate", func() bool {
		return a.call("get_run_state", `{"run_id":%q}`, run).at("run_phase") == "completed"
	})
	if s.stop(); strings.Contains(s.log(), "[extension]") {
		w.Errorf("serve ran code:\n%s", s.log())
	}
}

func handedToNobody(w *workshop) {
	code := w.registerCounter("counter", counterSteps)
	w.must(os.Rename(code, code+".away")) // any load would fail
	a, _ := w.remoteAssistant("--worker-wait", "20ms")
	queued := []string{"status=ok", "queued=true", "agent_action=wait_and_proceed", "context_hint~realm worker", "next_actions.length=1", "next_actions.0.instruction.tool=advance_run"}
	run := a.call("start_run", `{"workflow_id":"counter"}`).has(queued...).at("run_id")
	a.call("advance_run", `{"run_id":%q}`, run).has(queued...)
	a.call("execute_step", `{"run_id":%q,"command":"first"}`, run).has(queued...)
	a.call("execute_step", `{"run_id":%q,"command":"first","params":{"n":1}}`, run).has("status=error", "errors.0~takes no input", "run_version=0")
	a.note(run).has("status=blocked", "queued=true")
	a.call("get_run_state", `{"run_id":%q}`, run).has("next_actions_status=advance_owed", "capability_blocks=null")

	own := a.call("create_workflow", `{"steps":[{"id":"a","description":"A"}]}`).at("run_id")
	a.call("execute_step", `{"run_id":%q,"command":"a"}`, own).has("run_phase=completed", "queued=null")

	w.must(os.Rename(code+".away", code))
	w.workFor(filepath.Dir(code))
	patient, _ := w.remoteAssistant()
	patient.call("advance_run", `{"run_id":%q}`, run).has("queued=null", "next_actions.0.instruction.params.command=note")
}

func handedByTwo(w *workshop) {
	w.workFor(filepath.Dir(w.registerCounter("counter", counterSteps)))
	one, _ := w.remoteAssistant()
	two, _ := w.remoteAssistant()
	for range 5 {
		run := one.counterAtNote()
		var calls sync.WaitGroup
		var taken atomic.Int32
		for _, a := range []*assistant{one, two, one, two} {
			calls.Go(func() {
				if reply := a.note(run); reply.at("status") == "blocked" {
					reply.has("adopted_own=null")
				} else {
					reply.has("gate.step_name=second")
					taken.Add(1)
				}
			})
		}
		if calls.Wait(); taken.Load() != 1 {
			w.Errorf("%d answers were taken", taken.Load())
		}
	}
}

// A run that was started elsewhere has grants that no worker is known to have.
func handedOthersRuns(w *workshop) {
	w.workFor(filepath.Dir(w.registerCounter("counter", counterSteps)))
	local := w.assistant(nil)
	run := local.counterAtNote()
	a, s := w.remoteAssistant()
	a.note(run).has("status=ok", "queued=null", "next_actions=[]", "context_hint~realm run advance "+run)
	a.call("advance_run", `{"run_id":%q}`, run).has("status=error", "agent_action=wait_for_human")
	local.call("advance_run", `{"run_id":%q}`, run).has("gate.step_name=second")
	s.stop()
}

func handedSlowStep(w *workshop) {
	w.workFor(filepath.Dir(w.registerCounter("slow", "\n  wait: { description: Wait., execution: auto, handler: wait }\n  note: { description: Note., execution: agent }")))
	a, s := w.remoteAssistant()
	a.call("start_run", `{"workflow_id":"slow","params":{"ms":300}}`).has("chained_auto_steps.0.step=wait", "next_actions.length=1")

	const endless = `{"workflow_id":"slow","params":{"ms":3000000},"idempotency_key":"k"}`
	hasty, _ := w.remoteAssistant("--worker-wait", "20ms")
	run := hasty.call("start_run", endless).has("queued=true").at("run_id")
	w.poll("the step to begin", func() bool {
		return strings.Contains(hasty.call("advance_run", `{"run_id":%q}`, run).at("context_hint"), "A worker is still running 'wait'.")
	})

	// A server that stops tells a waiting call that its answer is stored.
	var call sync.WaitGroup
	call.Go(func() { a.note(run).has("status=ok", "queued=true", "context_hint~Step 'note' completed.") })
	w.poll("the answer", func() bool {
		return hasty.call("get_run_state", `{"run_id":%q}`, run).at("completed_steps.0") == "note"
	})
	s.stop()
	call.Wait()
}

func handedContext(w *workshop) {
	folder := filepath.Join(w.TempDir(), "project")
	w.must(os.Mkdir(folder, 0o700))
	for name, text := range map[string]string{"package.json": "{}", "tone.md": "Be brief.", "workflow.yaml": `id: toned
name: Toned
version: 1
workflow_context: { tone: { source: { path: ./tone.md } } }
steps:
  note: { description: Note., execution: agent, prompt: "{{ workflow.context.tone }}" }`} {
		w.must(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	w.succeed("workflow", "register", folder)
	a, _ := w.remoteAssistant()
	run := a.call("start_run", `{"workflow_id":"toned"}`).has("next_actions.0.prompt~Be brief.").at("run_id")

	w.must(os.Rename(folder, folder+".away"))
	elsewhere, _ := w.remoteAssistant()
	elsewhere.call("start_run", `{"workflow_id":"toned"}`).has("status=error", "run_id=", "errors.0~needs the project")
	elsewhere.note(run).has("run_phase=completed")
}

func handedFlags(w *workshop) {
	_, s := w.remoteAssistant("--allow-env", "REGION", "--max-output", "1MiB")
	s.awaitLog("Give --allow-env to realm worker.")
	if output, err := w.command("serve", "--dev", "--no-extensions").CombinedOutput(); err == nil || !strings.Contains(string(output), "workers choose what code runs") {
		w.Errorf("%v: %s", err, output)
	}
}
