package postgres

import (
	"context"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/palisade-dev/palisade/engine/record"
)

// Chain implements store.Store.
func (s *Store) Chain(ctx context.Context, runID string) ([]record.Link, string, error) {
	return s.links(ctx, runID, 0)
}

// Changes implements engine.Store.
func (s *Store) Changes(ctx context.Context, runID string, from int) ([]record.Change, error) {
	links, _, err := s.links(ctx, runID, min(max(from, 0), math.MaxInt32))
	if err != nil {
		return nil, err
	}
	changes, err := record.DecodeLinks(links)
	if err != nil {
		return nil, s.explain(err)
	}
	return changes, nil
}

// links is one query, so that the head belongs to the changes.
func (s *Store) links(ctx context.Context, runID string, from int) (links []record.Link, head string, err error) {
	err = s.do(ctx, func(ctx context.Context, _ bool) error {
		links = nil
		var version int
		var hash *string
		var change []byte
		rows, _ := s.pool.Query(ctx, `SELECT r.version, r.head, c.hash, c.change FROM realm.runs r
			LEFT JOIN realm.changes c ON c.run = $1 AND c.version >= $2 WHERE r.id = $1 ORDER BY c.version`, asText(runID), from)
		found, err := pgx.ForEachRow(rows, []any{&version, &head, &hash, &change}, func() error {
			if hash != nil {
				links = append(links, record.Link{Hash: *hash, Text: string(change)})
			}
			return nil
		})
		switch {
		case err != nil:
			return err
		case found.RowsAffected() == 0:
			return record.ErrNotFound
		case len(links) != max(version+1-from, 0):
			return fmt.Errorf("it is damaged: it lacks part of run %s", runID)
		}
		return nil
	})
	return links, head, err
}

// Definition implements store.Store.
func (s *Store) Definition(ctx context.Context, hash string) ([]byte, error) {
	lacking := fmt.Errorf("it is damaged: it lacks the workflow definition %s", hash)
	return get[[]byte](ctx, s, lacking, `SELECT document FROM realm.definitions WHERE hash = $1`, asText(hash))
}

// KeyOwner implements store.Store.
func (s *Store) KeyOwner(ctx context.Context, workflowID, key string) (string, error) {
	return get[string](ctx, s, nil, `SELECT run FROM realm.idempotency_keys WHERE workflow = $1 AND key = $2`, digest(workflowID), digest(key))
}
