package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

// Dump implements Store. Its cursor is the key at which a run starts.
func (s *File) Dump(ctx context.Context, from string) (parcel Parcel, next string, err error) {
	parcel.Definitions = map[string][]byte{}
	err = s.file.View(ctx, func(tx boltfile.Tx) error {
		var run *StoredRun
		size := 0
		return tx.Walk([]byte(cmp.Or(from, string(kindRun))), func(key, value []byte, damage error) (more bool, err error) {
			if damage != nil {
				return false, damage
			}
			runID, replay, ok := cutRunKey(key)
			if !ok {
				return false, errStrayEntry
			}
			if run == nil || run.Summary.ID != runID {
				if len(parcel.Runs) == ParcelRuns || size >= ParcelBytes {
					next = string(runPrefix(runID))
					return false, nil
				}
				parcel.Runs = append(parcel.Runs, StoredRun{})
				run = &parcel.Runs[len(parcel.Runs)-1]
				if *run, _, err = readRun(tx, runID, parcel.Definitions); err != nil {
					return false, err
				}
			}
			if len(replay) > 0 {
				if value, err = needed(tx, replay, "a saved replay of run "+runID); err != nil {
					return false, err
				}
				run.Replays[[sha256.Size]byte(replay[1:])] = value
			}
			size += len(value)
			return true, nil
		})
	})
	return parcel, next, err
}

var errStrayEntry = damaged("it holds an entry of no known kind")

// cutRunKey returns the run that a key belongs to, and the key of the replay that it points to, if it does.
func cutRunKey(key []byte) (runID string, replay []byte, ok bool) {
	rest, ok := bytes.CutPrefix(key, []byte{kindRun})
	length, width := binary.Uvarint(rest)
	if !ok || width <= 0 || length > uint64(len(rest)-width) {
		return "", nil, false
	}
	runID = string(rest[width:][:length])
	if !bytes.HasPrefix(key, runPrefix(runID)) || len(key) < len(runKey(runID, headSlot)) {
		return "", nil, false
	}
	replay = replayOf(runID, key)
	return runID, replay, len(replay) == 0 || len(replay) == 1+sha256.Size
}

// readRun reads all of a run but its replays, and adds its definition to definitions.
func readRun(tx boltfile.Tx, runID string, definitions map[string][]byte) (run StoredRun, h *head, err error) {
	if h, err = listedHead(tx, runID); err != nil {
		return run, nil, err
	}
	if run.Summary, err = h.summary(); err != nil {
		return run, nil, err
	}
	if run.Summary.ID != runID || run.Summary.Version != h.version || run.Summary.Phase != h.phase {
		return run, nil, damaged("the summary of run " + runID + " does not fit it")
	}
	if run.Links, err = readLinks(tx, runID, h); err != nil {
		return run, nil, err
	}
	run.Head, run.Replays = h.hash(), map[[sha256.Size]byte][]byte{}
	if hash := run.Summary.DefinitionHash; definitions[hash] == nil {
		if definitions[hash], err = needed(tx, definitionKey(hash), "the workflow definition "+hash); err != nil {
			return run, nil, err
		}
	}
	if key, _ := run.Key(); key != "" {
		var owner []byte
		owner, err = tx.Get(digestKey(kindIdempotency, run.Summary.WorkflowID, key))
		run.OwnsKey = string(owner) == runID
	}
	return run, h, err
}

func readLinks(tx boltfile.Tx, runID string, h *head) (links []record.Link, err error) {
	for version := range h.version + 1 {
		stored, err := needed(tx, runKey(runID, uint32(version)), "part of run "+runID)
		if err != nil {
			return nil, err
		}
		links = append(links, linkOf(stored))
	}
	return links, nil
}

// needed reads an entry that another refers to.
func needed(tx boltfile.Tx, key []byte, what string) ([]byte, error) {
	value, err := tx.Get(key)
	if err == nil && value == nil {
		return nil, damaged("it lacks " + what)
	}
	return value, err
}
