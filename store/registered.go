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

// Register keeps a workflow's definition in place of any earlier one. Runs that
// have started are not affected.
func (s *File) Register(ctx context.Context, workflowID string, definition []byte) error {
	return s.file.Update(ctx, func(tx boltfile.Tx) error {
		return tx.Put(digestKey(kindRegistered, workflowID), definition)
	})
}

// RegisterIfAbsent is Register for an ID that is free. It returns the definition that the ID then has.
func (s *File) RegisterIfAbsent(ctx context.Context, workflowID string, definition []byte) (kept []byte, err error) {
	key := digestKey(kindRegistered, workflowID)
	err = s.file.Update(ctx, func(tx boltfile.Tx) (err error) {
		if kept, err = tx.Get(key); err != nil || kept != nil {
			return err
		}
		kept = definition
		return tx.Put(key, definition)
	})
	return kept, err
}

// Registered returns what Register was last given, or ErrNotRegistered.
func (s *File) Registered(ctx context.Context, workflowID string) ([]byte, error) {
	definition, err := s.get(ctx, digestKey(kindRegistered, workflowID))
	if err == nil && definition == nil {
		return nil, ErrNotRegistered
	}
	return definition, err
}
