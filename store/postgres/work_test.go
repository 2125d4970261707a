package postgres

import (
	"testing"

	"github.com/palisade-dev/palisade/internal/testpostgres"
)

func TestAWorkerThatReconnectsKeepsItsJobs(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := New(testpostgres.Database(t))
	must(err)
	defer s.Close()
	const other = "9000000000000000-other" // named after the server's start
	_, err = get[bool](t.Context(), s, nil, `INSERT INTO realm.river_job (args, kind, max_attempts, state, attempted_at, attempted_by)
		VALUES ('{}', 'drive_run', 9, 'running', now() - interval '1 hour', ARRAY[$1]) RETURNING true`, other)
	must(err)
	q := &Queue{store: s}
	look := func(want string) {
		t.Helper()
		must(q.freeAbandoned(t.Context(), "self"))
		if state, err := get[string](t.Context(), s, nil, `SELECT state::text FROM realm.river_job`); state != want {
			t.Fatalf("the job is %s, want %s; error %v", state, want, err)
		}
	}
	look("running")
	must(s.hold(t.Context(), lockKey("driver", other), func() {}))
	look("running")
	s.session.release(lockKey("driver", other))
	look("running")
	look("available")
}
