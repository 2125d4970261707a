package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/palisade-dev/palisade/store/internal/oslock"
)

// HoldQuestion waits until no other driver is getting an answer for a run's
// step, and keeps the others out until release is called or the process ends.
// It calls waiting first if it must wait.
func (s *File) HoldQuestion(ctx context.Context, runID, step string, waiting func()) (release func(settled bool), err error) {
	if _, err := s.file.MakeLockDir(); err != nil {
		return nil, s.file.Explain(err)
	}
	// Named as a driver is, so that the same sweep removes it.
	path := s.driverPath(fmt.Sprintf("question-%x", sha256.Sum256([]byte(runID+"\x00"+step))))
	if held, err := oslock.Held(path, oslock.Shared); err == nil && held {
		waiting()
	}
	lock, err := oslock.Acquire(ctx, path, oslock.Exclusive)
	if err != nil {
		return nil, s.file.Explain(err)
	}
	return func(settled bool) {
		lock.Release()
		// Any earlier, one driver could hold the old file and another a new one.
		if settled {
			_ = os.Remove(path)
		}
	}, nil
}
