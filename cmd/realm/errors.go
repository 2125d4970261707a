package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/palisade-dev/palisade/internal/agent"
	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/operate"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// errReported fails a command whose output has already said why.
var errReported = operate.ErrReported

// refusal is a message that is printed without "Error: " before it.
type refusal string

func (r refusal) Error() string { return string(r) }

func refusef(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

func (a *app) explain(err error) {
	if errors.Is(err, errReported) || errors.Is(err, agent.ErrIncomplete) {
		return
	}
	if invalid, ok := errors.AsType[*workflow.Error](err); ok {
		a.warn(invalid.Diagnostics)
		for _, line := range invalid.Lines() {
			safetext.Linef(a.stderr, "%s", line)
		}
		return
	}
	prefix := "Error: "
	if errors.As(err, new(refusal)) || errors.As(err, new(*assemble.LoadError)) {
		prefix = ""
	}
	a.explainIndented(prefix, err)
}

// explainIndented indents an error's later lines, unless they are so already, so that none can pass for a line of our own.
func (a *app) explainIndented(prefix string, err error) {
	safetext.Hanging(a.stderr, prefix, "  ", strings.ReplaceAll(err.Error(), "\n  ", "\n"))
}
