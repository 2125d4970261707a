// Package policy holds what the operator decides: how much project code may
// use, and what it may touch. Nothing in a project can change either.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Limits bounds one project's use of the host.
type Limits struct {
	LoadTime time.Duration // loading a project's code
	CPU      time.Duration // computing in one attempt; waiting does not count
	RunTime  time.Duration // driving one run, waits at gates aside
	Memory   Size          // one guest's memory
	Output   Size          // one result or response body
}

// DefaultLimits returns the limits that apply when the operator sets none.
func DefaultLimits() Limits {
	return Limits{
		LoadTime: 10 * time.Second,
		CPU:      30 * time.Second,
		RunTime:  24 * time.Hour,
		Memory:   256 * MiB,
		Output:   32 * MiB,
	}
}

// ParseDuration reads a time limit, such as "2s".
func ParseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, errors.New("Write a positive number and a unit, such as 500ms, 2s or 1h.")
	}
	return d, nil
}

// LimitError reports that a limit was hit.
type LimitError struct {
	Limit string // what is bounded, such as "computing time"
	Value string // the bound, such as "30s"
	Flag  string // the flag that moves it; empty for a fixed limit
}

func (e *LimitError) Error() string {
	message := fmt.Sprintf("exceeded the %s limit of %s", e.Limit, e.Value)
	if e.Flag != "" {
		message += " (" + e.Flag + ")"
	}
	return message
}

// LoadTimeExceeded returns the error for passing LoadTime.
func (l Limits) LoadTimeExceeded() *LimitError {
	return &LimitError{"load time", l.LoadTime.String(), "--max-load-time"}
}

// CPUExceeded returns the error for passing CPU.
func (l Limits) CPUExceeded() *LimitError {
	return &LimitError{"computing time", l.CPU.String(), "--max-cpu"}
}

// RunTimeExceeded returns the error for passing RunTime.
func (l Limits) RunTimeExceeded() *LimitError {
	return &LimitError{"run time", l.RunTime.String(), "--max-run-time"}
}

// MemoryExceeded returns the error for passing Memory.
func (l Limits) MemoryExceeded() *LimitError {
	return &LimitError{"memory", l.Memory.String(), "--max-memory"}
}

// OutputExceeded returns the error for passing Output.
func (l Limits) OutputExceeded() *LimitError {
	return &LimitError{"output size", l.Output.String(), "--max-output"}
}

// Or returns l, with other's limit in place of each that is zero.
func (l Limits) Or(other Limits) Limits {
	return Limits{
		LoadTime: cmp.Or(l.LoadTime, other.LoadTime), CPU: cmp.Or(l.CPU, other.CPU), RunTime: cmp.Or(l.RunTime, other.RunTime),
		Memory: cmp.Or(l.Memory, other.Memory), Output: cmp.Or(l.Output, other.Output),
	}
}
