package boltfile

import (
	"bytes"
	"encoding/binary"
)

// Walk is a Scan to the end of the file that damage cannot stop or mislead, for a
// transaction that has written nothing. It visits an entry that fails its checksum
// with that error, and a page that cannot be read with an error and no key.
func (tx Tx) Walk(from []byte, visit func(key, value []byte, damage error) (more bool, err error)) error {
	if tx.bucket == nil {
		return nil
	}
	for {
		entries, next, damage := tx.leafAt(from)
		if damage != nil {
			if more, err := visit(nil, nil, damage); !more || err != nil {
				return err
			}
		}
		for _, e := range entries {
			value, damage := verified(e.key, e.stored)
			if damage == nil && bytes.Compare(e.key, from) < 0 {
				continue
			}
			if more, err := visit(e.key, value, damage); !more || err != nil {
				return err
			}
		}
		if bytes.Compare(next, from) <= 0 {
			return nil
		}
		from = next
	}
}

type entry struct{ key, stored []byte }

// leafAt returns the entries of the leaf that key leads to, and the key at which the next leaf starts.
func (tx Tx) leafAt(key []byte) (entries []entry, next []byte, err error) {
	root := uint64(tx.bucket.Root())
	if root == 0 { // a small bucket lies within its parent's page
		cursor := tx.bucket.Cursor()
		for key, stored := cursor.First(); key != nil; key, stored = cursor.Next() {
			entries = append(entries, entry{key, stored})
		}
		return entries, nil, nil
	}
	leaf, err := tx.pages.descend(root, key, false)
	if err == nil {
		entries, err = tx.pages.entries(leaf.id)
	}
	return entries, leaf.before, err
}

// entries reads a leaf that has passed check.
func (p *pages) entries(id uint64) ([]entry, error) {
	first, span, err := p.read(id)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, binary.NativeEndian.Uint16(first[10:]))
	if len(entries) == 0 || binary.NativeEndian.Uint16(first[8:]) != leafFlag {
		return nil, errBadPage
	}
	data := make([]byte, span)
	if _, err := p.file.ReadAt(data, int64(id*p.size)); err != nil {
		return nil, err
	}
	for i := range entries {
		at := uint64(headerSize + i*elementSize)
		key := at + word(data, at+4)
		value := key + word(data, at+8)
		entries[i] = entry{data[key:value], data[value : value+word(data, at+12)]}
	}
	return entries, nil
}
