package main

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/history"
	"github.com/palisade-dev/palisade/internal/safetext"
)

// history returns the reader behind the commands that load no code.
func (a *app) history() (*history.Reader, error) {
	runs, err := a.runs()
	return history.NewReader(runs), err
}

func (a *app) storedRun(ctx context.Context, runID string) (*history.Reader, *record.Run, error) {
	reader, err := a.history()
	if err != nil {
		return nil, nil, err
	}
	run, err := engine.ReadRun(ctx, a.store, runID)
	return reader, run, namingRun(err, runID)
}

func namingRun(err error, runID string) error {
	if errors.Is(err, record.ErrNotFound) {
		return refusef("Run not found: %s", safetext.Line(runID))
	}
	return err
}

// print gathers a report's lines into few writes to stdout.
func (a *app) print(write func(io.Writer)) error {
	out := bufio.NewWriter(a.stdout)
	write(out)
	return out.Flush()
}
