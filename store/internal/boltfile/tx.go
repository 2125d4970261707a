package boltfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"
	berrors "go.etcd.io/bbolt/errors"
)

// Everything lies in one bucket, since each further bucket that a commit
// touches costs it pages.
const (
	bucketName = "palisade"
	formatKey  = "\x00format"
)

// Tx is one transaction. Values carry a checksum, as bbolt has none for them,
// and are copied out, so they outlast the transaction.
type Tx struct {
	bucket  *bolt.Bucket // nil if nothing was ever written
	pages   *pages
	changed *bool // if not nil, set by the first Put or Delete
}

// enter finds the bucket, and checks once a turn that the file is ours.
func (f *File) enter(t *turn, tx *bolt.Tx) (Tx, error) {
	if t.pages == nil {
		t.pages = &pages{file: t.file, size: uint64(t.db.Info().PageSize), checked: map[uint64]*page{}}
	}
	t.pages.begin(tx.Size())
	view := Tx{pages: t.pages}
	if !t.checked {
		if err := checkTop(t, tx); err != nil {
			return Tx{}, err
		}
	}
	if view.bucket = tx.Bucket([]byte(bucketName)); view.bucket == nil {
		return f.initialise(tx, view)
	}
	if !t.checked {
		if err := f.checkFormat(view); err != nil {
			return Tx{}, err
		}
		t.checked = true
	}
	// Most keys are appended, so full pages make a smaller, shallower tree.
	view.bucket.FillPercent = 0.9
	return view, nil
}

// checkTop checks what lies above the bucket.
func checkTop(t *turn, tx *bolt.Tx) error {
	if info, err := t.file.Stat(); err == nil && info.Size() < tx.Size() {
		return fmt.Errorf("%w: it has been cut short", ErrDamaged)
	}
	if _, err := t.pages.descend(uint64(tx.Cursor().Bucket().Root()), []byte(bucketName), false); err != nil || !tx.Writable() {
		return err
	}
	_, _, err := t.pages.freelist(tx.ID() - 1)
	return err
}

func (f *File) checkFormat(view Tx) error {
	format, err := view.Get([]byte(formatKey))
	switch {
	case err != nil:
		return err
	case format == nil:
		return fmt.Errorf("%w: it states no format", ErrDamaged)
	case string(format) != f.format:
		return fmt.Errorf("it has format %s, and this version of realm reads format %s. Use the version that wrote it, or name another store with --store.", format, f.format)
	}
	return nil
}

func (f *File) initialise(tx *bolt.Tx, view Tx) (_ Tx, err error) {
	if other, _ := tx.Cursor().First(); other != nil {
		return Tx{}, errForeign
	}
	// Only a file that has never had a commit may lack the bucket.
	const firstCommit = 2
	if id := tx.ID(); id > firstCommit || id == firstCommit && !tx.Writable() {
		return Tx{}, berrors.ErrInvalid
	}
	if !tx.Writable() {
		return Tx{}, nil
	}
	if view.bucket, err = tx.CreateBucket([]byte(bucketName)); err != nil {
		return Tx{}, err
	}
	return view, view.Put([]byte(formatKey), []byte(f.format))
}

func (tx Tx) checkPath(key []byte, deleting bool) error {
	return tx.pages.checkKey(uint64(tx.bucket.Root()), key, deleting)
}

// Get returns the value of key, or nil.
func (tx Tx) Get(key []byte) ([]byte, error) {
	if tx.bucket == nil {
		return nil, nil
	}
	if err := tx.checkPath(key, false); err != nil {
		return nil, err
	}
	if stored := tx.bucket.Get(key); stored != nil {
		return verified(key, stored)
	}
	return nil, nil
}

// Put sets the value of key.
func (tx Tx) Put(key, value []byte) error {
	if err := tx.checkPath(key, false); err != nil {
		return err
	}
	tx.noteChange()
	stored := make([]byte, 0, crc32.Size+len(value))
	stored = binary.BigEndian.AppendUint32(stored, checksum(key, value))
	return tx.bucket.Put(key, append(stored, value...))
}

// PutOnce sets the value of key, unless it has one.
func (tx Tx) PutOnce(key, value []byte) error {
	if err := tx.checkPath(key, false); err != nil || tx.bucket.Get(key) != nil {
		return err
	}
	return tx.Put(key, value)
}

// Delete removes key.
func (tx Tx) Delete(key []byte) error {
	if err := tx.checkPath(key, true); err != nil {
		return err
	}
	tx.noteChange()
	return tx.bucket.Delete(key)
}

func (tx Tx) noteChange() {
	if tx.changed != nil {
		*tx.changed = true
	}
}

// Scan visits the keys with the given prefix in order, beginning at from, until
// visit returns false. The key is valid only during the visit.
func (tx Tx) Scan(prefix, from []byte, visit func(key, value []byte) (more bool, err error)) error {
	if tx.bucket == nil {
		return nil
	}
	nextLeaf, err := tx.checkAhead(from)
	if err != nil {
		return err
	}
	cursor := tx.bucket.Cursor()
	for key, stored := cursor.Seek(from); bytes.HasPrefix(key, prefix); key, stored = cursor.Next() {
		if nextLeaf != nil && bytes.Compare(key, nextLeaf) >= 0 {
			if nextLeaf, err = tx.checkAhead(key); err != nil {
				return err
			}
		}
		value, err := verified(key, stored)
		if err != nil {
			return err
		}
		if more, err := visit(key, value); !more || err != nil {
			return err
		}
	}
	return nil
}

// checkAhead checks the way to key's leaf and to the next, into which a cursor may move. It returns where that one starts.
func (tx Tx) checkAhead(key []byte) (nextLeaf []byte, err error) {
	leaf, err := tx.pages.descend(uint64(tx.bucket.Root()), key, false)
	if err != nil || leaf.before == nil {
		return nil, err
	}
	nextLeaf = bytes.Clone(leaf.before)
	return nextLeaf, tx.checkPath(nextLeaf, false)
}

func verified(key, stored []byte) ([]byte, error) {
	if len(stored) < crc32.Size || binary.BigEndian.Uint32(stored) != checksum(key, stored[crc32.Size:]) {
		return nil, fmt.Errorf("%w: an entry does not match its checksum", ErrDamaged)
	}
	return bytes.Clone(stored[crc32.Size:]), nil
}

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}
