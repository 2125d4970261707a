package store

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

func runPrefix(runID string) []byte {
	return append(binary.AppendUvarint([]byte{kindRun}, uint64(len(runID))), runID...)
}

// runKey names a change by its version, or the head.
func runKey(runID string, slot uint32) []byte {
	return binary.BigEndian.AppendUint32(runPrefix(runID), slot)
}

// Create starts a run. If another run owns its idempotency key, the error is a
// *record.KeyTakenError.
func (s *File) Create(ctx context.Context, creation record.Creation) error {
	change, err := creation.Change.Encode()
	if err != nil {
		return err
	}
	return s.file.Update(ctx, func(tx boltfile.Tx) error {
		if err := admitRun(tx, creation.Origin, creation.Definition); err != nil {
			return err
		}
		return putChange(tx, nil, record.ChainMethod, change, creation.Summary)
	})
}

// admitRun takes a new run's ID and key, and keeps its definition.
func admitRun(tx boltfile.Tx, origin record.Origin, definition []byte) error {
	if existing, err := tx.Get(runKey(origin.ID, headSlot)); err != nil {
		return err
	} else if existing != nil {
		return record.ErrConflict
	}
	if err := takeIdempotencyKey(tx, origin); err != nil {
		return err
	}
	if err := tx.Put(useKey(origin), nil); err != nil {
		return err
	}
	return tx.PutOnce(definitionKey(origin.DefinitionHash), definition)
}

func takeIdempotencyKey(tx boltfile.Tx, origin record.Origin) error {
	if origin.IdempotencyKey == "" {
		return nil
	}
	key := digestKey(kindIdempotency, origin.WorkflowID, origin.IdempotencyKey)
	owner, err := tx.Get(key)
	if err != nil {
		return err
	}
	if owner != nil && string(owner) != origin.RerunOf {
		return &record.KeyTakenError{RunID: string(owner)}
	}
	return tx.Put(key, []byte(origin.ID))
}

// Append takes a run to summary.Version. Unless the run is at the version
// before that, the error is record.ErrConflict.
func (s *File) Append(ctx context.Context, change record.Change, summary record.Summary) error {
	encoded, err := change.Encode()
	if err != nil {
		return err
	}
	apply := func(tx boltfile.Tx) error {
		before, err := getHead(tx, summary.ID)
		if err != nil {
			return err
		}
		if before.version != summary.Version-1 {
			return record.ErrConflict
		}
		return putChange(tx, before, before.hash(), encoded, summary)
	}
	return s.room.write(ctx, summary.ID, func() error { return s.file.Update(ctx, apply) })
}

func putChange(tx boltfile.Tx, before *head, previous string, change []byte, summary record.Summary) error {
	listedAt, err := relist(tx, before, summary)
	if err != nil {
		return err
	}
	hash, err := putLink(tx, summary.ID, summary.Version, previous, change)
	if err != nil {
		return err
	}
	return putHead(tx, summary, listedAt, hash)
}

func (s *File) storedChanges(ctx context.Context, runID string, from int) (encoded [][]byte, head string, err error) {
	err = s.file.View(ctx, func(tx boltfile.Tx) error {
		h, err := getHead(tx, runID)
		if err != nil || from > h.version {
			return err
		}
		head = h.hash()
		next := uint32(max(from, 0))
		err = tx.Scan(runPrefix(runID), runKey(runID, next), func(key, change []byte) (bool, error) {
			if !bytes.Equal(key, runKey(runID, next)) {
				return false, nil
			}
			encoded, next = append(encoded, change), next+1
			return true, nil
		})
		if err == nil && int(next) != h.version+1 {
			return damaged("it lacks part of run " + runID)
		}
		return err
	})
	return encoded, head, err
}

// Changes returns a run's changes from a version on. An unknown run is
// record.ErrNotFound.
func (s *File) Changes(ctx context.Context, runID string, from int) ([]record.Change, error) {
	encoded, _, err := s.storedChanges(ctx, runID, from)
	if err != nil {
		return nil, err
	}
	// Decoding waits until the file is free for others.
	changes := make([]record.Change, len(encoded))
	for i, data := range encoded {
		if changes[i], err = record.DecodeChange(data); err != nil {
			return nil, s.file.Explain(err)
		}
	}
	return changes, nil
}

// KeyOwner returns the ID of the run that owns an idempotency key, or "".
func (s *File) KeyOwner(ctx context.Context, workflowID, key string) (string, error) {
	owner, err := s.get(ctx, digestKey(kindIdempotency, workflowID, key))
	return string(owner), err
}
