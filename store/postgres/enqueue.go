package postgres

import (
	"context"
	"encoding/hex"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/palisade-dev/palisade/engine/record"
)

// River's default of 100 ms between fetches would leave slots idle for longer than most runs take.
const fetchCooldown = 5 * time.Millisecond

// A job that is due later than this waits for a gate's expiry, and not for a worker.
const dueSoon = 35 * time.Second

// driveRun asks a worker to look at a run. It says nothing of what is owed, so one too many is harmless.
type driveRun struct {
	RunID string `json:"run_id"`
}

// Kind implements river.JobArgs.
func (driveRun) Kind() string { return "drive_run" }

// queueOf gives each workflow a queue, so that a worker takes only what it has the code for.
func queueOf(workflowID string) string { return hex.EncodeToString(digest(workflowID)) }

// needsJob reports whether a write that leaves a run so must tell the workers. A worker's own comes from a job.
func (s *Store) needsJob(run record.Summary) bool {
	waitsForEver := run.Phase == record.PhaseGateWaiting && run.GateExpiresAt.IsZero()
	return run.Trigger != "" && run.Unfinished() && !waitsForEver && !s.working.Load()
}

// enqueue adds a job for each of the runs that needs one.
func (s *Store) enqueue(ctx context.Context, tx pgx.Tx, runs ...record.Summary) error {
	var jobs []river.InsertManyParams
	for _, run := range runs {
		if s.needsJob(run) {
			opts := &river.InsertOpts{Queue: queueOf(run.WorkflowID), MaxAttempts: math.MaxInt16}
			jobs = append(jobs, river.InsertManyParams{Args: driveRun{run.ID}, InsertOpts: opts})
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	client, err := s.jobs()
	if err == nil {
		_, err = client.InsertManyTx(ctx, tx, jobs)
	}
	return err
}

// Wake gives a job to a run that is owed work and has none, as when a worker stopped at its run time limit.
func (s *Store) Wake(ctx context.Context, run record.Summary) error {
	return s.do(ctx, func(ctx context.Context, _ bool) error {
		return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			var has bool
			if err := tx.QueryRow(ctx, `SELECT count(*) FILTER (WHERE state = 'running' OR finalized_at IS NULL AND scheduled_at < now() + $2::interval) > 0
				FROM realm.river_job WHERE args @> jsonb_build_object('run_id', $1::text)`, run.ID, dueSoon).Scan(&has); err != nil || has {
				return err
			}
			return s.enqueue(ctx, tx, run)
		})
	})
}

// Backlog counts a workflow's jobs that wait for a worker, up to limit. Those that a worker has left to others are among them.
func (s *Store) Backlog(ctx context.Context, workflowID string, limit int) (int, error) {
	return get[int](ctx, s, nil, `SELECT count(*) FROM (SELECT FROM realm.river_job WHERE state IN ('available', 'scheduled')
		AND queue = $1 AND priority = $3 AND scheduled_at < now() + $4::interval LIMIT $2) waiting`,
		queueOf(workflowID), limit, river.PriorityDefault, dueSoon)
}
