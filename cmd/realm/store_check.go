package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/english"
	"github.com/palisade-dev/palisade/internal/history"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/store"
)

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Read the whole store, and name each damaged run",
		Long: `Verify every run as 'realm run verify' does. In the embedded store, also check the
file's structure, checksums and lists. Other processes may go on using the store.`,
		Example: `  realm store check
  realm store check --store backups/monday.bolt`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			runs, err := a.runs()
			if err == nil {
				err = requireStore(cmd.Context(), runs)
			}
			if err != nil {
				return err
			}
			found, err := a.checkStore(cmd.Context(), runs)
			if err != nil {
				return err
			} else if found.faults > 0 {
				return refusef("✗ The store %s is damaged, and the damage touches %s. Restore it from a backup. 'realm run export' may still save other runs.",
					runs, english.Count(found.damagedRuns, "run"))
			}
			safetext.Linef(a.stdout, "✓ The store %s is sound: %s verified.", runs, english.Count(found.runs, "run"))
			return nil
		},
	}
}

type checked struct{ runs, damagedRuns, faults int }

// checkStore prints each fault.
func (a *app) checkStore(ctx context.Context, runs store.Store) (found checked, err error) {
	found.runs, err = history.Check(ctx, runs, func(damage store.Damage) {
		if found.faults++; damage.RunID == "" {
			safetext.Linef(a.stdout, "file: %s", damage.Cause)
			return
		}
		found.damagedRuns++
		safetext.Linef(a.stdout, "run %s: %s", damage.RunID, damage.Cause)
	})
	return found, err
}
