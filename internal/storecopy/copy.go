// Package storecopy moves all that one store holds into another.
package storecopy

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/store"
)

// Tally counts what the source holds, all of which the target then has.
type Tally struct {
	Runs, Unfinished, Replays, Workflows int
	// Written counts the runs that the target lacked, or had an earlier version of.
	Written int
}

// Why a copy is refused, or is not whole.
var (
	ErrSameStore = errors.New("they are the same store")
	ErrChanged   = errors.New("the source changed during the copy")
)

// Copy adds to one store what it lacks of another, a parcel at a time, and calls progress
// after each. It changes nothing in from. If it fails, every run in to is still whole.
func Copy(ctx context.Context, from, to store.Store, progress func(Tally)) (tally Tally, err error) {
	if err := requireTwo(ctx, from, to); err != nil {
		return tally, err
	}
	if err := requireIdle(ctx, from); err != nil {
		return tally, err
	}
	copied, err := read(ctx, from, func(definition []byte) error {
		tally.Workflows++
		return register(ctx, to, definition)
	}, func(parcel store.Parcel) error {
		for i := range parcel.Runs {
			if err := requireUndriven(ctx, from, parcel.Runs[i].Summary, parcel.Runs[i].Links); err != nil {
				return err
			}
		}
		written, err := to.Load(ctx, parcel)
		if taken, ok := errors.AsType[*record.KeyTakenError](err); ok {
			return fmt.Errorf("run '%s' in the target owns an idempotency key that another run owns in the source", taken.RunID)
		} else if err != nil {
			return err
		}
		tally.add(parcel, written)
		progress(tally)
		return nil
	})
	if err != nil {
		return tally, err
	}
	// No lock spans the parcels, so only a second reading shows that they belong together.
	now, err := read(ctx, from, func([]byte) error { return nil }, func(store.Parcel) error { return nil })
	if err == nil && now != copied {
		err = ErrChanged
	}
	return tally, err
}

func (t *Tally) add(parcel store.Parcel, written int) {
	t.Runs, t.Written = t.Runs+len(parcel.Runs), t.Written+written
	for i := range parcel.Runs {
		t.Replays += len(parcel.Runs[i].Replays)
		if parcel.Runs[i].Summary.Unfinished() {
			t.Unfinished++
		}
	}
}

// requireTwo sees through links and host aliases: only a driver's own store knows it to be alive.
func requireTwo(ctx context.Context, from, to store.Store) error {
	driver, err := to.DriverID(ctx)
	if err != nil {
		return err
	}
	same, err := from.DriverAlive(ctx, driver)
	if err == nil && same {
		return ErrSameStore
	}
	return err
}

func register(ctx context.Context, to store.Store, definition []byte) error {
	document, _ := jsonv.Parse(string(definition))
	id, named := document.Get("id").AsString()
	if !named {
		return errors.New("the source has a registered workflow whose ID cannot be read")
	}
	kept, err := to.RegisterIfAbsent(ctx, id, definition)
	if err == nil && !bytes.Equal(kept, definition) {
		return &store.DiffersError{What: "registered workflow", Name: id}
	}
	return err
}
