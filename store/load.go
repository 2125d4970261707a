package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

// Load implements Store.
func (s *File) Load(ctx context.Context, parcel Parcel) (written int, err error) {
	err = s.file.Update(ctx, func(tx boltfile.Tx) error {
		written = 0
		for hash, definition := range parcel.Definitions {
			if err := putOrMatch(tx, definitionKey(hash), definition, &DiffersError{"workflow definition", hash}); err != nil {
				return err
			}
		}
		for i := range parcel.Runs {
			run := &parcel.Runs[i]
			if wrote, err := loadRun(tx, run); err != nil {
				return err
			} else if wrote {
				written++
			}
			if err := loadReplays(tx, run); err != nil {
				return err
			}
		}
		return nil
	})
	return written, err
}

func putOrMatch(tx boltfile.Tx, key, value []byte, differs error) error {
	switch held, err := tx.Get(key); {
	case err != nil:
		return err
	case held == nil:
		return tx.Put(key, value)
	case !bytes.Equal(held, value):
		return differs
	}
	return nil
}

func loadRun(tx boltfile.Tx, run *StoredRun) (wrote bool, err error) {
	runID, lacking := run.Summary.ID, run.Links
	before, err := getHead(tx, runID)
	if errors.Is(err, record.ErrNotFound) {
		err = admitLoaded(tx, run)
	} else if err == nil {
		var held []record.Link
		if held, err = readLinks(tx, runID, before); err == nil {
			lacking, err = run.Beyond(held, before.hash())
		}
	}
	if err != nil || len(lacking) == 0 {
		return false, err
	}
	// The file's layout would mend or garble some alterations.
	misshapen := fmt.Errorf("run '%s' was altered in a way that a file cannot hold", runID)
	for i, link := range lacking {
		stored := withHash([]byte(link.Text), link.Hash)
		if linkOf(stored) != link {
			return false, misshapen
		}
		if err := tx.Put(runKey(runID, uint32(len(run.Links)-len(lacking)+i)), stored); err != nil {
			return false, err
		}
	}
	if linkOf(withHash([]byte("{}"), run.Head)).Hash != run.Head {
		return false, misshapen
	}
	listedAt, err := relist(tx, before, run.Summary)
	if err != nil {
		return false, err
	}
	return true, putHead(tx, run.Summary, listedAt, run.Head)
}

func admitLoaded(tx boltfile.Tx, run *StoredRun) error {
	origin := record.Origin{ID: run.Summary.ID, WorkflowID: run.Summary.WorkflowID, DefinitionHash: run.Summary.DefinitionHash}
	if run.OwnsKey {
		origin.IdempotencyKey, origin.RerunOf = run.Key()
	}
	if err := takeIdempotencyKey(tx, origin); err != nil {
		return err
	}
	return tx.Put(useKey(origin), nil)
}

func loadReplays(tx boltfile.Tx, run *StoredRun) error {
	for digest, document := range run.Replays {
		key := append([]byte{kindReplay}, digest[:]...)
		if err := putOrMatch(tx, key, document, &DiffersError{"saved replay of run", run.Summary.ID}); err != nil {
			return err
		}
		if err := tx.PutOnce(replayPointer(run.Summary.ID, key), nil); err != nil {
			return err
		}
	}
	return nil
}
