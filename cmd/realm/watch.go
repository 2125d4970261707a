package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/internal/watch"
)

func (a *app) watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch PATH",
		Short: "Register a workflow now, and whenever its files change",
		Long: `Register a workflow now, and again when it, its profiles, context files, realm.yaml
or code change. A bad edit is reported, and the last good copy stays. Ctrl+C ends it.`,
		Example: `  realm workflow watch examples/refund`,
		Args:    arguments("path"),
	}
	code := a.addCodeFlags(cmd).withSentinels("Registering")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		return a.watch(ctx, assemble.WorkflowFile(args[0]), code)
	}
	return cmd
}

func (a *app) watch(ctx context.Context, file string, code *codeOptions) error {
	if _, err := os.Stat(file); err != nil {
		return fmt.Errorf("Failed to read workflow file: %w", err)
	}
	absolute, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	safetext.Linef(a.stdout, "Watching %s — press Ctrl+C to stop", file)
	for folder := filepath.Dir(absolute); ; {
		var files watch.Set
		files.Add(folder)
		files.Add(absolute)
		code.Looked = files.Add
		a.reregister(ctx, file, code)
		if files.Wait(ctx) != nil {
			return nil //nolint:nilerr // Ctrl+C is how a watch ends
		}
		if _, err := os.Stat(folder); err != nil {
			return fmt.Errorf("The watched folder '%s' is gone, so the watch has ended.", folder)
		}
	}
}

func (a *app) reregister(ctx context.Context, file string, code *codeOptions) {
	var result strings.Builder
	stamped := func(out io.Writer) {
		fmt.Fprintf(out, "[%s] %s", record.At(time.Now()), &result)
	}
	if err := a.registerFile(ctx, file, code, false, &result); err == nil {
		stamped(a.stdout)
	} else if ctx.Err() == nil {
		(&app{stderr: &result}).explain(err)
		stamped(a.stderr)
	}
}
