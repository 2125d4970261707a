package jsbridge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/internal/model"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
)

// question is the host's side of one call of a provider module.
type question struct {
	model.Request
	// clock ends the call. As the host cannot tell a module's requests apart, it runs from one tool call to the next.
	clock  *time.Timer
	cancel context.CancelCauseFunc
	// lastCall is closed when the tool calls that were asked for so far have ended.
	lastCall     chan struct{}
	argumentSize int // of all calls, which the host keeps
	explanation  string
}

func newQuestion(ctx context.Context, request model.Request) (context.Context, *question) {
	q := &question{Request: request, lastCall: make(chan struct{})}
	close(q.lastCall)
	ctx, q.cancel = context.WithCancelCause(ctx)
	q.clock = time.AfterFunc(request.Timeout, func() {
		q.cancel(&model.Error{Class: model.ClassTimeout, Message: fmt.Sprintf("Request timed out after %s.", request.Timeout), Tries: 1})
	})
	return ctx, q
}

func (q *question) close() {
	q.clock.Stop()
	q.cancel(nil)
}

// callTool is a module's executor. Calls run one at a time, in the order asked.
func (g *guest) callTool(args op.Args) (sandbox.Value, error) {
	q, id, limits := g.task.question, args.String(0), g.options.Limits
	if q == nil || q.Tools == nil {
		return nil, errors.New("this step has no tools")
	}
	if q.argumentSize += len(id) + len(args.String(1)); q.argumentSize > int(limits.Output) {
		return nil, limits.OutputExceeded()
	}
	arguments, err := jsonv.Parse(args.String(1))
	if err != nil {
		return nil, fmt.Errorf("a tool's arguments must be JSON: %w", err)
	}
	secrets, earlier, done := g.project.Broker, q.lastCall, make(chan struct{})
	work, err := g.StartRequest(func(ctx context.Context) (sandbox.Value, error) {
		defer close(done)
		if <-earlier; ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if !q.Tools.Exhausted() && q.clock.Stop() {
			defer q.clock.Reset(q.Timeout)
		}
		recorded := len(q.Tools.Calls)
		result, err := q.Tools.Call(ctx, id, arguments)
		if len(q.Tools.Calls) > recorded {
			q.Tools.Calls[recorded].Args = secrets.RedactJSON(arguments)
		}
		// As in Realm, a result that reports the tool's own failure is returned, not thrown.
		if result == "" && err != nil {
			return nil, errors.New(err.Error()) // no error of a tool's may stop the guest
		}
		return sandbox.JSON(result), nil
	})
	if err == nil {
		q.lastCall = done
	}
	return work, err
}

func (g *guest) explainFailure(args op.Args) (sandbox.Value, error) {
	const most = 1000
	if q := g.task.question; q != nil {
		sentence := strings.Join(strings.Fields(g.project.Broker.Redact(args.String(0))), " ")
		q.explanation = safetext.Cut(sentence, most, "")
	}
	return nil, nil
}
