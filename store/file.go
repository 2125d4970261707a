package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/store/internal/boltfile"
	"github.com/palisade-dev/palisade/store/internal/oslock"
)

// format changes whenever an older realm would misread the file.
const format = "1"

// The first byte of a key says what it holds. Runs sort last, so that the page
// that a step rewrites does not also hold a large definition.
const (
	kindDefinition  = 'd' // hash of the definition
	kindRegistered  = 'g' // digest of the workflow ID
	kindIdempotency = 'i' // digests of the workflow ID and the key
	kindUse         = 'e' // see usePrefix
	kindListing     = 'l' // see listingPrefix
	kindReplay      = 'p' // digest of the replay's ID
	kindRun         = 'r' // see runKey
)

// DefaultPatience is how long a File waits for another process's turn to end.
const DefaultPatience = 10 * time.Second

// File is the embedded store: one bbolt file, which any number of processes on a host may share.
type File struct {
	file *boltfile.File
	room roomWait

	mu         sync.Mutex
	driverID   string
	driverLock *oslock.Lock
}

// DefaultPath returns ~/.realm/runs.bolt.
func DefaultPath() (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("Cannot place the store: %w. Name a file with --store or REALM_STORE.", err)
	}
	return filepath.Join(home, ".realm", "runs.bolt"), nil
}

// NewFile returns the store in the file at path. The first write creates the file
// and its folder; until then the store reads as empty. An operation fails if
// other processes keep it waiting for longer than patience.
func NewFile(path string, patience time.Duration) *File {
	return &File{file: boltfile.New(path, format, patience)}
}

// Files returns the paths that belong to a store at path: its file, and its folder of locks.
func Files(path string) []string { return []string{path, boltfile.New(path, format, 0).LockDir()} }

// String returns the file's path.
func (s *File) String() string { return s.file.Path() }

// Close lets go of the file, and ends the life of the store's driver.
func (s *File) Close() {
	s.file.Release()
	s.retireDriver()
}

// Definition returns the definition that a run started with, by the hash that
// the run records.
func (s *File) Definition(ctx context.Context, hash string) ([]byte, error) {
	definition, err := s.get(ctx, definitionKey(hash))
	if err == nil && definition == nil {
		return nil, s.file.Explain(damaged("it lacks the workflow definition " + hash))
	}
	return definition, err
}

func (s *File) get(ctx context.Context, key []byte) (value []byte, err error) {
	err = s.file.View(ctx, func(tx boltfile.Tx) (err error) {
		value, err = tx.Get(key)
		return err
	})
	return value, err
}

func definitionKey(hash string) []byte { return append([]byte{kindDefinition}, hash...) }

// digestKey gives names of any length and content a fixed size.
func digestKey(kind byte, names ...string) []byte {
	key := []byte{kind}
	for _, name := range names {
		sum := sha256.Sum256([]byte(name))
		key = append(key, sum[:]...)
	}
	return key
}

func damaged(how string) error { return fmt.Errorf("%w: %s", boltfile.ErrDamaged, how) }
