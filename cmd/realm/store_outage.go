package main

import (
	"context"
	"log/slog"
	"math"
	"time"

	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/postgres"
)

// outlastFullDisk has a server keep its steps' results until there is room, or ctx tells it to stop.
func (a *app) outlastFullDisk(ctx context.Context, log *slog.Logger) {
	a.waitForRoom(ctx, math.MaxInt64, func(runID string, cause error) {
		log.Error("store: a run waits for room on the disk", "run_id", runID, "error", cause.Error())
	})
}

// holdOnFullDisk is outlastFullDisk for a command, which must end even if nobody is watching.
func (a *app) holdOnFullDisk(ctx context.Context) {
	a.waitForRoom(ctx, time.Minute, func(runID string, cause error) {
		safetext.Linef(a.stderr, "⚠ Run %s waits up to a minute for room on the disk: %v", runID, cause)
	})
}

func (a *app) waitForRoom(ctx context.Context, patience time.Duration, waiting func(runID string, cause error)) {
	runs, _ := a.runs() // the caller reports a failure
	if file, ok := runs.(*store.File); ok {
		file.WaitForRoom(ctx, patience, waiting)
	}
}

// lastWrites is how long after its shutdown timeout a server still waits for the database.
const lastWrites = 5 * time.Second

// limitShutdown keeps a database that is away from holding up a server which ctx has told to stop.
func (a *app) limitShutdown(ctx context.Context, grace time.Duration) {
	if database, ok := a.store.(*postgres.Store); ok {
		context.AfterFunc(ctx, func() { time.AfterFunc(grace+lastWrites, database.Close) })
	}
}
