package boltfile

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/palisade-dev/palisade/store/internal/oslock"
)

// maxGroup keeps a transaction, and so the wait of readers and other processes, short.
const maxGroup = 256

// write is one call of Update.
type write struct {
	apply   func(Tx) error
	wake    chan struct{} // closed when it is done, or first in line
	done    bool
	changed bool
	err     error
}

// line holds the writes that are not done. The first one commits for all that
// have gathered behind it, and nobody ever waits for company.
type line struct {
	mu     sync.Mutex
	writes []*write
}

// join returns once w is done or first in line.
func (l *line) join(w *write) {
	l.mu.Lock()
	l.writes = append(l.writes, w)
	if len(l.writes) == 1 {
		l.mu.Unlock()
		return
	}
	w.wake = make(chan struct{})
	l.mu.Unlock()
	<-w.wake
}

func (l *line) front() []*write {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.writes[:min(len(l.writes), maxGroup)])
}

// dismiss ends the first n writes, and wakes the one that is then first.
func (l *line) dismiss(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.writes[1:n] {
		w.done = true
		close(w.wake)
	}
	if l.writes = slices.Delete(l.writes, 0, n); len(l.writes) > 0 {
		close(l.writes[0].wake)
	}
}

// Update calls apply, and has its changes on disk before it returns. If apply
// fails, none is kept. Concurrent updates share a transaction, so apply may be
// called on another goroutine, and once more if that transaction is given up.
func (f *File) Update(ctx context.Context, apply func(Tx) error) error {
	w := &write{apply: apply}
	if f.line.join(w); !w.done {
		f.line.dismiss(f.lead(ctx))
	}
	return w.err
}

// lead settles the first writes in line, and returns how many.
func (f *File) lead(ctx context.Context) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turn == nil {
		// These will have waited as long as the first, so its time-out is theirs.
		waiting := f.line.front()
		if err := f.beginWriting(ctx); err != nil {
			if ctx.Err() != nil {
				waiting = waiting[:1]
			}
			failAll(waiting, err)
			return len(waiting)
		}
	}
	group := f.line.front()
	if len(group) > 1 && f.commitTogether(group) {
		return len(group)
	}
	for _, w := range group {
		// One caller's leaving must not fail another's write.
		if w.err = f.beginWriting(context.WithoutCancel(ctx)); w.err == nil {
			w.err = f.commit(w.apply)
		}
	}
	return len(group)
}

func (f *File) beginWriting(ctx context.Context) (err error) {
	if f.turn == nil {
		f.endTurn() // a reading one
		f.turn, err = f.takeTurn(ctx, oslock.Exclusive)
	}
	return err
}

var errAllRefused = errors.New("no write in the group has anything to commit")

// commitTogether reports whether it settled the group. A write that is refused
// before it changes anything, as on a conflict, just keeps its error. If one
// fails halfway or meets damage, nothing is kept, and each must go alone.
func (f *File) commitTogether(group []*write) bool {
	applied := false
	err := f.commit(func(tx Tx) error {
		outcome := errAllRefused
		for _, w := range group {
			tx.changed = &w.changed
			if w.err = w.apply(tx); w.err == nil {
				outcome = nil
			} else if w.changed || isDamage(w.err) {
				return w.err
			}
		}
		applied = true
		return outcome
	})
	switch {
	case !applied || isDamage(err):
		return false
	case err != nil && !errors.Is(err, errAllRefused):
		failAll(group, err) // refusals too: they may rest on writes that were lost
	}
	return true
}

func failAll(writes []*write, err error) {
	for _, w := range writes {
		w.err = err
	}
}
