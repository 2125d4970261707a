package store

import (
	"context"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store/internal/boltfile"
)

// Import stores whole runs of one definition in one commit, each given as its
// changes. If any cannot be created, none is.
func (s *File) Import(ctx context.Context, definition []byte, histories ...[]record.Change) error {
	hash := record.HashDefinition(definition)
	return s.file.Update(ctx, func(tx boltfile.Tx) error {
		for _, changes := range histories {
			run, err := record.Fold(changes)
			if err != nil {
				return err
			}
			if run.DefinitionHash != hash {
				return record.ErrConflict
			}
			if err := importRun(tx, run, definition, changes); err != nil {
				return err
			}
		}
		return nil
	})
}

func importRun(tx boltfile.Tx, run *record.Run, definition []byte, changes []record.Change) error {
	if err := admitRun(tx, run.Origin, definition); err != nil {
		return err
	}
	previous := record.ChainMethod
	for version, change := range changes {
		encoded, err := change.Encode()
		if err != nil {
			return err
		}
		if version == run.Version {
			return putChange(tx, nil, previous, encoded, run.Summary())
		}
		if previous, err = putLink(tx, run.ID, version, previous, encoded); err != nil {
			return err
		}
	}
	return nil
}
