// Command realm runs Realm workflows, with their extensions in a sandbox.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/agent"
	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/operate"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/internal/statusline"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const version = "0.1.0"

const (
	exitOK       = 0
	exitFailed   = 1
	exitNoReview = 2
	exitAtGate   = 3
)

func main() {
	spaceOutCollections()
	cobra.EnableCommandSorting = false // help lists commands in the order of their use
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

var ballast []byte //nolint:unused // it only has to exist

// spaceOutCollections is for a tiny heap, with which the collector runs every few steps. Ballast that
// is never touched takes no memory, and spaces collections out by its size. Allocating it would itself
// start one, so the first is put off, and a short command has none.
func spaceOutCollections() {
	const firstAt24MiB = 600
	usual := debug.SetGCPercent(firstAt24MiB)
	ballast = make([]byte, 8<<20)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// run carries out one command line. Nothing else sees the real streams.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) (code int) {
	status := statusline.New(stdout, stderr)
	defer status.Hide()
	output := &watchedWriter{Writer: status.Beside(stdout)}
	a := &app{status: status, stdout: safetext.NewWriter(output), stderr: safetext.NewWriter(status.Beside(stderr))}
	a.ownsProcess = stdout == os.Stdout
	failed := exitFailed
	defer func() {
		if fault := recover(); fault != nil {
			safetext.Linef(a.stderr, "Error: realm met a fault of its own: %v. Please report it, with these lines.", fault)
			safetext.Block(a.stderr, "  ", string(debug.Stack()))
			code = failed
		}
	}()
	defer a.close()

	root := a.rootCommand(args...)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		a.addCompletions(root)
	}
	cmd, _, _ := root.Find(args)
	if cmd.Name() == "review" {
		failed = exitNoReview
	}
	if err := refuseStrayURL(cmd, args); err != nil {
		a.explain(err)
		return failed
	}
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if lost := output.failure(); lost != nil {
		if err != nil && !errors.Is(err, lost) && !errors.Is(err, agent.ErrAtGate) && !errors.Is(err, errReviewFailed) {
			a.explain(err)
		}
		err = fmt.Errorf("The output is incomplete: %w. What the command did is not undone.", lost)
	}
	switch {
	case errors.Is(err, agent.ErrAtGate):
		return exitAtGate
	case errors.Is(err, errReviewFailed):
		return exitFailed
	case err != nil:
		a.explain(err)
		return failed
	}
	return exitOK
}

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
