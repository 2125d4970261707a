// Package assemble joins a project, its code and a store into an engine. The
// command and the Go library both go through it.
package assemble

import (
	"context"
	"errors"
	"io"

	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/diag"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// GuestLogPrefix starts each line that a project's code prints.
const GuestLogPrefix = "[extension] "

// LoadError means that a project's code did not load.
type LoadError struct{ Cause error }

func (e *LoadError) Error() string { return "Error loading extensions: " + e.Cause.Error() }
func (e *LoadError) Unwrap() error { return e.Cause }

// Code says how a project's code is loaded.
type Code struct {
	Limits policy.Limits
	Record bool
	// Log gets notices, and what the code prints.
	Log io.Writer
	// Vet, if set, may refuse a project whose code has been read and has not run.
	Vet func(*loader.Project) error
}

// Load loads a project's code into the sandbox, and checks the workflow against
// it. Its error is Vet's, a *LoadError, a *loader.PinError or a *workflow.Error.
func (c Code) Load(ctx context.Context, project *loader.Project) (*jsbridge.Extensions, error) {
	if err := c.Read(ctx, project); err != nil {
		return nil, err
	}
	if c.Vet != nil {
		if err := c.Vet(project); err != nil {
			return nil, err
		}
	}
	extensions, err := jsbridge.Load(ctx, project, c.GuestOptions(project))
	if err != nil {
		return nil, &LoadError{project.ExplainRoot(err)}
	}
	if project.Workflow != nil {
		if err := project.Workflow.Check(extensions); err != nil {
			extensions.Close()
			return nil, err
		}
	}
	return extensions, nil
}

// Read reads a project's code, and runs none of it.
func (c Code) Read(ctx context.Context, project *loader.Project) error {
	if project.HasCode() {
		jsbridge.Warm()
	}
	err := project.LoadCode(ctx)
	for _, text := range project.Notices {
		c.Notice(text)
	}
	if err == nil || errors.As(err, new(*loader.PinError)) {
		return err
	}
	return &LoadError{project.ExplainRoot(err)}
}

// GuestOptions returns the options of the project's sandbox.
func (c Code) GuestOptions(project *loader.Project) jsbridge.Options {
	return jsbridge.Options{
		Limits: c.Limits,
		Cache:  string(project.Cache),
		Log:    func(line string) { safetext.Block(c.Log, GuestLogPrefix, line) },
		Notice: c.Notice,
		Record: c.Record,
	}
}

// Notice logs one line.
func (c Code) Notice(text string) { safetext.Linef(c.Log, "%s", text) }

// Warn prints the warnings among diagnostics.
func Warn(log io.Writer, diagnostics diag.List) {
	for _, warning := range diagnostics.Warnings() {
		safetext.Linef(log, "⚠ %s", warning.Message)
	}
}
