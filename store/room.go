package store

import (
	"context"
	"time"

	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

const roomPause = 500 * time.Millisecond

type roomWait struct {
	stop    <-chan struct{}
	waiting func(runID string, cause error)
}

// WaitForRoom has Append wait while the disk is full, until ctx ends, so that a server keeps the
// result of a step that has run. It calls waiting once for each Append that does. It must precede the first.
func (s *File) WaitForRoom(ctx context.Context, waiting func(runID string, cause error)) {
	s.room = roomWait{ctx.Done(), waiting}
}

func (w roomWait) write(ctx context.Context, runID string, write func() error) error {
	err := write()
	if w.waiting != nil && boltfile.IsFull(err) {
		w.waiting(runID, err)
	}
	for ; w.waiting != nil && boltfile.IsFull(err); err = write() {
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
