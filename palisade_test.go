package palisade_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/palisade-dev/palisade"
	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/memory"
	"github.com/palisade-dev/palisade/store/postgres"
)

const (
	header = "id: shop\nname: Shop\nversion: 1\n"
	inGo   = "steps:\n  work: { description: Work., execution: auto, handler: go }\n"
	inJS   = "extensions: ./code.mjs\nsteps:\n  work: { description: Work., execution: auto, handler: js }\n"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// project returns a folder with a workflow, and a handler named js that has the given body.
func project(t *testing.T, workflow, body string) string {
	folder := t.TempDir()
	write(t, filepath.Join(folder, "workflow.yaml"), header+workflow)
	write(t, filepath.Join(folder, "code.mjs"), `import fs from "node:fs";
let calls = 0;
export default { handlers: { js: { execute({ params }) { `+body+` } } } };`)
	return folder
}

func only(handler palisade.Handler) map[string]palisade.Handler {
	return map[string]palisade.Handler{"go": handler}
}

func echo(_ context.Context, call palisade.Call) (any, error) { return call.Params, nil }

func load(t *testing.T, folder string, opts palisade.Options) *palisade.Workflow {
	t.Helper()
	if opts.Store == nil {
		opts.Store = memory.New()
	}
	workflow, err := palisade.Load(t.Context(), folder, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(workflow.Close)
	return workflow
}

func driven(t *testing.T, workflow *palisade.Workflow, params any) *palisade.Run {
	run := must(workflow.Start(t.Context(), params))
	t.Cleanup(run.Close)
	must(run.Drive(t.Context()))
	return run
}

func fileStore(t *testing.T) *store.File {
	runs := store.NewFile(filepath.Join(t.TempDir(), "runs.bolt"), store.DefaultPatience)
	t.Cleanup(runs.Close)
	return runs
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v, want one with %q", err, text)
	}
}

func TestRunsMixGoAndJavaScriptAndShareNoState(t *testing.T) {
	folder := project(t, inJS+"  then: { description: Then., execution: auto, handler: go, depends_on: [work], config: { k: 1 } }\n",
		"return { data: { n: params.n, calls: ++calls } };")
	workflow := load(t, folder, palisade.Options{Handlers: only(func(_ context.Context, call palisade.Call) (any, error) {
		return call.Resources.Get("work").With(jsonv.F("run", jsonv.String(call.RunID)), jsonv.F("k", call.Config.Get("k"))), nil
	})})
	var runs sync.WaitGroup
	for n := range 4 {
		runs.Go(func() {
			run := driven(t, workflow, map[string]int{"n": n})
			var got struct {
				N, Calls, K int
				Run         string
			}
			if err := run.Output("then").Decode(&got); err != nil || got.N != n || got.Calls != 1 || got.K != 1 || got.Run != run.Record().ID {
				t.Errorf("run %d gave %+v, %v", n, got, err)
			}
		})
	}
	runs.Wait()
}

func TestWhatAGoHandlerReturns(t *testing.T) {
	folder := project(t, "steps:\n  work: { description: Work., execution: auto, handler: go, timeout_seconds: 1 }\n", "")
	for name, c := range map[string]struct {
		output      any
		err         error
		act         func(context.Context) error
		phase, want string
	}{
		"nothing":       {phase: "completed", want: `"output_summary":{}`},
		"a struct":      {output: struct{ B, A int }{1, 2}, phase: "completed", want: `"output_summary":{"B":1,"A":2}`},
		"a warning":     {output: engine.HandlerResult{Warn: new("low")}, phase: "completed", want: `"warn":"low"`},
		"an abort":      {output: engine.HandlerResult{Abort: new("closed")}, phase: "aborted", want: "closed"},
		"a number":      {output: 6, phase: "failed", want: "its output must be a JSON object, got number"},
		"a channel":     {output: make(chan int), phase: "failed", want: "its output cannot be written as JSON"},
		"an error":      {err: errors.New("no stock"), phase: "failed", want: "no stock"},
		"a coded error": {err: &engine.Error{Message: "slow", Code: "BUSY"}, phase: "failed", want: `"error_code":"BUSY"`},
		"a panic":       {act: func(context.Context) error { panic("broken") }, phase: "failed", want: "palisade_test.go:"},
		"too late":      {act: func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, phase: "failed", want: engine.CodeStepTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			run := driven(t, load(t, folder, palisade.Options{Handlers: only(func(ctx context.Context, _ palisade.Call) (any, error) {
				if c.act != nil {
					return nil, c.act(ctx)
				}
				return c.output, c.err
			})}), nil)
			evidence := must(jsonv.From(run.Record().Evidence)).String()
			if string(run.Record().Phase) != c.phase || !strings.Contains(evidence, c.want) || run.Output("work").IsZero() == (c.phase == "completed") {
				t.Errorf("%s with %s", run.Record().Phase, evidence)
			}
		})
	}
}

func TestDriveRunsTheRecoverySteps(t *testing.T) {
	folder := project(t, inGo+"  mend: { description: Mend., execution: auto, depends_on: [work], trigger_rule: one_failed }\n", "")
	run := driven(t, load(t, folder, palisade.Options{Handlers: only(func(context.Context, palisade.Call) (any, error) { return nil, os.ErrClosed })}), nil)
	if run.Record().Phase != "completed" || run.Record().State("mend") != record.Completed {
		t.Errorf("the run is %s", run.Record().Phase)
	}
}

func TestAnswersAndGatesOutlastAnEditAndAProcess(t *testing.T) {
	const steps = `steps:
  judge:
    description: Judge.
    execution: agent
    prompt: Judge {{ run.params.lot }}.
    input_schema: { type: object, required: [grade] }
  sign: { description: Sign., execution: auto, depends_on: [judge], trust: human_confirmed }
  work: { description: Work., execution: auto, depends_on: [sign], handler: go, input_map: { by: context.resources.sign.choice } }
`
	ctx, folder, runs := t.Context(), project(t, steps, ""), fileStore(t)
	run := driven(t, load(t, folder, palisade.Options{Store: runs, Handlers: only(echo)}), map[string]string{"lot": "L-7"})
	if next := must(run.Drive(ctx)); next.Need != engine.NeedAnswer || must(run.Prompt(next.Step)) != "Judge L-7." {
		t.Fatalf("the run needs %+v", next)
	}
	wantError(t, run.Answer(ctx, "judge", nil), "Invalid input for step 'judge'")
	wantError(t, run.Answer(ctx, "work", nil), "'work' is not an agent step")
	if err := run.Answer(ctx, "judge", map[string]string{"grade": "B"}); err != nil {
		t.Fatal(err)
	}
	wantError(t, run.Answer(ctx, "judge", map[string]string{"grade": "C"}), "not eligible")
	runs.Close()

	write(t, filepath.Join(folder, "workflow.yaml"), header+inGo)
	again := store.NewFile(runs.String(), store.DefaultPatience)
	defer again.Close()
	edited := load(t, folder, palisade.Options{Store: again, Handlers: only(echo)})
	run = must(edited.Open(ctx, run.Record().ID))
	defer run.Close()
	gate := run.Record().PendingGate.ID
	wantError(t, run.Respond(ctx, engine.Choice{GateID: gate, Choice: "maybe"}), "Choice 'maybe' is not valid")
	if err := run.Respond(ctx, engine.Choice{GateID: gate, Choice: "approve"}); err != nil {
		t.Fatal(err)
	}
	wantError(t, run.Respond(ctx, engine.Choice{GateID: gate, Choice: "reject"}), "was not recorded")
	if next := must(run.Drive(ctx)); next.Need != engine.NeedNothing || run.Output("work").String() != `{"by":"approve"}` || run.Output("sign").Get("choice").Text() != "approve" {
		t.Errorf("the run needs %+v, with %s and %s", next, run.Output("sign"), run.Output("work"))
	}
	if _, err := edited.Open(ctx, "unknown"); !errors.Is(err, record.ErrNotFound) {
		t.Errorf("an unknown run gives %v", err)
	}
}

func TestThePolicyHoldsAndNoGrantCoversTheProgramsOwnFiles(t *testing.T) {
	folder := project(t, inJS, `console.log("\x1b[2J"); return { data: { text: fs.readFileSync(params.path, "utf8") } };`)
	runs := fileStore(t)
	outside := filepath.Dir(runs.String())
	rates, policyFile := write(t, filepath.Join(outside, "rates.csv"), "7"), write(t, filepath.Join(outside, "policy.yaml"), "version: 1\nallow: { read: [.] }\n")
	effects := filepath.Join(outside, "effects.jsonl")
	var log strings.Builder
	read := func(opts palisade.Options, path string) string {
		opts.Store, opts.Log = runs, &log
		return driven(t, load(t, folder, opts), map[string]string{"path": path}).Output("work").Get("text").String()
	}
	missing := jsonv.Value{}.String()
	if got := read(palisade.Options{}, rates); got != missing || !strings.Contains(log.String(), "Not allowed to read") {
		t.Errorf("with no grant it read %s, and logged %s", got, &log)
	}
	for _, opts := range []palisade.Options{{Policy: policy.Policy{Read: []string{outside}}}, {PolicyFile: policyFile}} {
		if got := read(opts, rates); got != `"7"` {
			t.Errorf("with %+v it read %s", opts, got)
		}
	}
	for _, own := range []string{runs.String(), policyFile, effects} {
		if got := read(palisade.Options{PolicyFile: policyFile}, own); got != missing {
			t.Errorf("it read %s", own)
		}
	}
	if !strings.Contains(log.String(), `[extension] \u001b[2J`) || !strings.Contains(string(must(os.ReadFile(effects))), "rates.csv") {
		t.Errorf("the log is %q", &log)
	}
}

func TestTheDatabasesPasswordIsHidden(t *testing.T) {
	t.Setenv("PGPASSWORD", "kiln-7-kiln")
	t.Setenv("REGION", "north")
	folder := project(t, inJS, "")
	write(t, filepath.Join(folder, "code.mjs"), "throw new Error(`saw ${process.env.REGION} and ${process.env.PGPASSWORD}`);")
	runs := must(postgres.New("postgres:///realm?host=" + t.TempDir())) // loading connects to nothing
	defer runs.Close()
	opts := palisade.Options{Store: runs, Policy: policy.Policy{AllowAll: true}}
	_, err := palisade.Load(t.Context(), folder, opts)
	wantError(t, err, "Options.EffectLog is required")
	opts.EffectLog = filepath.Join(t.TempDir(), "effects.jsonl")
	_, err = palisade.Load(t.Context(), folder, opts)
	wantError(t, err, "saw north and undefined")
}

func TestOneLimitLeavesTheOthersAtTheirDefaults(t *testing.T) {
	workflow := load(t, project(t, inJS, "for (;;);"), palisade.Options{Limits: policy.Limits{CPU: 50 * time.Millisecond}})
	if entry := driven(t, workflow, nil).Record().Evidence[0]; entry.ErrorCode != engine.CodeLimitExceeded || !strings.Contains(entry.Error, "50ms") {
		t.Errorf("the step ended with %s", entry.Error)
	}
}

func TestLoadRefuses(t *testing.T) {
	runs, folder := memory.New(), project(t, inJS+"  then: { description: Then., execution: auto, handler: go }\n", "")
	for want, opts := range map[string]palisade.Options{
		"Options.Store is required":                 {},
		"step 'then' can never run":                 {Store: runs},
		"'js' is given both in Go and by":           {Store: runs, Handlers: map[string]palisade.Handler{"js": echo}},
		"'https://a.example' in Policy.Net":         {Store: runs, Policy: policy.Policy{Net: []string{"https://a.example"}}},
		"in Policy.Require":                         {Store: runs, Policy: policy.Policy{Require: []string{"effect.kind != 'network'"}}},
		"'cookie' in Policy.Secrets":                {Store: runs, Policy: policy.Policy{Secrets: map[string]policy.Secret{"KEY": {In: []string{"cookie"}}}}},
		"pin":                                       {Store: runs, Policy: policy.Policy{Pin: []string{"sha256:" + strings.Repeat("0", 64)}}},
		filepath.Join(folder, "no-such-policy.yml"): {Store: runs, PolicyFile: filepath.Join(folder, "no-such-policy.yml")},
	} {
		_, err := palisade.Load(t.Context(), folder, opts)
		wantError(t, err, want)
	}
}
