package postgres

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

// byIndex is for tables that a copy has just filled. They have no statistics, so the
// planner would read whole tables.
const byIndex = `SET LOCAL enable_seqscan = off`

// Exists reports whether the database holds a store, without making one.
func (s *Store) Exists(ctx context.Context) (bool, error) {
	version, err := schemaVersion(s.pool.QueryRow(ctx, versionQuery))
	if err != nil {
		return false, s.explain(err)
	}
	return version > 0, nil
}

// Dump implements store.Store. Its cursor is the ID of the last run before the parcel.
func (s *Store) Dump(ctx context.Context, from string) (parcel store.Parcel, next string, err error) {
	err = s.do(ctx, func(ctx context.Context, _ bool) error {
		return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) (err error) {
			if _, err := tx.Exec(ctx, byIndex); err != nil {
				return err
			}
			if parcel.Runs, next, err = nextRuns(ctx, tx, from); err != nil {
				return err
			}
			if err := fillRuns(ctx, tx, parcel.Runs); err != nil {
				return err
			}
			parcel.Definitions, err = definitionsOf(ctx, tx, parcel.Runs)
			return err
		})
	})
	return parcel, next, err
}

// nextRuns returns a parcel's runs, each with its summary and head alone.
func nextRuns(ctx context.Context, tx pgx.Tx, after string) (runs []store.StoredRun, next string, err error) {
	rows, _ := tx.Query(ctx, `SELECT id, head, summary,
			(SELECT coalesce(sum(length(change)), 0) FROM realm.changes WHERE run = r.id) +
			(SELECT coalesce(sum(length(document)), 0) FROM realm.replays WHERE run = r.id)
		FROM realm.runs r WHERE id > $1 ORDER BY id LIMIT $2`, asText(after), store.ParcelRuns+1)
	var id, head string
	var summary []byte
	var size, total int64
	_, err = pgx.ForEachRow(rows, []any{&id, &head, &summary, &size}, func() error {
		if len(runs) == store.ParcelRuns || total >= store.ParcelBytes {
			next = runs[len(runs)-1].Summary.ID
			return nil
		}
		run := store.StoredRun{Head: head, Replays: map[[sha256.Size]byte][]byte{}}
		if json.Unmarshal(summary, &run.Summary) != nil || run.Summary.ID != id {
			return fmt.Errorf("it is damaged: the summary of run %s does not fit it", id)
		}
		runs, total = append(runs, run), total+size
		return nil
	})
	return runs, next, err
}

func fillRuns(ctx context.Context, tx pgx.Tx, runs []store.StoredRun) error {
	byID := indexed(runs)
	ids := slices.Collect(maps.Keys(byID))
	chains, err := chainsOf(ctx, tx, ids)
	if err != nil {
		return err
	}
	var workflows, keys [][]byte
	for id, run := range byID {
		if run.Links = chains[id]; len(run.Links) != run.Summary.Version+1 {
			return fmt.Errorf("it is damaged: it lacks part of run %s", id)
		}
		if key, _ := run.Key(); key != "" {
			workflows, keys = append(workflows, digest(run.Summary.WorkflowID)), append(keys, digest(key))
		}
	}
	var id string
	rows, _ := tx.Query(ctx, `SELECT run FROM unnest($1::bytea[], $2::bytea[]) wanted (workflow, key)
		JOIN realm.idempotency_keys USING (workflow, key)`, workflows, keys)
	if _, err := pgx.ForEachRow(rows, []any{&id}, func() error {
		if run := byID[id]; run != nil {
			run.OwnsKey = true
		}
		return nil
	}); err != nil {
		return err
	}
	var name, document []byte
	rows, _ = tx.Query(ctx, `SELECT run, id, document FROM realm.replays WHERE run = ANY($1) AND length(id) = 32`, ids)
	_, err = pgx.ForEachRow(rows, []any{&id, &name, &document}, func() error {
		byID[id].Replays[[sha256.Size]byte(name)] = bytes.Clone(document)
		return nil
	})
	return err
}

func indexed(runs []store.StoredRun) map[string]*store.StoredRun {
	byID := make(map[string]*store.StoredRun, len(runs))
	for i := range runs {
		byID[runs[i].Summary.ID] = &runs[i]
	}
	return byID
}

func chainsOf(ctx context.Context, tx pgx.Tx, ids []string) (map[string][]record.Link, error) {
	chains := map[string][]record.Link{}
	var id, hash string
	var change []byte
	rows, _ := tx.Query(ctx, `SELECT run, hash, change FROM realm.changes WHERE run = ANY($1) ORDER BY run, version`, ids)
	_, err := pgx.ForEachRow(rows, []any{&id, &hash, &change}, func() error {
		chains[id] = append(chains[id], record.Link{Hash: hash, Text: string(change)})
		return nil
	})
	return chains, err
}

func definitionsOf(ctx context.Context, tx pgx.Tx, runs []store.StoredRun) (map[string][]byte, error) {
	definitions := map[string][]byte{}
	var batch pgx.Batch
	for i := range runs {
		hash := runs[i].Summary.DefinitionHash
		if _, asked := definitions[hash]; asked {
			continue
		}
		definitions[hash] = nil
		batch.Queue(`SELECT document FROM realm.definitions WHERE hash = $1`, hash).QueryRow(func(row pgx.Row) error {
			var document []byte
			err := row.Scan(&document)
			definitions[hash] = document
			return ifNoRows(err, fmt.Errorf("it is damaged: it lacks the workflow definition %s", hash))
		})
	}
	return definitions, tx.SendBatch(ctx, &batch).Close()
}
