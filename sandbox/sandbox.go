// Package sandbox runs JavaScript in QuickJS on wazero. A guest has its own
// memory and one way out, its Host, which can stop it at any moment. Guest
// memory is treated as hostile: only bounds-checked values leave it.
package sandbox

import (
	"time"
)

// Host is everything that a guest can reach.
//
// An error that is a Throw becomes a JavaScript exception. Any other error
// stops the instance for good.
type Host interface {
	// Poll is called about every millisecond while the guest computes.
	Poll() error
	Now() time.Time
	// ZoneOffset returns local time's offset from UTC at t, in seconds.
	ZoneOffset(t time.Time) int
	// Call answers the guest's host function. A []byte among args is the guest's
	// own memory: clone it to keep it, or to use it on another goroutine.
	Call(args []Value) (Value, error)
	// ResolveModule returns the name of the module that an import means.
	ResolveModule(specifier, importer string) (string, error)
	// LoadModule returns the source of a module that ResolveModule named.
	LoadModule(name string) (string, error)
}

// Value is what crosses the boundary. Either way it may be nil
// (undefined), bool, float64, string or []byte (a Uint8Array). Into the guest
// it may also be int, CodeUnits, jsonv.Value, JSON, Script, Module or Bytecode.
type Value = any

// CodeUnits is a string as the guest holds it: little-endian UTF-16 if Wide, and
// otherwise Latin-1. Data must not be a view of the guest's memory.
type CodeUnits struct {
	Data []byte
	Wide bool
}

// JSON is text that the guest receives parsed.
type JSON string

// Script is source that the guest evaluates, to receive its last value.
type Script struct{ Name, Source string }

// Module is ES module source that the guest evaluates, to receive the promise
// of its completion.
type Module struct{ Name, Source string }

// Bytecode is a compiled Script. QuickJS does not verify it, so it must come
// from Instance.Compile on trusted source.
type Bytecode []byte

// Throw is an error for the guest to catch. The guest's hookError builds the
// exception from this text.
type Throw string

func (t Throw) Error() string { return string(t) }

// Stopped reports that an instance was stopped, and cannot be used again.
type Stopped struct {
	Cause error
	// Stack is the JavaScript stack at that moment, where it could be taken.
	Stack string
}

func (s *Stopped) Error() string { return s.Cause.Error() }
func (s *Stopped) Unwrap() error { return s.Cause }

// The hooks that the sandbox itself calls, on the object that Boot's script returns.
const (
	hookBind      = "bind"      // (handler of a promise reaction) returns its replacement
	hookError     = "error"     // (text of a Throw) returns the exception
	hookMeta      = "meta"      // (import.meta, module name)
	hookRejection = "rejection" // (promise, reason, handled)
	hookStack     = "stack"     // () returns the current stack
	hookUncaught  = "uncaught"  // (exception that escaped a job)
)
