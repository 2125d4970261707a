package jsbridge

import (
	"encoding/json"
	"fmt"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// maxMessage bounds the text of an error in a record.
const maxMessage = 64 << 10

// thrownError is the guest's description of a thrown value.
type thrownError struct {
	Origin        string // how it surfaced, if not as the task's own result
	Name          string
	Message       string
	Stack         string
	WorkflowError *struct {
		Code, Category, AgentAction string
		Retryable                   bool
		Details                     string
		RetryAfter                  *float64
	}
}

func (e *thrownError) Error() string {
	switch e.Origin {
	case "unhandledRejection":
		return "Unhandled promise rejection: " + e.Message
	case "uncaughtException":
		return "Uncaught exception in a callback: " + e.Message
	}
	return e.Message
}

// badResult says how a result breaks its contract. It completes "Handler 'x' …".
type badResult string

func (b badResult) Error() string { return string(b) }

func (g *guest) taskFailed(args op.Args) (sandbox.Value, error) {
	var thrown thrownError
	limits := g.options.Limits
	if description := args.String(0); policy.Size(len(description)) > max(limits.Output, policy.MiB) {
		g.task.fail(limits.OutputExceeded(), nil)
	} else if err := json.Unmarshal([]byte(description), &thrown); err != nil {
		return nil, fmt.Errorf("the JavaScript runtime sent an unreadable error: %w", err)
	} else {
		thrown.redact(g.project.Broker)
		g.task.fail(thrown.classify(limits), framesIn(thrown.Stack))
	}
	return nil, nil
}

func (e *thrownError) redact(secrets *broker.Broker) {
	texts := []*string{&e.Name, &e.Message, &e.Stack}
	if w := e.WorkflowError; w != nil {
		texts = append(texts, &w.Code, &w.Category, &w.AgentAction)
		if details, err := jsonv.Parse(w.Details); err == nil {
			w.Details = secrets.RedactJSON(details).String()
		}
	}
	for _, text := range texts {
		*text = secrets.Redact(*text)
	}
}

func (e *thrownError) classify(limits policy.Limits) error {
	e.Message = safetext.Cut(e.Message, maxMessage, "…[truncated]")
	switch w := e.WorkflowError; {
	case e.Origin == "badResult":
		return badResult(e.Message)
	case w != nil && e.Origin == "":
		details, _ := jsonv.Parse(w.Details)
		return &engine.Error{
			Message: e.Message, Code: w.Code, Category: w.Category, AgentAction: w.AgentAction,
			Retryable: w.Retryable, Details: details.Or(jsonv.Object()), RetryAfter: w.RetryAfter,
		}
	case e.Name == "RangeError" && e.Message == "Maximum call stack size exceeded":
		return fmt.Errorf("%w: %s: %s", sandbox.StackExceeded(), e.Name, e.Message)
	// QuickJS refuses these by itself: no memory limit would hold them.
	case e.Name == "InternalError" && (e.Message == "out of memory" || e.Message == "string too long"),
		e.Name == "RangeError" && (e.Message == "string too long" || e.Message == "invalid string length"):
		return fmt.Errorf("%w: %s", limits.MemoryExceeded(), e.Message)
	}
	return e
}
