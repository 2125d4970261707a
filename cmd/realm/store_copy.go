package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/english"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/internal/storecopy"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/postgres"
)

func (a *app) copyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "copy FROM TO",
		Short: "Copy all runs and workflows from one store to another",
		Long: `Copy all runs, with their keys and saved replays, and all registered workflows.
FROM and TO are each a file or a postgres:// URL. Stop what writes to FROM first.
Nothing in TO is replaced, and a copy that was cut off can be run again.`,
		Example: `  realm store copy ~/.realm/runs.bolt postgres://realm@db.example/realm`,
		Args:    arguments("from", "to"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case args[0] == "" || args[1] == "":
				return usageError(cmd, "FROM and TO must not be empty")
			case a.storeGiven != "":
				return usageError(cmd, "--store has no meaning here: name both stores as FROM and TO")
			}
			return a.copyStore(cmd.Context(), args[0], args[1])
		},
	}
}

func (a *app) copyStore(ctx context.Context, source, target string) error {
	from, err := a.openStore(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := a.openStore(target)
	if err != nil {
		return err
	}
	defer to.Close()
	if err := requireStore(ctx, from); err != nil {
		return err
	}
	var tally storecopy.Tally
	if err = storecopy.ErrSameStore; !sameFile(source, target) {
		tally, err = storecopy.Copy(ctx, from, to, func(tally storecopy.Tally) { a.status.Show("Copied " + english.Count(tally.Runs, "run")) })
		a.status.Hide()
	}
	switch {
	case errors.Is(err, storecopy.ErrChanged):
		return fmt.Errorf("%s changed during the copy, so %s may lack its latest changes. Stop what writes to it, and run the copy again.", from, to)
	case err != nil && tally.Written > 0:
		return fmt.Errorf("Cannot copy %s to %s: %w\nIt had copied %s, each whole. Another copy goes on from there.", from, to, err, english.Count(tally.Written, "run"))
	case err != nil:
		return fmt.Errorf("Cannot copy %s to %s: %w", from, to, err)
	}
	safetext.Linef(a.stdout, "Copied %s to %s: %s, %s, %s.", from, to,
		english.Count(tally.Runs, "run"), english.Count(tally.Workflows, "registered workflow"), english.Count(tally.Replays, "saved replay"))
	if there := tally.Runs - tally.Written; there > 0 {
		safetext.Linef(a.stdout, "It already had %s.", english.Count(there, "run"))
	}
	if tally.Unfinished > 0 {
		safetext.Linef(a.stdout, "Both stores now hold %s. Drive them in one store only, or their steps will run twice.", english.Count(tally.Unfinished, "unfinished run"))
	}
	return nil
}

// sameFile finds hard links, which have separate locks.
func sameFile(first, second string) bool {
	a, errA := os.Stat(first)
	b, errB := os.Stat(second)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// requireStore refuses a store that was never written, which would otherwise read as empty.
func requireStore(ctx context.Context, s store.Store) (err error) {
	exists := true
	switch s := s.(type) {
	case *postgres.Store:
		exists, err = s.Exists(ctx)
	case *store.File:
		info, statErr := os.Stat(s.String())
		exists = !errors.Is(statErr, fs.ErrNotExist) && (statErr != nil || info.Size() > 0 || info.IsDir())
	}
	if err == nil && !exists {
		return fmt.Errorf("There is no store at %s.", s)
	}
	return err
}
