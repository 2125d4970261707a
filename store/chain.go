package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

// A change and a head each keep their hash as a last member of their JSON, where it is found without parsing.
const (
	hashStart = `,"chain":"`
	hashEnd   = `"}`
)

func withHash(object []byte, hash string) []byte {
	if hash == "" {
		return object
	}
	return slices.Concat(bytes.TrimSuffix(object, []byte("}")), []byte(hashStart+hash+hashEnd))
}

func linkOf(stored []byte) record.Link {
	open, hash := cutHash(stored)
	return record.Link{Hash: hash, Text: string(open) + "}"}
}

// cutHash undoes withHash, but for the closing brace.
func cutHash(stored []byte) (open []byte, hash string) {
	at := len(stored) - len(hashStart) - 2*sha256.Size - len(hashEnd)
	if at < 0 || !bytes.HasPrefix(stored[at:], []byte(hashStart)) || !bytes.HasSuffix(stored, []byte(hashEnd)) {
		return bytes.TrimSuffix(stored, []byte("}")), ""
	}
	return stored[:at], string(stored[at+len(hashStart) : len(stored)-len(hashEnd)])
}

// putLink stores a change after the one with the previous hash, and returns its own.
func putLink(tx boltfile.Tx, runID string, version int, previous string, change []byte) (string, error) {
	hash := record.ChainHash(previous, change)
	return hash, tx.Put(runKey(runID, uint32(version)), withHash(change, hash))
}

// Chain returns a run's changes as they were written, and the hash that the
// store holds as their head. An unknown run is record.ErrNotFound.
func (s *File) Chain(ctx context.Context, runID string) (links []record.Link, head string, err error) {
	stored, head, err := s.storedChanges(ctx, runID, 0)
	for _, change := range stored {
		links = append(links, linkOf(change))
	}
	return links, head, err
}
