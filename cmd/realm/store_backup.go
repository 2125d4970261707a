package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/english"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/store"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a checked copy of the embedded store",
		Long: `Write the embedded store, as of one moment, to a new file that only you can read,
and check that. Other processes may go on using the store. No file is ever replaced.
The backup is itself a store, which --store can name.`,
		Example: `  realm store backup backups/monday.bolt`,
		Args:    arguments("file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := storeFile(args[0]); err != nil || args[0] == "" {
				return usageError(cmd, "FILE must be the path of a new file. 'realm store copy' writes to PostgreSQL")
			}
			runs, err := a.runs()
			if err != nil {
				return err
			}
			file, embedded := runs.(*store.File)
			if !embedded {
				return errors.New("This command serves the embedded store. Back up PostgreSQL with 'pg_dump --schema=realm', " +
					"or stop its writers and run 'realm store copy URL FILE'.")
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			if err := requireStore(ctx, file); err != nil {
				return err
			}
			return a.backup(ctx, file, args[0])
		},
	}
}

// backup gives the copy its name only once it is whole, synced and checked.
func (a *app) backup(ctx context.Context, runs *store.File, path string) error {
	taken := refusef("Refusing to overwrite existing file '%s'. Name a new file.", safetext.Line(path))
	if _, err := os.Lstat(path); err == nil {
		return taken
	}
	failed := func(err error) error { return fmt.Errorf("Cannot write the backup %s: %w", path, err) }
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".unchecked-*")
	if err != nil {
		return failed(errors.Unwrap(err))
	}
	keep := false
	defer func() {
		if !keep {
			_ = os.Remove(draft.Name())
		}
	}()
	err = runs.Backup(ctx, draft)
	info, statErr := draft.Stat()
	if err = cmp.Or(err, statErr, draft.Close()); err != nil {
		return failed(err)
	}
	copied := store.NewFile(draft.Name(), store.DefaultPatience)
	found, err := a.checkStore(ctx, copied)
	if copied.Close(); err != nil {
		return failed(err)
	}
	if keep = found.faults > 0; keep {
		return refusef("✗ The copy of %s is damaged, so it is left as %s. Run 'realm store check'.", runs, safetext.Line(draft.Name()))
	}
	if err := publish(draft.Name(), path); errors.Is(err, fs.ErrExist) {
		return taken
	} else if err != nil {
		return failed(err)
	}
	safetext.Linef(a.stdout, "✓ Backed up %s to %s (%s): %s verified.", runs, path, report.Size(info.Size()), english.Count(found.runs, "run"))
	return nil
}

// publish moves a file to a name that must be free. It takes the name first, as many backup disks have no hard links.
func publish(draft, path string) error {
	name, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := cmp.Or(name.Close(), os.Rename(draft, path)); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // not every system can
		_ = folder.Close()
	}
	return nil
}
