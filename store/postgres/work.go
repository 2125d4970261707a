package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

const (
	pollEvery = 250 * time.Millisecond
	freeEvery = 2 * time.Second
	// River takes a moment to hand over a job that it has fetched.
	handOver      = 5 * time.Second
	keepCompleted = time.Minute
	flushTime     = 5 * time.Second
	// A run that has been in the hands of so many dying workers may be what kills them.
	maxDeaths = 5
)

// Worker is what Work does with the queue.
type Worker struct {
	WorkflowIDs []string
	// Slots is how many jobs of one workflow are taken at once.
	Slots int
	Log   *slog.Logger
	// Drive does the work that a run is owed. Unless it returns the zero time, the job is offered again then, to any worker.
	Drive func(runID string, waited time.Duration) (again time.Time)
}

// warnings leaves out the counts that River logs every few seconds.
type warnings struct{ slog.Handler }

// Enabled implements slog.Handler.
func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}

// Queue hands jobs to a Worker.
type Queue struct {
	store  *Store
	worker Worker
	client *river.Client[pgx.Tx]
	stop   func()

	mu     sync.Mutex
	inHand map[int64]int

	missing map[string]bool // the workers that freeAbandoned last found without their lock
}

// Work makes this handle a worker's, whose writes add no jobs, and takes jobs until the queue is stopped.
func (s *Store) Work(ctx context.Context, worker Worker) (*Queue, error) {
	id, err := s.DriverID(ctx)
	if err != nil {
		return nil, err
	}
	s.working.Store(true)
	q := &Queue{store: s, worker: worker, inHand: map[int64]int{}}
	queues := map[string]river.QueueConfig{}
	for _, workflowID := range worker.WorkflowIDs {
		queues[queueOf(workflowID)] = river.QueueConfig{MaxWorkers: min(worker.Slots, river.QueueNumWorkersMax)}
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.work))
	// A job has no time limit, since its run has one.
	q.client, err = river.NewClient(riverpgxv5.New(s.pool), &river.Config{
		ID: id, Schema: schema, Workers: workers, Logger: slog.New(warnings{worker.Log.Handler()}), Queues: queues, JobTimeout: -1,
		FetchCooldown: fetchCooldown, FetchPollInterval: pollEvery, CompletedJobRetentionPeriod: keepCompleted,
	})
	running, stop := context.WithCancel(context.Background())
	if q.stop = stop; err == nil {
		err = q.client.Start(running)
	}
	if err != nil {
		stop()
		return nil, s.explain(err)
	}
	go func() {
		for pause(running, freeEvery) {
			if err := q.freeAbandoned(running, id); err != nil && running.Err() == nil {
				worker.Log.Error("the jobs of stopped workers cannot be freed", "error", err.Error())
			}
		}
	}()
	return q, nil
}

func (q *Queue) work(_ context.Context, job *river.Job[driveRun]) error {
	if job.Attempt > maxDeaths { // River does not count an attempt that ends in a snooze
		q.worker.Log.Error("worker: run needs an operator", "run_id", job.Args.RunID, "detail", fmt.Sprintf(
			"%d workers died while they had this run, so no other takes it. To try again: realm run advance %s", maxDeaths, job.Args.RunID))
		return nil
	}
	q.mu.Lock()
	q.inHand[job.ID]++
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.inHand[job.ID]--; q.inHand[job.ID] == 0 {
			delete(q.inHand, job.ID)
		}
	}()
	if again := q.worker.Drive(job.Args.RunID, time.Since(job.CreatedAt)); !again.IsZero() {
		return river.JobSnooze(max(time.Until(again), 0))
	}
	return nil
}

// freeAbandoned offers again the jobs that nobody is working on: a dead worker's, and our own
// whose fetch or outcome a broken connection lost. River would do so only after the longest
// time that a job may take, and a run may take a day.
func (q *Queue) freeAbandoned(ctx context.Context, self string) error {
	const holder = `attempted_by[cardinality(attempted_by)]`
	s := q.store
	holders, err := get[[]string](ctx, s, nil, `SELECT array_agg(DISTINCT `+holder+`) FROM realm.river_job WHERE state = 'running'`)
	missingBefore := q.missing
	q.missing = map[string]bool{}
	for _, id := range holders {
		if id != self {
			if alive, err := s.DriverAlive(ctx, id); err != nil {
				return err
			} else if alive {
				continue
			}
			if q.missing[id] = true; !missingBefore[id] { // one whose connection broke takes its lock again at once
				continue
			}
		}
		q.mu.Lock()
		inHand := slices.AppendSeq([]int64{}, maps.Keys(q.inHand))
		q.mu.Unlock()
		if _, err := s.pool.Exec(ctx, `UPDATE realm.river_job SET state = 'available'
			WHERE state = 'running' AND `+holder+` = $1 AND attempted_at < now() - $2::interval AND id <> ALL($3)`, id, handOver, inHand); err != nil {
			return err
		}
	}
	return err
}

// Stop takes no more jobs, and calls finish, which must see to it that every Drive returns.
func (q *Queue) Stop(finish func()) {
	ending, cancel := context.WithCancel(context.Background())
	defer cancel()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = q.client.Stop(ending) // a job whose outcome is not stored is freed by another worker
	}()
	finish()
	select {
	case <-stopped:
	case <-q.store.session.ended.Done():
	case <-time.After(flushTime):
	}
	q.stop()
}
