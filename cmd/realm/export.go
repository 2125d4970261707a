package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/outfile"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
)

func (a *app) exportCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "export RUN_ID",
		Short: "Write a run, with its workflow, to one JSON file",
		Long: `Write a run, with its workflow, to one JSON file. The file holds params, inputs
and outputs in clear, so only you can read it. No file is ever replaced.`,
		Example: `  realm run export 0c6f4b1e-52d7-4a39-8e10-7b9d2f3a6c45 --out exports`,
		Args:    arguments("run-id"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.export(cmd.Context(), args[0], cmp.Or(out, "."))
		},
	}
	cmd.Flags().Var(nonEmpty(&out), "out", "the `path` of the file, or of a folder for RUN_ID.realm.json (default .)")
	return cmd
}

func (a *app) export(ctx context.Context, runID, out string) error {
	reader, err := a.history()
	if err != nil {
		return err
	}
	bundle, err := reader.Export(ctx, runID)
	if err != nil {
		return namingRun(err, runID)
	}
	if info, err := os.Stat(out); err == nil && info.IsDir() || os.IsPathSeparator(out[len(out)-1]) {
		out = filepath.Join(out, filepath.Base(runID)+".realm.json")
	}
	if out, err = filepath.Abs(out); err != nil {
		return err
	}
	size, err := createJSON(out, bundle)
	if errors.Is(err, fs.ErrExist) {
		return refusef("Refusing to overwrite existing file '%s'. Choose a different --out.", safetext.Line(out))
	} else if err != nil {
		return fmt.Errorf("Cannot write the export: %w", err)
	}

	run := bundle.Run
	if !run.Terminal {
		safetext.Linef(a.stderr, "⚠ best-effort snapshot: run '%s' is still %s; the file holds it as of version %d", run.ID, run.Phase, run.Version)
	}
	safetext.Linef(a.stdout, "Exported run '%s' to '%s' (%s).", run.ID, out, report.Size(size))
	safetext.Linef(a.stdout, "  phase: %s, attempts: %d, WAL steps: 0, sealed artifacts: 0", run.Phase, len(bundle.Attempts))
	for _, missing := range bundle.Errors {
		safetext.Linef(a.stderr, "⚠ INCOMPLETE export: the %s could not be read: %s", missing.Artifact, missing.Message)
	}
	if !bundle.Complete {
		return errReported
	}
	return nil
}

// createJSON writes a new private file.
func createJSON(path string, value any) (size int64, err error) {
	err = outfile.Create(path, 0o600, func(file *os.File) (err error) {
		if err = report.JSON(file, value); err == nil {
			size, err = file.Seek(0, io.SeekCurrent)
		}
		return err
	})
	return size, err
}
