package postgres

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

// Load implements store.Store. A run that is owed work gets its job in the same transaction.
func (s *Store) Load(ctx context.Context, parcel store.Parcel) (written int, err error) {
	err = s.do(ctx, func(ctx context.Context, _ bool) error {
		return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			l, err := planLoad(ctx, tx, parcel)
			if err == nil {
				err = l.write(ctx, tx)
			}
			if err != nil {
				return err
			}
			written = len(l.written)
			return s.enqueue(ctx, tx, l.written...)
		})
	})
	return written, err
}

// loading is what a parcel adds to the tables.
type loading struct {
	runs, changes [][]any
	rest          pgx.Batch
	written       []record.Summary
}

func planLoad(ctx context.Context, tx pgx.Tx, parcel store.Parcel) (*loading, error) {
	if _, err := tx.Exec(ctx, byIndex); err != nil {
		return nil, err
	}
	// Two copies at once would both find a run absent.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, lockKey("load")); err != nil {
		return nil, err
	}
	heads := map[string]string{}
	var id, head string
	rows, _ := tx.Query(ctx, `SELECT id, head FROM realm.runs WHERE id = ANY($1) FOR NO KEY UPDATE`, slices.Collect(maps.Keys(indexed(parcel.Runs))))
	if _, err := pgx.ForEachRow(rows, []any{&id, &head}, func() error { heads[id] = head; return nil }); err != nil {
		return nil, err
	}
	chains, err := chainsOf(ctx, tx, slices.Collect(maps.Keys(heads)))
	if err != nil {
		return nil, err
	}
	l := &loading{}
	for hash, document := range parcel.Definitions {
		keepDefinition(&l.rest, hash, document)
		l.require(&store.DiffersError{What: "workflow definition", Name: hash},
			`SELECT true FROM realm.definitions WHERE hash = $1 AND document = $2`, hash, document)
	}
	for i := range parcel.Runs {
		run := &parcel.Runs[i]
		if err := l.add(run, chains[run.Summary.ID], heads[run.Summary.ID]); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// require queues a statement that must return a row.
func (l *loading) require(otherwise error, query string, args ...any) {
	l.rest.Queue(query, args...).QueryRow(func(row pgx.Row) error { return ifNoRows(row.Scan(nil), otherwise) })
}

func (l *loading) add(run *store.StoredRun, held []record.Link, head string) error {
	summary := run.Summary
	for name, document := range run.Replays {
		l.require(&store.DiffersError{What: "saved replay of run", Name: summary.ID},
			`INSERT INTO realm.replays AS kept VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET run = kept.run
			WHERE kept.document = $3 RETURNING true`, name[:], summary.ID, document)
	}
	lacking, err := run.Beyond(held, head)
	if err != nil || len(lacking) == 0 {
		return err
	}
	standing, err := standingOf(summary, run.Head)
	if err != nil {
		return err
	}
	for i, link := range lacking {
		l.changes = append(l.changes, []any{summary.ID, len(held) + i, link.Hash, []byte(link.Text)})
	}
	l.written = append(l.written, summary)
	if len(held) > 0 {
		l.rest.Queue(`UPDATE realm.runs SET version = $2, head = $3, phase = $4, unfinished = $5, place = $6, summary = $7 WHERE id = $1`, standing...)
		return nil
	}
	l.runs = append(l.runs, append(standing, digest(summary.WorkflowID), summary.DefinitionHash))
	if run.OwnsKey {
		key, rerunOf := run.Key()
		takeKey(&l.rest, record.Origin{ID: summary.ID, WorkflowID: summary.WorkflowID, IdempotencyKey: key, RerunOf: rerunOf})
	}
	return nil
}

func (l *loading) write(ctx context.Context, tx pgx.Tx) error {
	columns := []string{"id", "version", "head", "phase", "unfinished", "place", "summary", "workflow", "definition"}
	if _, err := tx.CopyFrom(ctx, pgx.Identifier{schema, "runs"}, columns, pgx.CopyFromRows(l.runs)); err != nil {
		return err
	}
	columns = []string{"run", "version", "hash", "change"}
	if _, err := tx.CopyFrom(ctx, pgx.Identifier{schema, "changes"}, columns, pgx.CopyFromRows(l.changes)); err != nil {
		return err
	}
	return tx.SendBatch(ctx, &l.rest).Close()
}
