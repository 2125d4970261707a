// Package op is the contract between the guest's host function and the Go code
// that answers it.
package op

import (
	"encoding/json"
	"math"

	"github.com/palisade-dev/palisade/sandbox"
)

// Args are an operation's arguments. The guest is not trusted to send the right
// ones, so one that is missing or of another type reads as the zero value.
type Args []sandbox.Value

func at[T any](args Args, i int) (value T) {
	if i < len(args) {
		value, _ = args[i].(T)
	}
	return value
}

// Has reports whether an argument is there and not undefined.
func (a Args) Has(i int) bool { return i < len(a) && a[i] != nil }

// String returns a string argument.
func (a Args) String(i int) string { return at[string](a, i) }

// Bytes returns a Uint8Array argument, which is a copy.
func (a Args) Bytes(i int) []byte { return at[[]byte](a, i) }

// Data returns an argument that may be bytes or text.
func (a Args) Data(i int) []byte {
	if text := a.String(i); text != "" {
		return []byte(text)
	}
	return a.Bytes(i)
}

// Bool returns a boolean argument.
func (a Args) Bool(i int) bool { return at[bool](a, i) }

// Number returns a number argument.
func (a Args) Number(i int) float64 { return at[float64](a, i) }

// Int returns a number argument, cut to a whole number that a float64 holds exactly.
func (a Args) Int(i int) int {
	if f := a.Number(i); !math.IsNaN(f) {
		return int(max(-1<<53, min(f, 1<<53)))
	}
	return 0
}

// JSON returns a value for the guest to receive as parsed JSON.
func JSON(value any) (sandbox.Value, error) {
	text, err := json.Marshal(value)
	return sandbox.JSON(text), err
}

// Exception describes an error for the guest to catch.
type Exception struct {
	Name         string         `json:"name,omitempty"` // "Error" if empty
	Message      string         `json:"message"`
	Frames       string         `json:"frames,omitempty"` // shown in place of the guest's stack
	DOMException bool           `json:"domException,omitempty"`
	Properties   map[string]any `json:"properties,omitempty"`
}

// Throw returns the error that raises e in the guest.
func (e Exception) Throw() error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return sandbox.Throw(text)
}

// Throw returns the error that raises an exception with one of Node's codes.
func Throw(name, code, message string) error {
	return Exception{Name: name, Message: message, Properties: map[string]any{"code": code}}.Throw()
}

// Unsupported returns the error for something that Node can do and the sandbox cannot.
func Unsupported(c Context, what string) error {
	return Throw("Error", "ERR_NOT_SUPPORTED", what+" is not supported in the sandbox."+CalledFrom(c))
}

// CalledFrom returns a sentence to end a message with, if the project's code is on the stack.
func CalledFrom(c Context) string {
	if caller := c.Caller(); caller != "" {
		return " Called from " + caller + "."
	}
	return ""
}
