package store

import (
	"context"
	"os"
)

// Backup writes the store, as of one moment, to an empty file, and syncs that.
// Writers wait while the bytes are copied, but not for the sync.
func (s *File) Backup(ctx context.Context, to *os.File) error {
	if err := s.file.CopyTo(ctx, to); err != nil {
		return err
	}
	return to.Sync()
}
