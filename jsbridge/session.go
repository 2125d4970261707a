package jsbridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/adapters"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// session is one run's use of the code. Its guest starts at the first call, and
// again after one that had to be stopped.
type session struct {
	extensions *Extensions
	setting    setting
	runID      string
	guest      *guest
}

// NewSession implements engine.Extensions.
func (x *Extensions) NewSession(runID string) engine.Session {
	s := &session{extensions: x, setting: x.live, runID: runID}
	if r, recording := x.live.tape.(*recorder); recording {
		return recordingSession{s, r}
	}
	return s
}

// NewSessionIn returns a session whose code lives in world, and prints to log.
// If loading read the clock, drew randomness or made an effect, the session loads the code again.
func (x *Extensions) NewSessionIn(world engine.World, runID string, log func(line string)) engine.Session {
	return &session{extensions: x, setting: newSetting(world, log), runID: runID}
}

func (s *session) Close() {
	if s.guest != nil {
		s.guest.close()
		s.guest = nil
	}
}

// maxSentParams is the size above which a handler fetches the run params that it reads, so that no other step pays for them.
const maxSentParams = 4 << 10

func (s *session) CallHandler(ctx context.Context, call engine.HandlerCall) (engine.HandlerResult, record.Report, error) {
	t, runParams := &task{ctx: ctx, attempt: s.attemptAt(call.Step), resources: call.Resources}, orEmpty(call.RunParams)
	if large, _ := runParams.Exceeds(maxSentParams); large {
		t.runParams, runParams = runParams, jsonv.Null()
	}
	data, rest, report, err := s.call(t, kindHandler, call.Handler, orEmpty(call.Params), jsonv.String(s.runID), runParams, orEmpty(call.Config))
	note := func(key string) *string {
		if message, given := rest.Get(key).AsString(); given {
			return &message
		}
		return nil
	}
	return engine.HandlerResult{Data: data, Warn: note("warn"), Abort: note("abort")}, report, err
}

func (s *session) CallAdapter(ctx context.Context, call engine.AdapterCall) (engine.AdapterResult, record.Report, error) {
	adapter := s.extensions.findAdapter(call.Adapter)
	if adapter != nil && !slices.Contains(adapter.Methods, call.Method) {
		return engine.AdapterResult{}, record.Report{}, &engine.Error{
			Message: fmt.Sprintf("Adapter '%s' does not support service_method '%s'", call.Adapter, call.Method),
			Code:    "ADAPTER_OP_UNSUPPORTED", Category: "ENGINE", AgentAction: engine.ActionReportToUser,
		}
	}
	if adapter != nil && adapter.builtin != nil {
		return s.callBuiltin(ctx, adapter.builtin, call)
	}
	data, rest, report, err := s.call(&task{ctx: ctx, attempt: s.attemptAt(call.Step)}, kindAdapter, call.Adapter,
		jsonv.String(call.Method), jsonv.String(call.Operation), orEmpty(call.Params), orEmpty(call.Config))
	return engine.AdapterResult{Status: rest.Get("status"), Data: data}, report, err
}

// callBuiltin needs no guest.
func (s *session) callBuiltin(ctx context.Context, adapter *adapters.Adapter, call engine.AdapterCall) (engine.AdapterResult, record.Report, error) {
	ctx = broker.WithWait(ctx, s.setting.world.Sleep)
	scope := s.extensions.project.Broker.Begin(ctx, s.attemptAt(call.Step))
	result, err := adapter.Call(ctx, scope, s.extensions.options.Limits, call)
	summary := scope.End()
	result.Data = s.extensions.project.Broker.RedactOutput(result.Data)
	return result, record.Report{Effects: summary.Effects}, cmp.Or(err, summary.Failure)
}

// Process calls a processor, in a sandbox of its own. No workflow field uses one.
func (x *Extensions) Process(ctx context.Context, name string, input, config jsonv.Value) (jsonv.Value, record.Report, error) {
	s := &session{extensions: x, setting: x.live}
	defer s.Close()
	data, _, report, err := s.call(&task{ctx: ctx}, kindProcessor, name, orEmpty(input), orEmpty(config))
	return data, report, err
}

func (s *session) attemptAt(step string) broker.Attempt {
	return broker.Attempt{RunID: s.runID, Step: step}
}

func orEmpty(value jsonv.Value) jsonv.Value { return value.Or(jsonv.Object()) }

func (s *session) call(t *task, k kind, name string, args ...jsonv.Value) (data, rest jsonv.Value, report record.Report, err error) {
	if s.extensions.exports.find(k, name) == nil {
		return data, rest, report, fmt.Errorf("%s '%s' is not registered", k.title(), name)
	}
	if s.guest == nil {
		// What loading anew and the factories do is on the record of the attempt that needed them.
		ctx, loading := broker.Gather(t.ctx)
		s.guest, err = s.extensions.newGuest(ctx, t.attempt, s.setting)
		if report.Effects = loading.Summary().Effects; err != nil {
			return data, rest, report, err
		}
	}
	s.guest.runParams = t.runParams.Or(s.guest.runParams) // code may keep a context beyond its step
	err = s.guest.run(t, "call"+k.title(), jsonv.Array(append([]jsonv.Value{jsonv.String(name)}, args...)...))
	report = record.Report{Stack: t.stack, Effects: append(report.Effects, t.effects.Effects...), CPUMillis: float64(t.computed().Microseconds()) / 1000, MemoryBytes: int64(s.guest.instance.MemoryUsed())}
	if stopped, ok := errors.AsType[*sandbox.Stopped](err); ok {
		s.Close()
		err = stopped.Cause
	}
	if err == nil {
		data, err = t.data()
	}
	if err == nil {
		rest, err = parseResult(t.rest)
	}
	if _, bad := errors.AsType[badResult](err); bad || errors.Is(err, errNeverSettles) {
		err = &engine.Error{
			Message: fmt.Sprintf("%s '%s' %s", k.title(), name, err),
			Code:    "ENGINE_" + strings.ToUpper(string(k)) + "_FAILED", Category: "ENGINE", AgentAction: engine.ActionStop,
		}
	}
	secrets := s.extensions.project.Broker
	for _, field := range rest.Fields() { // its keys are ours, and a secret such as "abort" must not hide one
		rest = rest.With(jsonv.F(field.Key, secrets.RedactJSON(field.Value)))
	}
	return secrets.RedactOutput(data), rest, report, err
}

func (k kind) title() string { return strings.ToUpper(string(k[:1])) + string(k[1:]) }

func parseResult(text string) (jsonv.Value, error) {
	if text == "" {
		return jsonv.Value{}, nil
	}
	value, err := jsonv.Parse(text)
	if err != nil { // the text is the engine's own JSON, so only its shape can be wrong
		return value, &policy.LimitError{Limit: "result", Value: fmt.Sprintf("%d levels and %d values", jsonv.MaxDepth, jsonv.MaxValues)}
	}
	return value, nil
}
