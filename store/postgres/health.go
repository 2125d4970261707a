package postgres

import "context"

// Health is the state of a database, as this role sees it.
type Health struct {
	Version  int   // of the schema; 0 if there is none yet
	Size     int64 // of its tables
	ReadOnly bool
	MayWrite bool // the role may write the tables, or make them if there are none
}

// Health asks once, and makes no table.
func (s *Store) Health(ctx context.Context) (h Health, err error) {
	if h.Version, err = schemaVersion(s.pool.QueryRow(ctx, versionQuery)); err == nil {
		err = s.pool.QueryRow(ctx, `SELECT coalesce(sum(pg_total_relation_size(oid)), 0)::bigint, current_setting('transaction_read_only')::bool,
			coalesce(bool_and(has_table_privilege(oid, 'INSERT')), has_schema_privilege(to_regnamespace('realm'), 'CREATE'),
				has_database_privilege(current_database(), 'CREATE'))
			FROM pg_class WHERE relnamespace = to_regnamespace('realm') AND relkind = 'r'`).Scan(&h.Size, &h.ReadOnly, &h.MayWrite)
	}
	if err != nil {
		return h, s.explain(err)
	}
	return h, nil
}
