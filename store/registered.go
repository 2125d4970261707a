package store

import (
	"bytes"
	"context"

	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

// AllRegistered returns the definition of every registered workflow, in no order.
func (s *File) AllRegistered(ctx context.Context) (definitions [][]byte, err error) {
	prefix := []byte{kindRegistered}
	err = s.file.View(ctx, func(tx boltfile.Tx) error {
		return tx.Scan(prefix, prefix, func(_, definition []byte) (bool, error) {
			definitions = append(definitions, bytes.Clone(definition))
			return true, nil
		})
	})
	return definitions, err
}
