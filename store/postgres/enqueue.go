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

// Backlog counts a workflow's jobs that wait for a worker, up to limit.
func (s *Store) Backlog(ctx context.Context, workflowID string, limit int) (int, error) {
	return get[int](ctx, s, nil, `SELECT count(*) FROM (SELECT FROM realm.river_job WHERE state = 'available' AND queue = $1 LIMIT $2) waiting`,
		queueOf(workflowID), limit)
}
