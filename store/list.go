package store

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

// A run moves in the listing when its phase changes, and otherwise at most this
// often, in milliseconds: moving it would double the pages that a step writes.
const relistAfter = 1000

const timeBytes = 8

// owing names one more listing beside the phases: the ended runs that owe a finalizer.
const owing record.Phase = "owing"

// List returns a page of runs, at a cost that depends on the page's size alone.
// Among running runs whose latest changes lie within a second of each other,
// the order across pages is not defined.
func (s *File) List(ctx context.Context, query Query) (page Page, err error) {
	after, err := base64.RawURLEncoding.DecodeString(query.After)
	if err != nil || len(after) > 0 && len(after) <= timeBytes {
		return Page{}, ErrBadCursor
	}
	err = s.file.View(ctx, func(tx boltfile.Tx) error {
		places, err := firstPlaces(tx, query, after)
		if err != nil {
			return err
		}
		if limit := max(query.Limit, 1); len(places) > limit {
			places = places[:limit]
			page.Next = base64.RawURLEncoding.EncodeToString(places[limit-1])
		}
		for _, place := range places {
			h, err := listedHead(tx, string(place[timeBytes:]))
			if err != nil {
				return err
			}
			summary, err := h.summary()
			if err != nil {
				return err
			}
			page.Runs = append(page.Runs, summary)
		}
		return nil
	})
	slices.SortStableFunc(page.Runs, func(a, b record.Summary) int { return b.UpdatedAt.Compare(a.UpdatedAt.Time) })
	return page, err
}

// firstPlaces merges the listings of the phases asked for, and returns more than
// a page of places if there are more.
func firstPlaces(tx boltfile.Tx, query Query, after []byte) ([][]byte, error) {
	phases := Phases()
	if query.Unfinished {
		phases = []record.Phase{record.PhaseRunning, record.PhaseGateWaiting, owing}
	} else if query.Phase != "" {
		phases = []record.Phase{query.Phase}
	}
	var places [][]byte
	for _, phase := range phases {
		prefix, taken := listingPrefix(query.WorkflowID, phase), 0
		err := tx.Scan(prefix, slices.Concat(prefix, after, []byte{0}), func(key, _ []byte) (bool, error) {
			places = append(places, bytes.Clone(key[len(prefix):]))
			taken++
			return taken <= max(query.Limit, 1), nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(places, bytes.Compare)
	return places, nil
}

// listingPrefix starts the keys of one listing: a phase's runs, of one workflow
// or, with no ID, of all. A place follows: the inverted time, then the run ID.
func listingPrefix(workflowID string, phase record.Phase) []byte {
	return append(append(digestKey(kindListing, workflowID), phase...), 0)
}

func listingKeys(run record.Summary, phase record.Phase, listedAt int64) [][]byte {
	place := append(binary.BigEndian.AppendUint64(nil, ^uint64(listedAt)), run.ID...)
	listings := []record.Phase{phase}
	if run.OwedFinalizers > 0 && ended(phase) {
		listings = append(listings, owing)
	}
	var keys [][]byte
	for _, listing := range listings {
		keys = append(keys, append(listingPrefix("", listing), place...), append(listingPrefix(run.WorkflowID, listing), place...))
	}
	return keys
}

func ended(phase record.Phase) bool {
	return phase != record.PhaseRunning && phase != record.PhaseGateWaiting
}

// relist moves a run in the listings if that is due, and returns the time under
// which it is then listed.
func relist(tx boltfile.Tx, before *head, run record.Summary) (int64, error) {
	now := run.UpdatedAt.UnixMilli()
	if before != nil {
		if before.phase == record.PhaseRunning && run.Phase == record.PhaseRunning && now-before.listedAt < relistAfter {
			return before.listedAt, nil
		}
		listed, err := before.summary()
		if err != nil {
			return 0, err
		}
		for _, key := range listingKeys(listed, before.phase, before.listedAt) {
			if err := tx.Delete(key); err != nil {
				return 0, err
			}
		}
	}
	for _, key := range listingKeys(run, run.Phase, now) {
		if err := tx.Put(key, nil); err != nil {
			return 0, err
		}
	}
	return now, nil
}
