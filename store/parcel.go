package store

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/palisade-dev/palisade/engine/record"
)

// A Parcel ends with the run that takes it to either size.
const (
	ParcelRuns  = 1000
	ParcelBytes = 4 << 20
)

// Parcel is some whole runs on their way from one store to another.
type Parcel struct {
	Runs        []StoredRun
	Definitions map[string][]byte // those of the runs, by hash
}

// StoredRun is all that a store holds about a run. Nothing in it is worked
// out again or checked on the way, so a record that was altered stays so.
type StoredRun struct {
	Summary record.Summary
	Links   []record.Link
	Head    string
	// OwnsKey says that the run holds the idempotency key that it started with. A rerun takes it away for good.
	OwnsKey bool
	Replays map[[sha256.Size]byte][]byte // by the SHA-256 of each one's ID
}

// Key returns the idempotency key that the run started with, and the run that it took the key from.
// Either may be empty.
func (r *StoredRun) Key() (key, rerunOf string) {
	var first struct {
		Facts []struct {
			Created struct {
				Key     string `json:"idempotency_key"`
				RerunOf string `json:"rerun_of"`
			}
		}
	}
	if len(r.Links) == 0 || json.Unmarshal([]byte(r.Links[0].Text), &first) != nil || len(first.Facts) == 0 {
		return "", ""
	}
	return first.Facts[0].Created.Key, first.Facts[0].Created.RerunOf
}

// Beyond returns the links that a store lacks, given the chain that it holds of the
// same run. Unless one chain starts with the whole of the other, the error is a *DiffersError.
func (r *StoredRun) Beyond(held []record.Link, head string) ([]record.Link, error) {
	shared := min(len(held), len(r.Links))
	if !slices.Equal(held[:shared], r.Links[:shared]) || len(held) == len(r.Links) && head != r.Head {
		return nil, &DiffersError{"run", r.Summary.ID}
	}
	return r.Links[shared:], nil
}

// DiffersError means that a store already holds something else under a name.
type DiffersError struct {
	What string // such as "run"
	Name string
}

func (e *DiffersError) Error() string {
	return fmt.Sprintf("the %s '%s' differs between the two stores", e.What, e.Name)
}
