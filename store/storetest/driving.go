package storetest

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/store/internal/sample"
)

func unknownRuns(t *testing.T, connect func() EngineStore) {
	s := connect()
	for _, id := range []string{"none", "", "\x00\xff"} {
		is(t, failure(s.Changes(t.Context(), id, 0)), record.ErrNotFound)
	}
	is(t, s.Append(t.Context(), record.Change{}, record.Summary{ID: "none", Version: 1}), record.ErrNotFound)
}

func changes(t *testing.T, connect func() EngineStore) {
	writer, reader := connect(), connect()
	const paramsText = `{"2":0,"z":"<\ud800\u0000>","a":1e+21}`
	params, err := jsonv.Parse(paramsText)
	must(t, err)
	run := sample.Start(t, writer, record.Origin{ID: "r", WorkflowID: "w", Params: params}, sample.Moment(0))
	sample.Start(t, writer, record.Origin{ID: "r2", WorkflowID: "w"}, sample.Moment(0))
	for i := range 300 {
		must(t, sample.Write(t, writer, run, sample.Moment(i), sample.Completion(fmt.Sprint("step", i))))
	}

	found, err := read(t, reader, "r")
	must(t, err)
	equal(t, found.Params.String(), paramsText)
	equal(t, found.Completed, run.Completed)
	for from, want := range map[int]int{299: 2, 301: 0, 999: 0} {
		tail, err := reader.Changes(t.Context(), "r", from)
		must(t, err)
		equal(t, len(tail), want)
	}

	again, _ := sample.Creation(t, record.Origin{ID: "r", WorkflowID: "w"}, sample.Moment(0))
	is(t, reader.Create(t.Context(), again), record.ErrConflict)
	for _, version := range []int{300, 302} {
		is(t, reader.Append(t.Context(), record.Change{}, record.Summary{ID: "r", Version: version}), record.ErrConflict)
	}
}

func racingWriters(t *testing.T, connect func() EngineStore) {
	const writers, each = 4, 10
	sample.Start(t, connect(), record.Origin{ID: "r", WorkflowID: "w"}, sample.Moment(0))
	var group sync.WaitGroup
	for writer := range writers {
		s := connect()
		group.Go(func() {
			for done := 0; done < each; {
				run, err := read(t, s, "r")
				if err == nil {
					err = sample.Write(t, s, run, sample.Moment(1), sample.Completion(fmt.Sprint(writer, "-", done)))
				}
				if err == nil {
					done++
				} else if !errors.Is(err, record.ErrConflict) {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	run, err := read(t, connect(), "r")
	must(t, err)
	equal(t, []int{run.Version, len(run.Completed)}, []int{writers * each, writers * each})
}

func idempotencyKeys(t *testing.T, connect func() EngineStore) {
	s := connect()
	owner := func(origin record.Origin) string {
		origin.IdempotencyKey = "key"
		creation, _ := sample.Creation(t, origin, sample.Moment(0))
		var taken *record.KeyTakenError
		if err := s.Create(t.Context(), creation); !errors.As(err, &taken) {
			must(t, err)
			return origin.ID
		}
		_, err := read(t, s, origin.ID)
		is(t, err, record.ErrNotFound)
		return taken.RunID
	}
	equal(t, owner(record.Origin{ID: "a", WorkflowID: "w"}), "a")
	equal(t, owner(record.Origin{ID: "b", WorkflowID: "w"}), "a")
	equal(t, owner(record.Origin{ID: "c", WorkflowID: "other"}), "c")
	equal(t, owner(record.Origin{ID: "d", WorkflowID: "w", RerunOf: "a"}), "d")
	equal(t, owner(record.Origin{ID: "e", WorkflowID: "w", RerunOf: "a"}), "d")

	var created atomic.Int32
	var group sync.WaitGroup
	for i := range 4 {
		racer := connect()
		creation, _ := sample.Creation(t, record.Origin{ID: fmt.Sprint(i), WorkflowID: "w", IdempotencyKey: "raced"}, sample.Moment(0))
		group.Go(func() {
			if racer.Create(t.Context(), creation) == nil {
				created.Add(1)
			}
		})
	}
	group.Wait()
	equal(t, created.Load(), 1)
}

func drivers(t *testing.T, connect func() EngineStore) {
	driver, watcher := connect(), connect()
	var ids []string
	for _, s := range []EngineStore{driver, driver, watcher} {
		id, err := s.DriverID(t.Context())
		must(t, err)
		ids = append(ids, id)
	}
	equal(t, len(slices.Compact(slices.Clone(ids))), 2)

	alive := func(s engine.Store, id string) bool {
		alive, err := s.DriverAlive(t.Context(), id)
		must(t, err)
		return alive
	}
	equal(t, []bool{alive(watcher, ids[0]), alive(driver, ids[0]), alive(watcher, "unknown")}, []bool{true, true, false})
	driver.Close()
	equal(t, []bool{alive(watcher, ids[0]), alive(watcher, ids[2])}, []bool{false, true})
}
