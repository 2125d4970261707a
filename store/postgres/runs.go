package postgres

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/palisade-dev/palisade/engine/record"
)

// Create implements engine.Store. A run with a trigger gets its job in the same transaction.
func (s *Store) Create(ctx context.Context, creation record.Creation) error {
	change, err := creation.Change.Encode()
	if err != nil {
		return err
	}
	origin, hash := creation.Origin, record.ChainHash(record.ChainMethod, change)
	standing, err := standingOf(creation.Summary, hash)
	if err != nil {
		return err
	}
	return s.do(ctx, func(ctx context.Context, again bool) error {
		err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			var batch pgx.Batch
			keepDefinition(&batch, origin.DefinitionHash, creation.Definition)
			batch.Queue(`WITH made AS (
					INSERT INTO realm.runs (id, version, head, phase, unfinished, place, summary, workflow, definition)
					VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING RETURNING id, version, head)
				INSERT INTO realm.changes SELECT id, version, head, $10 FROM made RETURNING true`,
				append(standing, digest(origin.WorkflowID), origin.DefinitionHash, change)...).QueryRow(orConflict)
			takeKey(&batch, origin)
			if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
				return err
			}
			return s.enqueue(ctx, tx, creation.Summary)
		})
		if again && errors.Is(err, record.ErrConflict) {
			return s.conflictUnlessStored(ctx, creation.Summary, change)
		}
		return err
	})
}

// standingOf returns the columns of realm.runs that a change sets: id, version, head, phase, unfinished, place and summary.
func standingOf(run record.Summary, head string) ([]any, error) {
	summary, err := json.Marshal(run)
	return []any{run.ID, run.Version, head, string(run.Phase), run.Unfinished(), -run.UpdatedAt.UnixMilli(), summary}, err
}

func orConflict(row pgx.Row) error { return ifNoRows(row.Scan(nil), record.ErrConflict) }

// keepDefinition also keeps Delete from removing the definition until the transaction ends.
// A foreign key would have every new run lock the one row.
func keepDefinition(batch *pgx.Batch, hash string, document []byte) {
	batch.Queue(`SELECT pg_advisory_xact_lock_shared($1)`, lockKey("definition", hash))
	batch.Queue(`INSERT INTO realm.definitions VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash, document)
}

func takeKey(batch *pgx.Batch, origin record.Origin) {
	if origin.IdempotencyKey == "" {
		return
	}
	batch.Queue(`INSERT INTO realm.idempotency_keys AS taken VALUES ($1, $2, $3) ON CONFLICT (workflow, key)
		DO UPDATE SET run = CASE WHEN taken.run = $4 THEN $3 ELSE taken.run END RETURNING run`,
		digest(origin.WorkflowID), digest(origin.IdempotencyKey), origin.ID, origin.RerunOf,
	).QueryRow(func(row pgx.Row) error {
		var owner string
		if err := row.Scan(&owner); err != nil || owner == origin.ID {
			return err
		}
		return &record.KeyTakenError{RunID: owner}
	})
}

// Append implements engine.Store. A run that it leaves owed work gets a job in the same transaction.
func (s *Store) Append(ctx context.Context, change record.Change, summary record.Summary) error {
	encoded, err := change.Encode()
	if err != nil {
		return err
	}
	return s.do(ctx, func(ctx context.Context, again bool) error {
		err := s.append(ctx, encoded, summary)
		if again && errors.Is(err, record.ErrConflict) {
			return s.conflictUnlessStored(ctx, summary, encoded)
		}
		return err
	})
}

func (s *Store) append(ctx context.Context, change []byte, summary record.Summary) error {
	var previous string
	var version int
	if err := s.pool.QueryRow(ctx, `SELECT head, version FROM realm.runs WHERE id = $1`, summary.ID).Scan(&previous, &version); err != nil {
		return ifNoRows(err, record.ErrNotFound)
	}
	if version != summary.Version-1 {
		return record.ErrConflict
	}
	standing, err := standingOf(summary, record.ChainHash(previous, change))
	if err != nil {
		return err
	}
	const write = `WITH moved AS (
			UPDATE realm.runs SET version = $2, head = $3, phase = $4, unfinished = $5, place = $6, summary = $7
			WHERE id = $1 AND head = $8 RETURNING id, version, head)
		INSERT INTO realm.changes SELECT id, version, head, $9 FROM moved RETURNING true`
	standing = append(standing, previous, change)
	if !s.needsJob(summary) {
		return orConflict(s.pool.QueryRow(ctx, write, standing...))
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err := orConflict(tx.QueryRow(ctx, write, standing...)); err != nil {
			return err
		}
		return s.enqueue(ctx, tx, summary)
	})
}

// conflictUnlessStored tells a rival's write from our own, whose reply was lost.
func (s *Store) conflictUnlessStored(ctx context.Context, run record.Summary, change []byte) error {
	return orConflict(s.pool.QueryRow(ctx, `SELECT true FROM realm.changes WHERE run = $1 AND version = $2 AND change = $3`, run.ID, run.Version, change))
}
