// Package teststore shows tests how much is read from a store.
package teststore

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

// Counter counts the changes that are read through it, by one goroutine at a time.
type Counter struct {
	store.Store
	Read int
}

// Counting returns a new embedded store that ends with the test.
func Counting(t *testing.T) *Counter {
	runs := store.NewFile(filepath.Join(t.TempDir(), "runs.bolt"), store.DefaultPatience)
	t.Cleanup(runs.Close)
	return &Counter{Store: runs}
}

// Changes implements store.Store.
func (c *Counter) Changes(ctx context.Context, runID string, from int) ([]record.Change, error) {
	changes, err := c.Store.Changes(ctx, runID, from)
	c.Read += len(changes)
	return changes, err
}
