package boltfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sort"
)

// bbolt believes the numbers in a page. A wrong size makes it allocate without
// bound, and a wrong child makes it recurse for ever, and Go can recover from
// neither. So the pages on the way to a key are read here first.
//
// These are the sizes and offsets of bbolt's file format, version 2.
const (
	headerSize    = 16 // id (8), flags (2), count (2), overflow (4)
	elementSize   = 16
	branchFlag    = 1
	leafFlag      = 2
	freelistFlag  = 16
	firstDataPage = 2               // after the meta pages
	freelistAt    = headerSize + 32 // in a meta page

	maxTreeDepth = 32
	keptRanges   = 1024
)

var errBadPage = fmt.Errorf("%w: one of its pages cannot be read", ErrDamaged)

// pages are the committed pages, as one turn sees them.
type pages struct {
	file        io.ReaderAt
	size, count uint64
	checked     map[uint64]*page // by this transaction; the next may reuse an ID
	// sound spans, in order, the latest leaves that were checked. They stay sound all
	// turn, since nobody else rewrites them, and so a run's steps check nothing again.
	sound []keyRange
	block []byte // what read last returned
}

// page is what leads on from a page; a leaf has nothing.
type page struct {
	keys     [][]byte
	children []uint64
}

// keyRange is the keys that lead to one leaf. A nil end is open.
type keyRange struct {
	from, before []byte
	id           uint64 // of the leaf, in the transaction that found it
}

func (r keyRange) holds(key []byte) bool {
	return bytes.Compare(r.from, key) <= 0 && (r.before == nil || bytes.Compare(key, r.before) < 0)
}

// begin starts a transaction over a file of so many bytes.
func (p *pages) begin(bytesInUse int64) {
	p.count = uint64(bytesInUse) / p.size
	clear(p.checked)
}

// checkKey checks the pages of the bucket that lead to key. A deletion may merge
// each with a neighbour, so then those are checked too.
func (p *pages) checkKey(root uint64, key []byte, deleting bool) error {
	after := sort.Search(len(p.sound), func(i int) bool { return bytes.Compare(p.sound[i].from, key) > 0 })
	known := after > 0 && p.sound[after-1].holds(key)
	if known && !deleting {
		return nil
	}
	leaf, err := p.descend(root, key, deleting)
	if err != nil || known {
		return err
	}
	if len(p.sound) == keptRanges {
		p.sound = p.sound[:0]
	}
	at := sort.Search(len(p.sound), func(i int) bool { return bytes.Compare(p.sound[i].from, leaf.from) > 0 })
	p.sound = slices.Insert(p.sound, at, keyRange{from: bytes.Clone(leaf.from), before: bytes.Clone(leaf.before)})
	return nil
}

func (p *pages) descend(id uint64, key []byte, neighbours bool) (leaf keyRange, err error) {
	if id == 0 {
		return leaf, nil // a small bucket lies within its parent's page
	}
	for range maxTreeDepth {
		leaf.id = id
		current, err := p.check(id)
		if err != nil || len(current.children) == 0 {
			return leaf, err
		}
		at := max(sort.Search(len(current.keys), func(i int) bool { return bytes.Compare(current.keys[i], key) > 0 })-1, 0)
		if at > 0 {
			leaf.from = current.keys[at]
		}
		if at+1 < len(current.keys) {
			leaf.before = current.keys[at+1]
		}
		if neighbours {
			for _, id := range current.children[max(at-1, 0):min(at+2, len(current.children))] {
				if _, err := p.check(id); err != nil {
					return leaf, err
				}
			}
		}
		id = current.children[at]
	}
	return leaf, errBadPage
}

func (p *pages) check(id uint64) (*page, error) {
	if known := p.checked[id]; known != nil {
		return known, nil
	}
	data, span, err := p.read(id)
	if err != nil {
		return nil, err
	}
	flags, count := binary.NativeEndian.Uint16(data[8:]), uint64(binary.NativeEndian.Uint16(data[10:]))
	if flags != branchFlag && flags != leafFlag || headerSize+count*elementSize > p.size {
		return nil, errBadPage
	}
	result := &page{}
	if flags == branchFlag {
		if span > p.size {
			data = make([]byte, span)
			if _, err := p.file.ReadAt(data, int64(id*p.size)); err != nil {
				return nil, err
			}
		} else {
			data = bytes.Clone(data) // the keys point into it
		}
		result.keys, result.children = make([][]byte, count), make([]uint64, count)
	}
	for i := range count {
		at := headerSize + i*elementSize
		if flags == leafFlag { // flags, offset, key size, value size
			if at+word(data, at+4)+word(data, at+8)+word(data, at+12) > span {
				return nil, errBadPage
			}
			continue
		}
		start := at + word(data, at) // offset, key size, child
		end, child := start+word(data, at+4), binary.NativeEndian.Uint64(data[at+8:])
		if end > span || child == id {
			return nil, errBadPage
		}
		result.keys[i], result.children[i] = data[start:end], child
	}
	p.checked[id] = result
	return result, nil
}

// freelist finds and checks the page that every commit replaces.
func (p *pages) freelist(committedTx int) (id, span uint64, err error) {
	var encoded [8]byte
	if _, err := p.file.ReadAt(encoded[:], int64(committedTx%2)*int64(p.size)+freelistAt); err != nil {
		return 0, 0, err
	}
	id = binary.NativeEndian.Uint64(encoded[:])
	data, span, err := p.read(id)
	if err == nil && binary.NativeEndian.Uint16(data[8:]) != freelistFlag {
		err = errBadPage
	}
	return id, span, err
}

// read returns a page's first block, which lasts until the next read, and the size of all its blocks.
func (p *pages) read(id uint64) (data []byte, span uint64, err error) {
	if id >= p.count {
		return nil, 0, errBadPage
	}
	if p.block == nil {
		p.block = make([]byte, p.size)
	}
	data = p.block
	if _, err := p.file.ReadAt(data, int64(id*p.size)); err != nil {
		return nil, 0, err
	}
	blocks := 1 + word(data, 12)
	if binary.NativeEndian.Uint64(data) != id || id+blocks > p.count {
		return nil, 0, errBadPage
	}
	return data, blocks * p.size, nil
}

func word(data []byte, at uint64) uint64 { return uint64(binary.NativeEndian.Uint32(data[at:])) }
