package boltfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/palisade-dev/palisade/store/internal/oslock"
)

const scrubbedPerTurn = 2048 // pages

// Scrub overwrites the free pages, in which deleted values would otherwise stay
// readable. It takes many short turns.
func (f *File) Scrub(ctx context.Context) (err error) {
	for from := uint64(firstDataPage); from != 0 && err == nil; {
		err = f.alone(ctx, oslock.Exclusive, func(t *turn) error {
			// A compaction that was cut off has left a copy of the data.
			if err := removeIfThere(f.copyPath()); err != nil {
				return err
			}
			return t.db.View(func(tx *bolt.Tx) (err error) {
				from, err = scrub(t, tx, from)
				return err
			})
		})
	}
	return err
}

// scrub zeroes some free pages, and returns the page to go on from, or 0.
func scrub(t *turn, tx *bolt.Tx, from uint64) (next uint64, err error) {
	t.pages.begin(tx.Size())
	free, err := t.pages.free(tx.ID())
	if err != nil {
		return 0, err
	}
	first, _ := slices.BinarySearch(free, from)
	if free = free[first:]; len(free) > scrubbedPerTurn {
		free, next = free[:scrubbedPerTurn], free[scrubbedPerTurn]
	}
	content, zeros := make([]byte, t.pages.size), make([]byte, t.pages.size)
	for _, id := range free {
		at := int64(id * t.pages.size)
		if _, err = t.file.ReadAt(content, at); err == nil && !bytes.Equal(content, zeros) {
			_, err = t.file.WriteAt(zeros, at)
		}
		if err != nil {
			return 0, err
		}
	}
	return next, t.file.Sync()
}

// free returns, in order, the pages that a committed transaction does not use.
func (p *pages) free(committedTx int) ([]uint64, error) {
	id, span, err := p.freelist(committedTx)
	if err != nil {
		return nil, err
	}
	data := make([]byte, span)
	if _, err := p.file.ReadAt(data, int64(id*p.size)); err != nil {
		return nil, err
	}
	const idSize = 8
	count, list := uint64(binary.NativeEndian.Uint16(data[10:])), data[headerSize:]
	if count == math.MaxUint16 { // the real count comes first
		count, list = binary.NativeEndian.Uint64(list), list[idSize:]
	}
	if count > uint64(len(list)/idSize) {
		return nil, errBadPage
	}
	ids := make([]uint64, count)
	for i := range ids {
		if ids[i] = binary.NativeEndian.Uint64(list[i*idSize:]); ids[i] < firstDataPage || ids[i] >= p.count {
			return nil, errBadPage
		}
	}
	slices.Sort(ids)
	return ids, nil
}
