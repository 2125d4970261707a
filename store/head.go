package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

// A run's head sorts just after its latest change, so a step writes one leaf.
const headSlot = math.MaxUint32

// head is where a run stands. It is stored as its fields in order, with a NUL
// after the phase, so that a step can read what it needs without parsing JSON.
type head struct {
	version  int
	listedAt int64 // in Unix milliseconds
	phase    record.Phase
	encoded  []byte // the summary
}

func putHead(tx boltfile.Tx, summary record.Summary, listedAt int64, hash string) error {
	encoded, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	value := binary.BigEndian.AppendUint32(nil, uint32(summary.Version))
	value = binary.BigEndian.AppendUint64(value, uint64(listedAt))
	value = append(append(value, summary.Phase...), 0)
	return tx.Put(runKey(summary.ID, headSlot), append(value, withHash(encoded, hash)...))
}

func getHead(tx boltfile.Tx, runID string) (*head, error) {
	value, err := tx.Get(runKey(runID, headSlot))
	if err != nil {
		return nil, err
	}
	if value == nil {
		if first, err := tx.Get(runKey(runID, 0)); err != nil || first == nil {
			return nil, cmp.Or(err, record.ErrNotFound)
		}
	}
	const versionBytes = 4
	if len(value) < versionBytes+timeBytes {
		return nil, damaged("it lacks part of run " + runID)
	}
	phase, encoded, _ := bytes.Cut(value[versionBytes+timeBytes:], []byte{0})
	return &head{
		version:  int(binary.BigEndian.Uint32(value)),
		listedAt: int64(binary.BigEndian.Uint64(value[versionBytes:])),
		phase:    record.Phase(phase),
		encoded:  encoded,
	}, nil
}

// listedHead is getHead for a run that another entry refers to.
func listedHead(tx boltfile.Tx, runID string) (*head, error) {
	h, err := getHead(tx, runID)
	if errors.Is(err, record.ErrNotFound) {
		return nil, damaged("it lists a run that it lacks")
	}
	return h, err
}

// hash returns the hash of the run's latest change.
func (h *head) hash() string {
	_, hash := cutHash(h.encoded)
	return hash
}

func (h *head) summary() (summary record.Summary, err error) {
	if json.Unmarshal(h.encoded, &summary) != nil {
		return summary, damaged("a run's summary cannot be read")
	}
	return summary, nil
}
