package boltfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
	berrors "go.etcd.io/bbolt/errors"

	"github.com/palisade-dev/palisade/internal/outfile"
	"github.com/palisade-dev/palisade/store/internal/oslock"
)

// turn is one spell of having the file open.
type turn struct {
	lock     *oslock.Lock
	file     *os.File
	db       *bolt.DB // nil once bbolt has panicked
	pages    *pages
	began    time.Time
	nextLock string
	checked  bool // the format has been
}

// takeTurn waits for the file and opens it. To a reader, a file with no content
// is fs.ErrNotExist.
func (f *File) takeTurn(ctx context.Context, mode oslock.Mode) (*turn, error) {
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return nil, f.Explain(errors.New("it is not a file. Name the file itself, such as runs.bolt."))
	}
	t := &turn{}
	err := f.await(ctx, t, mode)
	if err == nil {
		err = guard(t, func() error { return f.open(t, mode) })
	}
	if err != nil {
		t.end()
		return nil, f.Explain(err)
	}
	t.began = time.Now()
	return t, nil
}

// await outlasts a compaction, so that a step's result is not lost to one.
func (f *File) await(ctx context.Context, t *turn, mode oslock.Mode) error {
	for first := time.Now(); ; {
		began := time.Now()
		err := f.queue(ctx, t, mode)
		if !errors.Is(err, berrors.ErrTimeout) || !f.delayedByCompaction(began) || time.Since(first) > compactionWait {
			return err
		}
	}
}

// queue waits in the kernel, since bbolt's own wait polls every 50 ms and
// starves beside a busy writer. Whoever is next holds a second lock meanwhile,
// so that the process whose turn just ended cannot go straight back in.
func (f *File) queue(ctx context.Context, t *turn, mode oslock.Mode) error {
	dir := f.LockDir()
	if mode == oslock.Exclusive {
		if _, err := f.MakeLockDir(); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, f.patience, berrors.ErrTimeout)
	defer cancel()
	t.nextLock = filepath.Join(dir, "next")
	next, err := oslock.Acquire(ctx, t.nextLock, mode)
	if err == nil {
		defer next.Release()
		t.lock, err = oslock.Acquire(ctx, filepath.Join(dir, "turn"), mode)
	}
	if mode == oslock.Shared && errors.Is(err, fs.ErrNotExist) {
		return nil // Nobody has written here, as with a copy. bbolt's own lock still holds.
	}
	return err
}

// isOver reports whether the turn's time is up. With nobody next, it starts again.
func (t *turn) isOver() bool {
	if time.Since(t.began) <= maxTurn {
		return false
	}
	t.began = time.Now()
	waiting, err := oslock.Held(t.nextLock, oslock.Exclusive)
	return waiting || err != nil
}

func (f *File) open(t *turn, mode oslock.Mode) (err error) {
	if _, err := os.Lstat(f.path); mode == oslock.Exclusive && errors.Is(err, fs.ErrNotExist) {
		if err := f.create(); err != nil {
			return err
		}
	}
	var size int64
	t.db, err = bolt.Open(f.path, 0o600, &bolt.Options{
		ReadOnly:     mode == oslock.Shared,
		Timeout:      f.patience,
		NoStatistics: true,
		OpenFile: func(path string, flag int, perm os.FileMode) (file *os.File, err error) {
			if t.file, err = os.OpenFile(path, flag, perm); err != nil {
				return nil, err
			}
			info, err := t.file.Stat()
			if err != nil {
				return nil, err
			}
			if size = info.Size(); size == 0 && mode == oslock.Shared {
				return nil, fs.ErrNotExist
			}
			return t.file, nil
		},
	})
	var systemErr *fs.PathError
	switch {
	case err == nil && size == 0:
		outfile.SyncFolder(filepath.Dir(f.path))
	case err != nil && size > 0 && size < int64(2*os.Getpagesize()) && !errors.As(err, &systemErr):
		return berrors.ErrInvalid
	}
	return err
}

// create makes the file under another name, so that a kill leaves no part of one.
func (f *File) create() error {
	if err := removeIfThere(f.copyPath()); err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.copyPath()) }() // gone already, unless this fails
	db, err := bolt.Open(f.copyPath(), 0o600, nil)
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	defer outfile.SyncFolder(filepath.Dir(f.path))
	return os.Rename(f.copyPath(), f.path)
}

// end cannot lose anything: every commit was synced as it was made.
func (t *turn) end() {
	if t.db != nil {
		_ = t.db.Close()
	} else if t.file != nil {
		oslock.Drop(t.file)
	}
	t.lock.Release()
}
