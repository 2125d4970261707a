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
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/internal/statusline"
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
