package store

import (
	"context"
	"time"

	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

const roomPause = 500 * time.Millisecond

type roomWait struct {
	stop     <-chan struct{}
	patience time.Duration
	waiting  func(runID string, cause error)
}

// WaitForRoom has Append wait while the disk is full, for patience or until ctx ends, so that the result of
// a step that has run is kept. It calls waiting once for each Append that does. It must precede the first.
func (s *File) WaitForRoom(ctx context.Context, patience time.Duration, waiting func(runID string, cause error)) {
	s.room = roomWait{ctx.Done(), patience, waiting}
}

func (w roomWait) write(ctx context.Context, runID string, write func() error) error {
	err := write()
	if w.waiting != nil && boltfile.IsFull(err) {
		w.waiting(runID, err)
	}
	for since := time.Now(); boltfile.IsFull(err) && time.Since(since) < w.patience; err = write() {
		select {
		case <-time.After(roomPause):
		case <-w.stop:
			return write()
		case <-ctx.Done():
			return err
		}
	}
	return err
}
