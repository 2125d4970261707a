package history

import (
	"context"
	"errors"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

// Check verifies every run in a store as Verify does, and returns how many it could read.
// The embedded store also has its file checked. In another, the first run that cannot be read is an error.
func Check(ctx context.Context, s store.Store, report func(store.Damage)) (runs int, err error) {
	verify := func(run *store.StoredRun, definition []byte) error {
		runs++
		return verifyStored(run, definition)
	}
	if file, ok := s.(*store.File); ok {
		err = file.Check(ctx, store.Checker{Verify: verify, Report: report})
		return runs, err
	}
	for cursor := ""; ; {
		var parcel store.Parcel
		if parcel, cursor, err = s.Dump(ctx, cursor); err != nil {
			return runs, err
		}
		for i := range parcel.Runs {
			run := &parcel.Runs[i]
			if err := verify(run, parcel.Definitions[run.Summary.DefinitionHash]); err != nil {
				report(store.Damage{RunID: run.Summary.ID, Cause: err.Error()})
			}
		}
		if cursor == "" {
			return runs, nil
		}
	}
}

func verifyStored(run *store.StoredRun, definition []byte) error {
	bundle, err := checkChanges(run.Links, run.Head, record.Time{})
	if err != nil {
		return err
	}
	if _, err := withDefinition(bundle, definition); err != nil {
		return err
	}
	// These decide where a run is listed, and whether it is driven or purged.
	kept, given := run.Summary, bundle.Run.Summary()
	if kept.ID != given.ID || kept.WorkflowID != given.WorkflowID || kept.Phase != given.Phase ||
		kept.Unfinished() != given.Unfinished() || !kept.UpdatedAt.Equal(given.UpdatedAt.Time) {
		return errors.New("its summary is not what its changes give")
	}
	return nil
}
