package postgres

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/1.sql
var firstTables string

// migrations takes the schema from each version to the next. One that has been
// released never changes; a newer River that has migrations needs an entry too.
var migrations = []struct {
	river int
	sql   string
}{
	{river: 8, sql: firstTables},
}

// migrate costs one query if the schema is current.
func (s *Store) migrate(ctx context.Context) error {
	if s.migrated.Load() {
		return nil
	}
	s.migrating.Lock()
	defer s.migrating.Unlock()
	version, err := schemaVersion(s.pool.QueryRow(ctx, versionQuery))
	if err == nil && version < len(migrations) {
		err = s.upgrade(ctx)
	}
	s.migrated.Store(err == nil)
	return err
}

const versionQuery = `SELECT coalesce(max(version), 0) FROM realm.migrations`

func schemaVersion(row pgx.Row) (version int, err error) {
	const undefinedTable = "42P01"
	err = row.Scan(&version)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == undefinedTable {
		return 0, nil
	}
	if version > len(migrations) {
		return 0, fmt.Errorf("its schema has version %d, and this version of realm knows %d. Upgrade realm on this host.", version, len(migrations))
	}
	return version, err
}

// upgrade holds a lock throughout, so that of hosts that start at once, one migrates and the rest wait.
func (s *Store) upgrade(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, s.session.config)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, lockKey("migration")); err != nil {
		return err
	}
	// CREATE SCHEMA IF NOT EXISTS needs a right that a role with a ready schema may lack.
	if _, err := conn.Exec(ctx, `DO $$ BEGIN IF to_regnamespace('realm') IS NULL THEN CREATE SCHEMA realm; END IF; END $$;
		CREATE TABLE IF NOT EXISTS realm.migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`); err != nil {
		return err
	}
	version, err := schemaVersion(conn.QueryRow(ctx, versionQuery))
	for ; err == nil && version < len(migrations); version++ {
		if err = s.migrateRiver(ctx, migrations[version].river); err == nil {
			// Statements that are sent together share a transaction.
			_, err = conn.Exec(ctx, fmt.Sprintf("%s; INSERT INTO realm.migrations (version) VALUES (%d)", migrations[version].sql, version+1))
		}
	}
	return err
}

func (s *Store) migrateRiver(ctx context.Context, target int) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(s.pool), &rivermigrate.Config{Schema: schema, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	applied, err := migrator.ExistingVersions(ctx)
	if err == nil && len(applied) < target {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: target})
	}
	return err
}
