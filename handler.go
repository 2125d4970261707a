package palisade

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
)

// Handler does a step's work in Go. It is not sandboxed, and the policy does not
// apply to it. The workflow chooses when it is called and with what, so check the
// params of a project that you do not trust. Runs may call it at the same time.
//
// The output is nil, or anything that encoding/json writes as an object. To warn or
// to abort the run, return an engine.HandlerResult. An error or a panic fails the
// step; an *engine.Error keeps its code, and is retried if it says so.
//
// The step's time limit ends ctx. Nothing else can stop a Handler, so it must then return.
type Handler func(ctx context.Context, call Call) (output any, err error)

// Call is one attempt at a step. Its Resources are valid until the Handler returns.
type Call struct {
	RunID string
	engine.HandlerCall
}

// mixedExtensions is a project's code with Go handlers beside it.
type mixedExtensions struct {
	engine.Extensions
	handlers map[string]Handler
}

func withHandlers(project engine.Extensions, handlers map[string]Handler) (engine.Extensions, error) {
	for _, name := range slices.Sorted(maps.Keys(handlers)) {
		if project.HasHandler(name) {
			return nil, fmt.Errorf("handler '%s' is given both in Go and by the project", name)
		}
	}
	return mixedExtensions{project, handlers}, nil
}

func (m mixedExtensions) HasHandler(name string) bool {
	return m.handlers[name] != nil || m.Extensions.HasHandler(name)
}

func (m mixedExtensions) NewSession(runID string) engine.Session {
	return mixedSession{m.Extensions.NewSession(runID), m.handlers, runID}
}

type mixedSession struct {
	engine.Session
	handlers map[string]Handler
	runID    string
}

func (s mixedSession) CallHandler(ctx context.Context, call engine.HandlerCall) (result engine.HandlerResult, report record.Report, err error) {
	handler := s.handlers[call.Handler]
	if handler == nil {
		return s.Session.CallHandler(ctx, call)
	}
	defer func() {
		if fault := recover(); fault != nil {
			err, report.Stack = fmt.Errorf("panic: %v", fault), panicFrames()
		}
	}()
	output, err := handler(ctx, Call{s.runID, call})
	if err != nil {
		return result, report, err
	}
	if whole, ok := output.(engine.HandlerResult); ok {
		result, output = whole, whole.Data
	}
	result.Data, err = object("its output", output)
	return result, report, err
}

// panicFrames returns the places of a panic that is being recovered, from the handler's innermost to its outermost.
func panicFrames() (frames []string) {
	callers := make([]uintptr, 12)
	stack := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := stack.Next()
		if !more || strings.HasSuffix(frame.Function, ".mixedSession.CallHandler") {
			return frames
		}
		if !strings.HasPrefix(frame.Function, "runtime.") {
			frames = append(frames, fmt.Sprintf("%s (%s:%d)", frame.Function, frame.File, frame.Line))
		}
	}
}
