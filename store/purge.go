package store

import (
	"bytes"
	"context"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

// usePrefix starts the keys of the runs that use a definition. A run's ID follows.
func usePrefix(definitionHash string) []byte { return digestKey(kindUse, definitionHash) }

func useKey(run record.Origin) []byte { return append(usePrefix(run.DefinitionHash), run.ID...) }

// Size returns the bytes that a run's own entries take.
func (s *File) Size(ctx context.Context, runID string) (size int64, err error) {
	err = s.file.View(ctx, func(tx boltfile.Tx) error {
		_, size, err = runEntries(tx, runID)
		return err
	})
	return size, err
}

func runEntries(tx boltfile.Tx, runID string) (keys [][]byte, size int64, err error) {
	err = tx.Scan(runPrefix(runID), runPrefix(runID), func(key, value []byte) (bool, error) {
		keys, size = append(keys, bytes.Clone(key)), size+int64(len(key)+len(value))
		if replay := replayOf(runID, key); len(replay) > 0 {
			keys = append(keys, bytes.Clone(replay))
		}
		return true, nil
	})
	return keys, size, err
}

// Delete removes a run with its saved replays, its places in the listings, its
// idempotency key, and its definition unless another run uses that. It returns
// the run's Size. If the run has changed since it was read, the error is
// record.ErrConflict. The bytes stay in the file until Scrub or Compact.
func (s *File) Delete(ctx context.Context, run *record.Run) (size int64, err error) {
	err = s.file.Update(ctx, func(tx boltfile.Tx) error {
		h, err := getHead(tx, run.ID)
		if err != nil {
			return err
		}
		if h.version != run.Version {
			return record.ErrConflict
		}
		var keys [][]byte
		if keys, size, err = runEntries(tx, run.ID); err != nil {
			return err
		}
		shared, err := sharedKeys(tx, run.Origin)
		if err != nil {
			return err
		}
		keys = append(append(keys, shared...), listingKeys(run.Summary(), h.phase, h.listedAt)...)
		for _, key := range append(keys, useKey(run.Origin)) {
			if err := tx.Delete(key); err != nil {
				return err
			}
		}
		return nil
	})
	return size, err
}

// sharedKeys returns the entries that other runs might need, and do not.
func sharedKeys(tx boltfile.Tx, run record.Origin) (keys [][]byte, err error) {
	key := digestKey(kindIdempotency, run.WorkflowID, run.IdempotencyKey)
	owner, err := tx.Get(key)
	if err != nil {
		return nil, err
	}
	if string(owner) == run.ID {
		keys = append(keys, key)
	}
	prefix, alone := usePrefix(run.DefinitionHash), false
	err = tx.Scan(prefix, prefix, func(key, _ []byte) (bool, error) {
		alone = bytes.Equal(key, useKey(run))
		return alone, nil
	})
	if alone {
		keys = append(keys, definitionKey(run.DefinitionHash))
	}
	return keys, err
}

// Scrub overwrites what Delete left in the file, holding it only briefly at a time.
func (s *File) Scrub(ctx context.Context) error { return s.file.Scrub(ctx) }

// Compact gives unused space back to the system, and returns the file's size
// before and after. Other processes wait for it.
func (s *File) Compact(ctx context.Context) (before, after int64, err error) {
	return s.file.Compact(ctx)
}
