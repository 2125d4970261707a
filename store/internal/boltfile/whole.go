package boltfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"os"

	bolt "go.etcd.io/bbolt"

	"github.com/palisade-dev/palisade/store/internal/oslock"
)

// whole gives work a reading turn that is long enough to read the file once. Writers wait it out.
func (f *File) whole(ctx context.Context, work func(*turn, *bolt.Tx) error) error {
	return f.alone(ctx, oslock.Shared, func(t *turn) error {
		// This fails where nobody has written or nobody can, so there is nobody to tell.
		if info, err := t.file.Stat(); err == nil {
			if done, err := f.announceCompaction(ctx, info); err == nil {
				defer done()
			}
		}
		return t.db.View(func(tx *bolt.Tx) error { return work(t, tx) })
	})
}

// CopyTo writes the file as one commit left it. The caller syncs, when others no longer wait.
func (f *File) CopyTo(ctx context.Context, to *os.File) error {
	var copyErr error
	if err := f.whole(ctx, func(t *turn, tx *bolt.Tx) error {
		if _, copyErr = t.file.Seek(0, io.SeekStart); copyErr == nil {
			_, copyErr = io.CopyN(to, t.file, tx.Size())
		}
		return nil
	}); err != nil {
		return err
	}
	return copyErr
}

// CheckPages returns what is wrong with the file's structure. bbolt's own check
// cannot serve: on a damaged page it panics in a goroutine of its own.
func (f *File) CheckPages(ctx context.Context) (faults []error, err error) {
	err = f.whole(ctx, func(t *turn, tx *bolt.Tx) error {
		c := census{pages: t.pages, seen: make([]bool, t.pages.count)}
		c.metas()
		c.tree(uint64(tx.Cursor().Bucket().Root()), keyRange{}, 0)
		if bucket := tx.Bucket([]byte(bucketName)); bucket != nil && bucket.Root() != 0 {
			c.tree(uint64(bucket.Root()), keyRange{}, 0)
		}
		c.freePages(tx.ID())
		faults = c.faults
		return nil
	})
	return faults, err
}

// census finds each page's one use.
type census struct {
	*pages
	seen   []bool
	faults []error
}

func (c *census) fault(id uint64, what string) {
	c.faults = append(c.faults, fmt.Errorf("%w: page %d %s", ErrDamaged, id, what))
}

// metas matters since bbolt passes over a damaged one in silence, and with it the latest commit.
func (c *census) metas() {
	const summed = 56
	for id := range uint64(firstDataPage) {
		var meta [summed + 8]byte
		_, err := c.file.ReadAt(meta[:], int64(id*c.size+headerSize))
		sum := fnv.New64a()
		sum.Write(meta[:summed])
		if err != nil || sum.Sum64() != binary.NativeEndian.Uint64(meta[summed:]) {
			c.fault(id, "does not match its checksum, so the latest write may be lost")
		}
	}
}

func (c *census) claim(id, span uint64) bool {
	for block := id; block < id+span/c.size; block++ {
		if c.seen[block] {
			c.fault(block, "is used twice")
			return false
		}
		c.seen[block] = true
	}
	return true
}

func (c *census) tree(id uint64, within keyRange, depth int) {
	current, err := c.check(id)
	if err != nil || depth == maxTreeDepth {
		c.fault(id, "cannot be read")
		return
	}
	delete(c.checked, id)
	if _, span, _ := c.read(id); !c.claim(id, span) {
		return
	}
	for i, child := range current.children {
		part := keyRange{from: current.keys[i], before: within.before}
		if i+1 < len(current.keys) {
			part.before = current.keys[i+1]
		}
		if !within.holds(part.from) || part.before != nil && bytes.Compare(part.from, part.before) >= 0 {
			c.fault(id, "is out of order")
			return
		}
		c.tree(child, part, depth+1)
	}
}

func (c *census) freePages(committedTx int) {
	id, span, err := c.freelist(committedTx)
	var free []uint64
	if err == nil {
		free, err = c.free(committedTx)
	}
	if err != nil {
		c.fault(id, "should list the free pages, and cannot be read")
		return
	}
	c.claim(id, span)
	for _, id := range free {
		if !c.claim(id, c.size) {
			return
		}
	}
	// Any other fault has hidden the pages below it.
	for id := uint64(firstDataPage); id < c.count && len(c.faults) == 0; id++ {
		if !c.seen[id] {
			c.fault(id, "is neither in use nor free")
		}
	}
}
