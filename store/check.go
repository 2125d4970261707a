package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

// checkedPerTurn keeps a turn to a few milliseconds.
const checkedPerTurn = 2000 // entries

// Damage is one thing that is wrong with a store.
type Damage struct {
	RunID string // empty if it cannot be tied to a run
	Cause string
}

// Checker is what a check does with the runs that it reads.
type Checker struct {
	// Verify is given each run that can be read, without its replays, while the store is free for others.
	Verify func(run *StoredRun, definition []byte) error
	// Report hears of each damaged run once.
	Report func(Damage)
}

// Check reads the whole file: its structure, each entry's checksum, and what each refers to. It may run
// beside writers, who wait only while the structure is read. The error is why it could not go on.
func (s *File) Check(ctx context.Context, checker Checker) error {
	c := &checking{Checker: checker, reported: map[Damage]bool{}}
	faults, err := s.file.CheckPages(ctx)
	for _, fault := range faults {
		c.note("", fault)
	}
	for from := []byte{}; from != nil && err == nil; {
		c.parcel = Parcel{Definitions: map[string][]byte{}}
		err = s.file.View(ctx, func(tx boltfile.Tx) (err error) {
			from, err = c.turn(tx, from)
			return err
		})
		for i := range c.parcel.Runs {
			run := &c.parcel.Runs[i]
			c.note(run.Summary.ID, c.Verify(run, c.parcel.Definitions[run.Summary.DefinitionHash]))
		}
		c.flush()
		err = errors.Join(err, context.Cause(ctx))
	}
	c.flush()
	return err
}

type checking struct {
	Checker
	parcel   Parcel // of this turn
	size     int
	lastRun  string
	found    []Damage // and not yet reported, since a slow reader must not hold the file
	reported map[Damage]bool
}

func (c *checking) note(runID string, err error) {
	if err == nil {
		return
	}
	damage := Damage{runID, strings.TrimPrefix(err.Error(), boltfile.ErrDamaged.Error()+": ")}
	subject := damage
	if runID != "" {
		subject.Cause = ""
	}
	if !c.reported[subject] {
		c.reported[subject], c.found = true, append(c.found, damage)
	}
}

func (c *checking) flush() {
	for _, damage := range c.found {
		c.Report(damage)
	}
	c.found = nil
}

// turn checks some entries, and returns the key to go on from, or nil.
func (c *checking) turn(tx boltfile.Tx, from []byte) (next []byte, err error) {
	entries := 0
	c.size = 0
	err = tx.Walk(from, func(key, value []byte, damage error) (bool, error) {
		if damage == nil && (entries >= checkedPerTurn || c.size >= ParcelBytes) && bytes.Compare(key, from) > 0 {
			next = bytes.Clone(key)
			return false, nil
		}
		entries, c.size = entries+1, c.size+len(value)
		if damage != nil {
			// Its key may be garbled too. Reading the run that lacks it will name that.
			c.note("", damage)
		} else {
			c.note(c.entry(tx, key, value))
		}
		return true, nil
	})
	return next, err
}

// entry checks what an entry refers to, and returns the run that it is about.
func (c *checking) entry(tx boltfile.Tx, key, value []byte) (runID string, err error) {
	const named = 1 + sha256.Size
	switch kind := key[0]; {
	case kind == kindRun:
		return c.runEntry(tx, key)
	case kind == kindListing && len(key) > named:
		return checkListing(tx, key[named:])
	case kind == kindUse && len(key) > named:
		runID = string(key[named:])
	case kind == kindIdempotency:
		runID = string(value)
	case kind == kindDefinition && record.HashDefinition(value) != string(key[1:]):
		return "", damaged("the workflow definition " + string(key[1:]) + " does not match its hash")
	case slices.Contains([]byte{0, kindDefinition, kindRegistered, kindReplay}, kind):
		return "", nil
	default:
		return "", errStrayEntry
	}
	_, err = listedHead(tx, runID)
	return runID, err
}

func (c *checking) runEntry(tx boltfile.Tx, key []byte) (string, error) {
	runID, replay, ok := cutRunKey(key)
	switch {
	case !ok:
		return "", errStrayEntry
	case len(replay) > 0:
		_, err := needed(tx, replay, "a saved replay of run "+runID)
		return runID, err
	case runID == c.lastRun:
		return runID, nil
	}
	c.lastRun = runID
	run, h, err := readRun(tx, runID, c.parcel.Definitions)
	if err != nil {
		return runID, err
	}
	c.parcel.Runs = append(c.parcel.Runs, run)
	if beyond, err := tx.Get(runKey(runID, uint32(h.version+1))); err == nil && beyond != nil {
		return runID, damaged("it has changes beyond its head")
	}
	use := useKey(record.Origin{ID: runID, DefinitionHash: run.Summary.DefinitionHash})
	for _, key := range append(listingKeys(run.Summary, h.phase, h.listedAt), use) {
		if _, err := needed(tx, key, "the run in one of its lists"); err != nil {
			return runID, err
		}
	}
	return runID, nil
}

// checkListing is given a listing's key from its phase on.
func checkListing(tx boltfile.Tx, key []byte) (runID string, err error) {
	phase, place, _ := bytes.Cut(key, []byte{0})
	if len(place) <= timeBytes {
		return "", errStrayEntry
	}
	runID = string(place[timeBytes:])
	h, err := listedHead(tx, runID)
	if err == nil && (^binary.BigEndian.Uint64(place) != uint64(h.listedAt) || record.Phase(phase) != h.phase && record.Phase(phase) != owing) {
		err = damaged("it lists the run in a place that it has left")
	}
	return runID, err
}
