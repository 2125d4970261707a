package store

import (
	"context"
	"errors"

	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

// SaveReplay keeps the result of a replay for as long as its run is kept.
func (s *File) SaveReplay(ctx context.Context, runID, id string, document []byte) error {
	return s.file.Update(ctx, func(tx boltfile.Tx) error {
		if _, err := getHead(tx, runID); err != nil {
			return err
		}
		key := digestKey(kindReplay, id)
		return errors.Join(tx.Put(key, document), tx.Put(replayPointer(runID, key), nil))
	})
}

func replayPointer(runID string, replay []byte) []byte {
	return append(runKey(runID, headSlot), replay...)
}

// replayOf returns the key of the replay that one of a run's keys points to, if it does.
func replayOf(runID string, key []byte) []byte { return key[len(runKey(runID, headSlot)):] }

// Replay returns what SaveReplay was given, or ErrNoReplay.
func (s *File) Replay(ctx context.Context, id string) ([]byte, error) {
	document, err := s.get(ctx, digestKey(kindReplay, id))
	if err == nil && document == nil {
		return nil, ErrNoReplay
	}
	return document, err
}
