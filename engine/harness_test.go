package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/store"
)

type handler func(context.Context, engine.HandlerCall) (engine.HandlerResult, error)

// code is a project's extensions, written in Go.
type code struct {
	handlers map[string]handler
	adapter  func(engine.AdapterCall) (engine.AdapterResult, error) // named crm

	mu    sync.Mutex
	calls []string
}

func newCode() *code {
	return &code{handlers: map[string]handler{
		"echo": func(_ context.Context, call engine.HandlerCall) (engine.HandlerResult, error) {
			return engine.HandlerResult{Data: call.Params}, nil
		},
		"fail": func(context.Context, engine.HandlerCall) (engine.HandlerResult, error) {
			return engine.HandlerResult{}, errors.New("boom")
		},
		"abort": func(context.Context, engine.HandlerCall) (engine.HandlerResult, error) {
			return engine.HandlerResult{Abort: new("enough")}, nil
		},
	}}
}

func (c *code) HasHandler(name string) bool      { return c.handlers[name] != nil }
func (c *code) NewSession(string) engine.Session { return c }
func (c *code) Close()                           {}

func (c *code) Adapter(name string) (engine.AdapterInfo, bool) {
	return engine.AdapterInfo{DefaultRetryAfterSeconds: 7}, name == "crm" && c.adapter != nil
}

func (c *code) note(step string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, step)
}

func (c *code) CallHandler(ctx context.Context, call engine.HandlerCall) (engine.HandlerResult, record.Report, error) {
	c.note(call.Step)
	result, err := c.handlers[call.Handler](ctx, call)
	return result, record.Report{CPUMillis: 1}, err
}

func (c *code) CallAdapter(_ context.Context, call engine.AdapterCall) (engine.AdapterResult, record.Report, error) {
	c.note(call.Step)
	result, err := c.adapter(call)
	return result, record.Report{}, err
}

// clock moves only when something sleeps.
type clock struct {
	mu     sync.Mutex
	now    time.Time
	slept  []time.Duration
	timers map[*func()]time.Time
}

func (c *clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

func (c *clock) Sleep(ctx context.Context, d time.Duration) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slept = append(c.slept, d)
	until := c.now.Add(d)
	for f, at := range c.timers {
		if !at.After(until) {
			until = at
			(*f)()
			delete(c.timers, f)
		}
	}
	c.now = until
	return context.Cause(ctx)
}

func (c *clock) AfterFunc(d time.Duration, f func()) func() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timers[&f] = c.now.Add(d)
	return func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.timers, &f)
		return true
	}
}

// rig is a workflow file, its code and a store.
type rig struct {
	*testing.T
	*code
	clock  *clock
	config engine.Config
	dir    string
}

// newRig loads a workflow made of top and steps. A step written on one line as
// "name: {" gets a description.
func newRig(t *testing.T, top, steps string) *rig {
	t.Helper()
	r := &rig{T: t, code: newCode(), dir: t.TempDir()}
	r.clock = &clock{now: time.Date(2027, 3, 9, 8, 0, 0, 0, time.UTC), timers: map[*func()]time.Time{}}
	r.handlers["hang"] = func(ctx context.Context, _ engine.HandlerCall) (engine.HandlerResult, error) {
		return engine.HandlerResult{}, r.clock.Sleep(ctx, 1000*time.Hour)
	}
	r.config = engine.Config{
		Definition: load(t, r.dir, top, steps), Store: r.newStore(), Extensions: r.code, Clock: r.clock, ReadFile: os.ReadFile,
	}
	return r
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func load(t fataler, dir, top, steps string) *workflow.Definition {
	t.Helper()
	var file strings.Builder
	file.WriteString("id: flow\nname: Flow\nversion: 1\n" + top + "\nsteps:\n")
	for line := range strings.Lines(strings.TrimSpace(steps)) {
		file.WriteString("  " + strings.Replace(strings.TrimSpace(line), ": {", ": {description: d, ", 1) + "\n")
	}
	path := filepath.Join(dir, "workflow.yaml")
	check(t, os.WriteFile(path, []byte(file.String()), 0o600))
	definition, err := workflow.Load(path, workflow.Options{ReadFile: os.ReadFile, TrustRoot: dir})
	check(t, err)
	return definition
}

// newStore opens the rig's store as another process would.
func (r *rig) newStore() store.Store {
	s := store.NewFile(filepath.Join(r.dir, "runs.bolt"), time.Minute)
	r.Cleanup(s.Close)
	return s
}

// start creates a run. When the test ends, the stored run must equal the driver's.
func (r *rig) start(params string) *engine.Driver {
	r.Helper()
	d, err := engine.New(r.config).Start(r.Context(), engine.StartOptions{Params: parse(params)})
	check(r, err)
	reader := r.newStore()
	r.Cleanup(func() {
		changes, err := reader.Changes(context.Background(), d.Record().ID, 0)
		check(r, err)
		stored, err := record.Fold(changes[:d.Record().Version+1])
		check(r, err)
		equal(r, "stored run", marshal(stored), marshal(d.Record()))
	})
	return d
}

// join opens a run as another process does, from the stored definition.
func (r *rig) join(d *engine.Driver) *engine.Driver {
	r.Helper()
	config := r.config
	runs := r.newStore()
	document, err := runs.Definition(r.Context(), d.Record().DefinitionHash)
	check(r, err)
	config.Store = runs
	config.Definition, err = workflow.FromStored(parse(string(document)))
	check(r, err)
	other, err := engine.New(config).Open(r.Context(), d.Record().ID)
	check(r, err)
	return other
}

func (r *rig) must(reply engine.Reply, err error) engine.Reply {
	r.Helper()
	check(r, err)
	return reply
}

func (r *rig) advance(d *engine.Driver) engine.Reply {
	r.Helper()
	return r.must(d.Advance(r.Context()))
}

func (r *rig) answer(d *engine.Driver, step, value string) engine.Reply {
	r.Helper()
	return r.must(d.Execute(r.Context(), step, engine.Answer{Value: parse(value), By: "operator"}))
}

func (r *rig) respond(d *engine.Driver, gateID, choice string) engine.Reply {
	r.Helper()
	return r.must(d.Respond(r.Context(), engine.Choice{GateID: gateID, Choice: choice, By: "Ada"}))
}

// finish advances past failures.
func (r *rig) finish(d *engine.Driver) engine.Reply {
	r.Helper()
	for range 100 {
		if reply := r.advance(d); reply.Next.Need != engine.NeedAdvance {
			return reply
		}
	}
	r.Fatal("the run does not stop")
	return engine.Reply{}
}

// outline shows a run's phase and lists.
func outline(run *record.Run) string {
	parts := []string{string(run.Phase)}
	for i, list := range [][]string{run.Completed, run.Failed, run.Skipped, run.InProgress} {
		if len(list) > 0 {
			parts = append(parts, []string{"completed: ", "failed: ", "skipped: ", "in progress: "}[i]+strings.Join(list, " "))
		}
	}
	return strings.Join(parts, "; ")
}

func entries(run *record.Run, step string) []record.Evidence {
	return slices.DeleteFunc(slices.Clone(run.Evidence), func(e record.Evidence) bool { return e.Step != step })
}

func last(run *record.Run, step string) record.Evidence {
	all := entries(run, step)
	return all[len(all)-1]
}

func parse(text string) jsonv.Value {
	value, err := jsonv.Parse(text)
	if err != nil {
		panic(err)
	}
	return value
}

func marshal(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSpace(text.String())
}

func check(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T comparable](t fataler, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func failure(reply engine.Reply) string {
	if reply.Err == nil {
		return "no error"
	}
	return reply.Err.Code + ": " + reply.Err.Message
}

// refusalCode returns the code of the engine's refusal, or "" for any other outcome.
func refusalCode(err error) string {
	if refusal, ok := errors.AsType[*engine.Error](err); ok {
		return refusal.Code
	}
	return ""
}
