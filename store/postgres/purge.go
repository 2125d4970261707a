package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/palisade-dev/palisade/engine/record"
)

const (
	tables   = "realm.runs, realm.changes, realm.replays, realm.definitions, realm.idempotency_keys"
	runBytes = `(length(summary) + (SELECT coalesce(sum(length(change)), 0) FROM realm.changes WHERE run = $1))::bigint`
)

// Size implements store.Store.
func (s *Store) Size(ctx context.Context, runID string) (int64, error) {
	return get[int64](ctx, s, nil, `SELECT `+runBytes+` FROM realm.runs WHERE id = $1`, asText(runID))
}

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, run *record.Run) (size int64, err error) {
	err = s.do(ctx, func(ctx context.Context, _ bool) error {
		return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			var version int
			if err := tx.QueryRow(ctx, `DELETE FROM realm.runs WHERE id = $1 RETURNING version, `+runBytes, run.ID).Scan(&version, &size); err != nil {
				return ifNoRows(err, record.ErrNotFound)
			} else if version != run.Version {
				return record.ErrConflict
			}
			var batch pgx.Batch
			batch.Queue(`DELETE FROM realm.changes WHERE run = $1`, run.ID)
			batch.Queue(`SELECT pg_advisory_xact_lock($1)`, lockKey("definition", run.DefinitionHash))
			batch.Queue(`DELETE FROM realm.definitions WHERE hash = $1 AND NOT EXISTS (SELECT FROM realm.runs WHERE definition = $1)`, run.DefinitionHash)
			batch.Queue(`DELETE FROM realm.idempotency_keys WHERE workflow = $1 AND key = $2 AND run = $3`, digest(run.WorkflowID), digest(run.IdempotencyKey), run.ID)
			return tx.SendBatch(ctx, &batch).Close()
		})
	})
	return size, err
}

// Scrub implements store.Store. It frees the rows' space; the write-ahead log and backups keep their copies.
func (s *Store) Scrub(ctx context.Context) error { return s.vacuum(ctx, "") }

// Compact implements store.Store.
func (s *Store) Compact(ctx context.Context) (before, after int64, err error) {
	const size = `SELECT sum(pg_total_relation_size(name::regclass))::bigint FROM unnest(string_to_array($1, ', ')) name`
	if before, err = get[int64](ctx, s, nil, size, tables); err == nil {
		err = s.vacuum(ctx, "FULL ")
	}
	if err == nil {
		after, err = get[int64](ctx, s, nil, size, tables)
	}
	return before, after, err
}

func (s *Store) vacuum(ctx context.Context, kind string) error {
	// Under the caller's context, since a large store takes longer than an operation may.
	return s.do(ctx, func(context.Context, bool) error {
		_, err := s.pool.Exec(ctx, "VACUUM "+kind+tables)
		return err
	})
}
