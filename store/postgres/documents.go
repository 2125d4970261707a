package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

const register = `INSERT INTO realm.registered AS kept VALUES ($1, $2) ON CONFLICT (workflow) DO UPDATE SET document = `

// Register implements store.Store.
func (s *Store) Register(ctx context.Context, workflowID string, definition []byte) error {
	_, err := get[bool](ctx, s, nil, register+`$2 RETURNING true`, digest(workflowID), definition)
	return err
}

// RegisterIfAbsent implements store.Store.
func (s *Store) RegisterIfAbsent(ctx context.Context, workflowID string, definition []byte) ([]byte, error) {
	return get[[]byte](ctx, s, nil, register+`kept.document RETURNING document`, digest(workflowID), definition)
}

// Registered implements store.Store.
func (s *Store) Registered(ctx context.Context, workflowID string) ([]byte, error) {
	return get[[]byte](ctx, s, store.ErrNotRegistered, `SELECT document FROM realm.registered WHERE workflow = $1`, digest(workflowID))
}

// AllRegistered implements store.Store.
func (s *Store) AllRegistered(ctx context.Context) (definitions [][]byte, err error) {
	err = s.do(ctx, func(ctx context.Context, _ bool) (err error) {
		rows, _ := s.pool.Query(ctx, `SELECT document FROM realm.registered`)
		definitions, err = pgx.CollectRows(rows, pgx.RowTo[[]byte])
		return err
	})
	return definitions, err
}

// SaveReplay implements store.Store.
func (s *Store) SaveReplay(ctx context.Context, runID, id string, document []byte) error {
	_, err := get[bool](ctx, s, record.ErrNotFound, `INSERT INTO realm.replays SELECT $1, id, $3 FROM realm.runs WHERE id = $2 FOR KEY SHARE
		ON CONFLICT (id) DO UPDATE SET document = $3 RETURNING true`, digest(id), asText(runID), document)
	return err
}

// Replay implements store.Store.
func (s *Store) Replay(ctx context.Context, id string) ([]byte, error) {
	return get[[]byte](ctx, s, store.ErrNoReplay, `SELECT document FROM realm.replays WHERE id = $1`, digest(id))
}
