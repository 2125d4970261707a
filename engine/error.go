package engine

import (
	"fmt"
	"strings"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// Error is a failure with one of Realm's error codes: a WorkflowError.
type Error struct {
	Message     string
	Code        string
	Category    string
	AgentAction string
	Retryable   bool
	Details     jsonv.Value
	RetryAfter  *float64 // seconds
}

func (e *Error) Error() string { return e.Message }

// The codes that the engine raises or acts on. All but CodeLimitExceeded and CodePermissionDenied are Realm's.
const (
	CodeAdapterFailed        = "ENGINE_ADAPTER_FAILED"
	CodeAdapterNotRegistered = "ENGINE_ADAPTER_NOT_REGISTERED"
	CodeBlocked              = "STATE_BLOCKED"
	CodeClaimLost            = "STATE_CLAIM_LOST"
	CodeExhausted            = "VALIDATION_EXHAUSTED"
	CodeFilterUnknown        = "FILTER_UNKNOWN"
	CodeGateMessage          = "GATE_MESSAGE_UNRESOLVABLE"
	CodeGuardResolution      = "GUARD_RESOLUTION_ERROR"
	CodeHandlerFailed        = "ENGINE_HANDLER_FAILED"
	CodeHandlerNotRegistered = "ENGINE_HANDLER_NOT_REGISTERED"
	CodeInputSchema          = "VALIDATION_INPUT_SCHEMA"
	CodeKeyUsed              = "STATE_IDEMPOTENCY_KEY_USED"
	CodeLimitExceeded        = "RESOURCE_LIMIT_EXCEEDED"
	CodeOutputSchema         = "VALIDATION_OUTPUT_SCHEMA"
	CodePermissionDenied     = "PERMISSION_DENIED"
	CodeRateLimited          = "SERVICE_RATE_LIMITED"
	CodeRetryExhausted       = "STEP_RETRY_EXHAUSTED"
	CodeRunAlreadyActive     = "STATE_RUN_ALREADY_ACTIVE"
	CodeRunTerminal          = "STATE_RUN_TERMINAL"
	CodeStepAborted          = "STEP_ABORTED"
	CodeStepAlreadySettled   = "STATE_STEP_ALREADY_SETTLED"
	CodeStepNotFound         = "STEP_NOT_FOUND"
	CodeStepTimeout          = "STEP_TIMEOUT"
	CodeTraceSchema          = "VALIDATION_TRACE_SCHEMA"
	CodeTransitionDenied     = "STATE_TRANSITION_DENIED"
)

// What an error or a reply asks an assistant to do.
const (
	ActionProvideInput        = "provide_input"
	ActionReportToUser        = "report_to_user"
	ActionResolvePrecondition = "resolve_precondition"
	ActionStop                = "stop"
	ActionWaitAndProceed      = "wait_and_proceed"
	ActionWaitForHuman        = "wait_for_human"
)

func newError(code, action, format string, args ...any) *Error {
	category, _, _ := strings.Cut(code, "_")
	if category != "STATE" && category != "VALIDATION" && category != "RESOURCE" {
		category = "ENGINE"
	}
	return &Error{Message: fmt.Sprintf(format, args...), Code: code, Category: category, AgentAction: action}
}

// with adds details to an error that the engine has just made.
func (e *Error) with(details ...jsonv.Field) *Error {
	e.Details = e.Details.Or(jsonv.Object()).With(details...)
	return e
}

func text(key, value string) jsonv.Field { return jsonv.F(key, jsonv.String(value)) }

func number(key string, value int) jsonv.Field { return jsonv.F(key, jsonv.Int(value)) }

func flag(key string, value bool) jsonv.Field { return jsonv.F(key, jsonv.Bool(value)) }
