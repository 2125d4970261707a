package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/httpserve"
	"github.com/palisade-dev/palisade/internal/pool"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/store/postgres"
)

// worker is realm worker.
type worker struct {
	*unattended
	grace  time.Duration
	copies map[string]*rig // by workflow ID, with their code as it was at the start
}

func (a *app) workerCommand() *cobra.Command {
	w := &worker{grace: httpserve.DefaultGrace, copies: map[string]*rig{}}
	cmd := &cobra.Command{
		Use:   "worker [PATH...]",
		Short: "Drive the runs that listen and serve have queued in PostgreSQL",
		Long: `Drive the queued runs of the given workflows, with this host's copy of each project and
this command's policy. Any number of workers may share a database. To deploy new
code, restart: on SIGTERM the steps in hand finish, and other workers go on from there.`,
		Example: `  realm worker parcels --store postgres://realm@db.example/realm --policy policy.yaml`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{"."}
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			ctx, stopOnHangup := signal.NotifyContext(ctx, syscall.SIGHUP)
			defer stopOnHangup()
			return w.run(ctx, paths)
		},
	}
	cmd.Flags().Var((*durationFlag)(&w.grace), "shutdown-timeout", "time that steps in hand get after SIGTERM")
	w.unattended = a.addUnattendedFlags(cmd)
	w.oneOfMany = true
	return cmd
}

func (w *worker) run(ctx context.Context, paths []string) error {
	slots, err := w.slots()
	if err = errors.Join(err, w.models.check()); err != nil {
		return err
	}
	runs, err := w.app.runs()
	if err != nil {
		return err
	}
	database, ok := runs.(*postgres.Store)
	if !ok {
		return errors.New("A worker needs a PostgreSQL store: give --store postgres://…, or set REALM_STORE.\n" +
			"With the embedded store, listen and serve drive their own runs.")
	}
	w.log = httpserve.NewLogger(w.app.stderr, w.level)
	defer func() {
		for _, own := range w.copies {
			own.close()
		}
	}()
	for _, path := range paths {
		if err := w.mount(ctx, path); err != nil {
			return fmt.Errorf("failed to load workflow '%s': %w", assemble.WorkflowFile(path), err)
		}
	}
	if len(w.copies) == 0 {
		return errors.New("No project matches the policy's pin, so this worker leaves every job to others.")
	}
	w.app.limitShutdown(ctx, w.grace)
	drivers := pool.NewWorker(pool.Config{Store: runs, Log: w.log, Slots: slots, Load: w.loadStored})
	queue, err := database.Work(ctx, postgres.Worker{WorkflowIDs: slices.Collect(maps.Keys(w.copies)), Slots: slots, Log: w.log, Drive: drivers.Drive})
	if err != nil {
		return err
	}
	safetext.Linef(w.app.stdout, "realm worker on %s — %d workflow(s), %d slot(s)", database, len(w.copies), slots)
	<-ctx.Done()
	w.log.Info("worker: stopping")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), w.grace)
	defer cancel()
	queue.Stop(func() { drivers.Stop(grace) })
	return nil
}

// mount passes over a project that the pin refuses, and takes none of its jobs.
func (w *worker) mount(ctx context.Context, path string) error {
	own, err := w.app.newRig(w.name, w.code)
	if err != nil {
		return err
	}
	if own.project, err = openWorkflow(path, w.code); err != nil {
		return err
	}
	w.app.warn(own.project.Workflow.Diagnostics)
	id := own.project.Workflow.ID
	if earlier := w.copies[id]; earlier != nil {
		return fmt.Errorf("the workflow in '%s' has the id '%s' too", earlier.project.Workflow.SourceDir, id)
	}
	if _, err = w.load(ctx, own); errors.As(err, new(*loader.PinError)) {
		w.log.Error("worker: the workflow's jobs are left to other workers", "workflow", id, "error", err.Error())
		return nil
	} else if err != nil {
		return err
	}
	w.copies[id] = own
	w.log.Info("worker: mounted", "workflow", id, "path", path)
	return nil
}

// loadStored joins the definition that a run started with to this host's copy of its project.
func (w *worker) loadStored(ctx context.Context, runID string) (*pool.Code, error) {
	runs := w.app.store
	run, err := engine.ReadRun(ctx, runs, runID)
	if err != nil {
		return nil, err
	}
	own := w.copies[run.WorkflowID]
	if own == nil {
		return nil, fmt.Errorf("this worker has no workflow '%s'", run.WorkflowID)
	}
	options := *w.code
	options.Folder = own.project.Workflow.SourceDir
	r := &rig{app: w.app, code: &options, runs: runs, program: own.program}
	if err := r.openRun(ctx, run); err != nil {
		return nil, err
	}
	if r.project.SameWorkflow(own.project) {
		r.definition, r.project, r.extensions, r.borrowed = r.project.Workflow, own.project, own.extensions, true
	}
	return w.load(ctx, r)
}
