package storecopy

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"

	"github.com/palisade-dev/palisade/store"
)

// fingerprint stands for a set of things, in whatever order they were added.
type fingerprint [sha256.Size]byte

func (f *fingerprint) add(format string, parts ...any) {
	sum := sha256.Sum256(fmt.Appendf(nil, format, parts...))
	subtle.XORBytes(f[:], f[:], sum[:])
}

// read visits all that a store holds. Any write to the store changes the fingerprint.
func read(ctx context.Context, s store.Store, registered func([]byte) error, runs func(store.Parcel) error) (seen fingerprint, err error) {
	definitions, err := s.AllRegistered(ctx)
	if err != nil {
		return seen, err
	}
	for _, definition := range definitions {
		seen.add("workflow %s", definition)
		if err := registered(definition); err != nil {
			return seen, err
		}
	}
	for cursor := ""; ctx.Err() == nil; {
		var parcel store.Parcel
		if parcel, cursor, err = s.Dump(ctx, cursor); err != nil {
			return seen, err
		}
		for i := range parcel.Runs {
			run := &parcel.Runs[i]
			seen.add("run %q %d %q %t", run.Summary.ID, run.Summary.Version, run.Head, run.OwnsKey)
			for name, document := range run.Replays {
				seen.add("replay %x %s", name, document)
			}
		}
		if err := runs(parcel); err != nil || cursor == "" {
			return seen, err
		}
	}
	return seen, context.Cause(ctx)
}
