package modules

import (
	"errors"
	"fmt"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/transpile"
)

// Error says why a module could not be found or read. Resolve returns no other
// kind of error.
type Error struct {
	Name    string // the JavaScript error's name, such as "TypeError"
	Code    string // Node's code, such as "ERR_MODULE_NOT_FOUND"
	Message string
	cause   error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the refusal or the *policy.LimitError behind e, if any.
func (e *Error) Unwrap() error { return e.cause }

const codeInvalidTarget = "ERR_INVALID_PACKAGE_TARGET"

func failure(code, format string, args ...any) *Error {
	return &Error{Name: "Error", Code: code, Message: fmt.Sprintf(format, args...)}
}

func typeError(code, format string, args ...any) *Error {
	err := failure(code, format, args...)
	err.Name = "TypeError"
	return err
}

// asError gives any failure the name and code that JavaScript will see.
func asError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	wrapped := &Error{Name: "Error", Code: "ERR_MODULE_UNREADABLE", Message: err.Error(), cause: err}
	if _, ok := errors.AsType[*projectfs.RefusedError](err); ok {
		wrapped.Name, wrapped.Code = "PermissionError", "ERR_ACCESS_DENIED"
	}
	if _, ok := errors.AsType[*transpile.SyntaxError](err); ok {
		wrapped.Name, wrapped.Code = "SyntaxError", "ERR_INVALID_TYPESCRIPT_SYNTAX"
	}
	return wrapped
}
