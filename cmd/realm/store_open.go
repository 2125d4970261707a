package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"os"
	"time"

	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/postgres"
)

// runs returns the store, which touches no file or server until it is used.
func (a *app) runs() (_ store.Store, err error) {
	if a.store == nil {
		a.store, err = a.openStore(a.storeLocation())
	}
	return a.store, err
}

// storeLocation is empty for the default store.
func (a *app) storeLocation() string { return cmp.Or(a.storeGiven, os.Getenv("REALM_STORE")) }

// openStore returns the store at a path or a URL. The caller closes it.
func (a *app) openStore(location string) (store.Store, error) {
	if postgres.IsURL(location) {
		database, err := postgres.New(location)
		if err != nil {
			return nil, err
		}
		return database, nil
	}
	path, err := storeFile(location)
	if err != nil {
		return nil, err
	}
	return store.NewFile(path, store.DefaultPatience), nil
}

func storeFile(location string) (string, error) {
	if location == "" {
		return store.DefaultPath()
	} else if mayHoldPassword(location) {
		// Not quoted, since it may hold a password.
		return "", errors.New("The store must be the path of a file, or a URL that starts with postgres://.")
	}
	return location, nil
}

// localStore is the store's file, beside which the effect log lies. With PostgreSQL it is the default one.
func (a *app) localStore() (string, error) {
	if location := a.storeLocation(); !postgres.IsURL(location) {
		return storeFile(location)
	}
	return store.DefaultPath()
}

// storeFlags returns what a suggested command needs to reach the same store, but for a password.
func (a *app) storeFlags() []string {
	location := a.storeGiven
	if location == "" {
		return nil
	}
	if runs, err := a.runs(); err != nil {
		return nil
	} else if database, ok := runs.(*postgres.Store); ok {
		location = database.String()
	}
	return []string{"--store", safetext.ShellWord(location)}
}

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
