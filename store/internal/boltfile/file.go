// Package boltfile lets several processes take turns with one bbolt file, and
// turns damage to that file into errors.
package boltfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	berrors "go.etcd.io/bbolt/errors"

	"github.com/palisade-dev/palisade/store/internal/oslock"
)

const (
	// Opening and closing cost more than half a commit, so the file stays open
	// this long in case another commit follows...
	linger = 2 * time.Millisecond
	// ...but a turn ends after this long if anyone is waiting.
	maxTurn = 20 * time.Millisecond
)

// File is an ordered key-value map on disk. It is open only during and just
// after a transaction. It is safe for concurrent use.
type File struct {
	path     string
	format   string
	patience time.Duration

	line line

	mu         sync.Mutex
	lastCommit time.Time
	turn       *turn // the writing turn that lingers, if any
	reading    *turn // the reading turn that does, if any
	lastRead   time.Time
	timer      *time.Timer
	filler     filler
}

// New returns the file at path without touching it. The file must have been
// written with the same format. A transaction waits for its turn no longer than
// patience.
func New(path, format string, patience time.Duration) *File {
	return &File{path: path, format: format, patience: patience}
}

// Path returns what New was given.
func (f *File) Path() string { return f.path }

// LockDir returns the folder of side files that is shared by all who use the
// file, by whatever link they reach it.
func (f *File) LockDir() string {
	if target, err := filepath.EvalSymlinks(f.path); err == nil {
		return target + ".locks"
	}
	return f.path + ".locks"
}

// View calls read with a consistent view. It creates nothing: a file that is
// not there reads as empty.
func (f *File) View(ctx context.Context, read func(Tx) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turn != nil {
		return f.transact(f.turn, false, read)
	}
	began := time.Now()
	if f.reading == nil {
		t, err := f.takeTurn(ctx, oslock.Shared)
		if errors.Is(err, fs.ErrNotExist) {
			return read(Tx{})
		} else if err != nil {
			return err
		}
		f.reading = t
	}
	// A lone read, such as a poll, keeps no writer waiting. Reads in a row share a turn,
	// if it has the lock by which a writer can ask for it.
	inARow := began.Sub(f.lastRead) < linger
	err := f.transact(f.reading, false, read)
	if f.lastRead = time.Now(); f.reading != nil && f.reading.lock != nil && inARow && !f.reading.isOver() {
		f.releaseSoon()
	} else {
		f.endTurn()
	}
	return err
}

// commit makes one transaction within the writing turn.
func (f *File) commit(write func(Tx) error) error {
	err := f.transact(f.turn, true, write)
	if err == nil {
		f.filler.committed(f.turn)
	}
	f.lastCommit = time.Now()
	switch {
	case f.turn == nil:
	case f.turn.isOver():
		f.endTurn()
	default:
		f.releaseSoon()
	}
	return err
}

func (f *File) releaseSoon() {
	if f.timer == nil {
		f.timer = time.AfterFunc(linger, f.releaseIfIdle)
	} else {
		f.timer.Reset(linger)
	}
}

// releaseIfIdle spares a turn whose timer fired during a transaction, which has set it again.
func (f *File) releaseIfIdle() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turn != nil && time.Since(f.lastCommit) >= linger || f.reading != nil && time.Since(f.lastRead) >= linger {
		f.endTurn()
	}
}

// Release closes the file now if it is open. The next transaction reopens it.
func (f *File) Release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endTurn()
}

func (f *File) endTurn() {
	if t := cmp.Or(f.turn, f.reading); t != nil {
		t.end()
	}
	f.turn, f.reading = nil, nil
}

// alone gives work a turn of its own, on a file that is known to be ours.
func (f *File) alone(ctx context.Context, mode oslock.Mode, work func(*turn) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endTurn()
	t, err := f.takeTurn(ctx, mode)
	if err != nil {
		return err
	}
	defer t.end()
	if err := f.transact(t, mode == oslock.Exclusive, func(Tx) error { return nil }); err != nil {
		return err
	}
	return f.Explain(guard(t, func() error { return work(t) }))
}

func (f *File) transact(t *turn, writable bool, use func(Tx) error) error {
	run := t.db.View
	if writable {
		run = t.db.Update
	}
	var useErr error
	err := guard(t, func() error {
		return run(func(tx *bolt.Tx) error {
			view, err := f.enter(t, tx)
			if err != nil {
				return err
			}
			useErr = use(view)
			return useErr
		})
	})
	if errors.Is(useErr, berrors.ErrIncompatibleValue) {
		err = errBadPage
	}
	if err == nil || useErr != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	f.endTurn() // so that the next transaction checks the file afresh
	return f.Explain(err)
}

// guard survives what bbolt does on meeting a damaged page: a panic, or a fault
// in mapped memory. bbolt's own locks are then in doubt, so it is not used again.
func guard(t *turn, work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			t.db = nil
			err = errBadPage
		}
	}()
	return work()
}

// ErrDamaged marks content that this package did not write.
var ErrDamaged = errors.New("it is damaged")

var errForeign = errors.New("it is not a realm store")

// IsFull reports whether err is for want of room on the disk.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// Explain adds the file's name to err, and the way out if there is one.
func (f *File) Explain(err error) error {
	const wayOut = "Restore it from a file that 'realm store backup' wrote, move it away to start an empty store, or name another with --store. " +
		"'realm store check' lists the damage."
	switch {
	case err == nil:
		return nil
	case errors.Is(err, berrors.ErrTimeout):
		return fmt.Errorf("The store %s is busy: another process has held it for over %s. Try again, or look for a process that is suspended.", f.path, f.patience)
	case errors.Is(err, berrors.ErrInvalid), errors.Is(err, berrors.ErrVersionMismatch):
		return fmt.Errorf("Cannot use the store %s: %w, or %w. %s", f.path, errForeign, ErrDamaged, wayOut)
	case IsFull(err):
		return fmt.Errorf("Cannot use the store %s: %w. What it held is intact. Free some space to go on.", f.path, err)
	case errors.Is(err, berrors.ErrChecksum):
		return fmt.Errorf("Cannot use the store %s: %w. %s", f.path, ErrDamaged, wayOut)
	case errors.Is(err, ErrDamaged), errors.Is(err, errForeign):
		return fmt.Errorf("Cannot use the store %s: %w. %s", f.path, err, wayOut)
	case errors.Is(err, os.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("Cannot use the store %s: %w. Name a file that can be written, with --store or REALM_STORE.", f.path, err)
	}
	return fmt.Errorf("Cannot use the store %s: %w", f.path, err)
}

// MakeLockDir creates LockDir, and with it the file's own folder.
func (f *File) MakeLockDir() (string, error) {
	dir := f.LockDir()
	return dir, os.MkdirAll(dir, 0o700)
}

func isDamage(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, berrors.ErrIncompatibleValue)
}
