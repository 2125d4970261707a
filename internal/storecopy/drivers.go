package storecopy

import (
	"context"
	"errors"
	"fmt"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

// requireIdle refuses a source with a step under way before anything is written.
func requireIdle(ctx context.Context, from store.Store) error {
	for query := (store.Query{Unfinished: true, Limit: store.ParcelRuns}); ; {
		page, err := from.List(ctx, query)
		if err != nil {
			return err
		}
		for _, run := range page.Runs {
			if !mayBeDriven(run) {
				continue
			}
			links, _, err := from.Chain(ctx, run.ID)
			if err == nil {
				err = requireUndriven(ctx, from, run, links)
			}
			if err != nil && !errors.Is(err, record.ErrNotFound) {
				return err
			}
		}
		if query.After = page.Next; page.Next == "" {
			return nil
		}
	}
}

func mayBeDriven(run record.Summary) bool { return run.InProgress > 0 || run.OwedFinalizers > 0 }

// requireUndriven keeps a step from running twice: to another store every driver of this one looks dead.
func requireUndriven(ctx context.Context, from store.Store, summary record.Summary, links []record.Link) error {
	if !mayBeDriven(summary) {
		return nil
	}
	for step, driver := range holders(links) {
		if alive, err := from.DriverAlive(ctx, driver); err != nil {
			return err
		} else if alive {
			return fmt.Errorf("a live process is running step '%s' of run '%s' in the source. Stop it, or let the step end", step, summary.ID)
		}
	}
	return nil
}

// holders returns the driver of each step that is claimed or leased. Nobody can drive a record that cannot be read.
func holders(links []record.Link) map[string]string {
	changes, _ := record.DecodeLinks(links)
	run, err := record.Fold(changes)
	if err != nil {
		return nil
	}
	drivers := map[string]string{}
	for step, claim := range run.Claims {
		if claim.Driver != "" && !claim.Interrupted {
			drivers[step] = claim.Driver
		}
	}
	for step, entry := range run.Finalizers {
		if entry.Status == record.FinalizerPending && entry.LeaseDriver != "" {
			drivers[step] = entry.LeaseDriver
		}
	}
	return drivers
}
