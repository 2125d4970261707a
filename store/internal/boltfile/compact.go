package boltfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/palisade-dev/palisade/internal/outfile"
	"github.com/palisade-dev/palisade/store/internal/oslock"
)

const (
	compactionLock = "compaction"
	// compactionWait bounds the wait for a compaction, which may be suspended.
	compactionWait  = 10 * time.Minute
	copiedPerCommit = 16 << 20
)

// Compact replaces the file with a copy that has no free pages, and returns both
// sizes. Others wait meanwhile, and each turn opens the file by name, so nobody
// is left with the old one. If it is cut off, the file stays as it was.
func (f *File) Compact(ctx context.Context) (before, after int64, err error) {
	path, err := filepath.EvalSymlinks(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, 0, nil
	} else if err != nil {
		return 0, 0, f.Explain(err)
	}
	err = f.alone(ctx, oslock.Exclusive, func(t *turn) error {
		old, err := t.file.Stat()
		if err != nil {
			return err
		}
		done, err := f.announceCompaction(ctx, old)
		if err != nil {
			return err
		}
		defer done()
		before = old.Size()
		after, err = replace(t, path, f.copyPath(), old)
		return err
	})
	return before, after, err
}

func (f *File) copyPath() string { return filepath.Join(f.LockDir(), "compacted") }

// announceCompaction makes others wait for longer than their patience. A backup and a check use it too.
func (f *File) announceCompaction(ctx context.Context, store fs.FileInfo) (done func(), err error) {
	path := filepath.Join(f.LockDir(), compactionLock)
	lock, err := oslock.Acquire(ctx, path, oslock.Exclusive)
	if err != nil {
		return nil, err
	}
	done = func() {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // for those still in the queue
		lock.Release()
	}
	if err := giveToOwner(path, store); err != nil {
		done()
		return nil, err
	}
	return done, nil
}

// delayedByCompaction reports whether one ran during the wait that just ended.
func (f *File) delayedByCompaction(since time.Time) bool {
	path := filepath.Join(f.LockDir(), compactionLock)
	if held, _ := oslock.Held(path, oslock.Shared); held {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.ModTime().Before(since)
}

func replace(t *turn, path, copyPath string, old fs.FileInfo) (size int64, err error) {
	if err := removeIfThere(copyPath); err != nil {
		return 0, err
	}
	defer func() { _ = os.Remove(copyPath) }() // gone already, unless this fails
	if size, err = copyInto(copyPath, t.db); err != nil {
		return 0, err
	}
	if err := errors.Join(giveToOwner(copyPath, old), os.Chmod(copyPath, old.Mode().Perm()), t.db.Close()); err != nil {
		return 0, err
	}
	if err := os.Rename(copyPath, path); err != nil {
		return 0, err
	}
	outfile.SyncFolder(filepath.Dir(path))
	return size, nil
}

func copyInto(path string, from *bolt.DB) (size int64, err error) {
	to, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true, NoGrowSync: true, NoStatistics: true})
	if err != nil {
		return 0, err
	}
	if err = bolt.Compact(to, from, copiedPerCommit); err == nil {
		err = to.Sync()
	}
	if err = errors.Join(err, to.Close()); err != nil {
		return 0, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
