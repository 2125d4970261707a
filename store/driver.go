package store

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/store/internal/oslock"
)

const driverPrefix = "driver-"

// DriverID names this process in claims. The name stands for a lock, which is
// held until the store is closed or the process ends.
func (s *File) DriverID(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.driverLock != nil {
		return s.driverID, nil
	}
	dir, err := s.file.MakeLockDir()
	if err != nil {
		return "", s.file.Explain(err)
	}
	sweepDeadDrivers(dir)
	s.driverID = rand.Text()
	if s.driverLock, err = oslock.Acquire(ctx, s.driverPath(s.driverID), oslock.Exclusive); err != nil {
		return "", s.file.Explain(err)
	}
	return s.driverID, nil
}

// DriverAlive reports whether a driver still holds its lock.
func (s *File) DriverAlive(_ context.Context, driverID string) (bool, error) {
	if strings.ContainsAny(driverID, `/\`) {
		return false, nil
	}
	alive, err := oslock.Held(s.driverPath(driverID), oslock.Shared)
	return alive, s.file.Explain(err)
}

func (s *File) driverPath(driverID string) string {
	return filepath.Join(s.file.LockDir(), driverPrefix+driverID)
}

func (s *File) retireDriver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.driverLock != nil {
		s.driverLock.Release()
		s.driverLock = nil
		_ = os.Remove(s.driverPath(s.driverID)) // or a later sweep does
	}
}

// sweepDeadDrivers removes the files of killed drivers. A new file is spared,
// since its driver may be just about to lock it.
func sweepDeadDrivers(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), driverPrefix) {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Hour {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if held, err := oslock.Held(path, oslock.Shared); err == nil && !held {
			_ = os.Remove(path)
		}
	}
}
