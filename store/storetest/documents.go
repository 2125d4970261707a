package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/internal/sample"
)

func emptyStore(t *testing.T, connect func() store.Store) {
	s, ctx := connect(), t.Context()
	_, _, err := s.Chain(ctx, "none")
	is(t, err, record.ErrNotFound)
	is(t, failure(s.Registered(ctx, "none")), store.ErrNotRegistered)
	is(t, failure(s.Replay(ctx, "none")), store.ErrNoReplay)
	equal(t, failure(s.Definition(ctx, record.HashDefinition(nil))) != nil, true)
	equal(t, got(s.KeyOwner(ctx, "w", "key"))(t), "")
	equal(t, len(got(s.AllRegistered(ctx))(t)), 0)
	equal(t, listed(t, s, store.Query{Limit: 5}), nil)
	equal(t, len(dumped(t, s).Runs), 0)
	equal(t, s.String() != "", true)
}

func chain(t *testing.T, connect func() store.Store) {
	s := connect()
	creation, run := sample.Creation(t, record.Origin{ID: "r", WorkflowID: "w"}, sample.Moment(0))
	must(t, s.Create(t.Context(), creation))
	second := record.Change{At: sample.Moment(1), Facts: []record.Fact{sample.Completion("<é\x00\u2028>")}}
	must(t, s.Append(t.Context(), second, run.SummaryAfter(second)))
	is(t, s.Append(t.Context(), creation.Change, run.SummaryAfter(second)), record.ErrConflict)

	var want []record.Link
	previous := record.ChainMethod
	for _, change := range []record.Change{creation.Change, second} {
		text := got(change.Encode())(t)
		previous = record.ChainHash(previous, text)
		want = append(want, record.Link{Hash: previous, Text: string(text)})
	}
	links, head, err := connect().Chain(t.Context(), "r")
	must(t, err)
	equal(t, links, want)
	equal(t, head, previous)
}

func keyOwners(t *testing.T, connect func() store.Store) {
	s, reader, key := connect(), connect(), oddName()
	sample.Start(t, s, record.Origin{ID: "a", WorkflowID: "w", IdempotencyKey: key}, sample.Moment(0))
	sample.Start(t, s, record.Origin{ID: "keyless", WorkflowID: "w"}, sample.Moment(0))
	equal(t, got(reader.KeyOwner(t.Context(), "w", key))(t), "a")
	equal(t, got(reader.KeyOwner(t.Context(), "w", key+"x"))(t), "")
	equal(t, got(reader.KeyOwner(t.Context(), "w", ""))(t), "")
	equal(t, got(reader.KeyOwner(t.Context(), "other", key))(t), "")
	sample.Start(t, s, record.Origin{ID: "b", WorkflowID: "w", IdempotencyKey: key, RerunOf: "a"}, sample.Moment(0))
	equal(t, got(reader.KeyOwner(t.Context(), "w", key))(t), "b")
}

func registration(t *testing.T, connect func() store.Store) {
	s, reader := connect(), connect()
	for _, want := range []string{`{"version":1}`, `{ "version": 2 }`} {
		must(t, s.Register(t.Context(), oddName(), []byte(want)))
		equal(t, string(got(reader.Registered(t.Context(), oddName()))(t)), want)
	}
	must(t, s.Register(t.Context(), "w", []byte(`{"id":"w"}`)))
	all := got(reader.AllRegistered(t.Context()))(t)
	slices.SortFunc(all, bytes.Compare)
	equal(t, all, [][]byte{[]byte(`{ "version": 2 }`), []byte(`{"id":"w"}`)})
}

func racingRegistrations(t *testing.T, connect func() store.Store) {
	kept, errs := make([][]byte, 4), make([]error, 4)
	var group sync.WaitGroup
	for i := range kept {
		s := connect()
		group.Go(func() {
			kept[i], errs[i] = s.RegisterIfAbsent(t.Context(), "w", fmt.Appendf(nil, `{"id":"w","by":%d}`, i))
		})
	}
	group.Wait()
	must(t, errors.Join(errs...))
	equal(t, kept, slices.Repeat([][]byte{got(connect().Registered(t.Context(), "w"))(t)}, len(kept)))
}

func definitions(t *testing.T, connect func() store.Store) {
	s := connect()
	run := sample.Start(t, s, record.Origin{ID: "r", WorkflowID: "w"}, sample.Moment(0))
	must(t, s.Register(t.Context(), "w", []byte(`{"id":"w","version":2}`)))
	found, err := connect().Definition(t.Context(), run.DefinitionHash)
	must(t, err)
	equal(t, string(found), `{"id":"w"}`)
}

func replays(t *testing.T, connect func() store.Store) {
	s, ctx := connect(), t.Context()
	is(t, s.SaveReplay(ctx, "r", oddName(), []byte("{}")), record.ErrNotFound)
	is(t, failure(s.Replay(ctx, oddName())), store.ErrNoReplay)
	run := sample.Start(t, s, record.Origin{ID: "r", WorkflowID: "w"}, sample.Moment(0))
	must(t, s.SaveReplay(ctx, "r", oddName(), []byte(`{ "z": 1, "a": "\u0000" }`)))
	equal(t, string(got(connect().Replay(ctx, oddName()))(t)), `{ "z": 1, "a": "\u0000" }`)
	must(t, sample.Write(t, s, run, sample.Moment(1), sample.Ending())) // a replay is no change of its run
}

func questions(t *testing.T, connect func() store.Store) {
	first, ctx := connect(), t.Context()
	unheld := func() { t.Error("a question that nobody holds was waited for") }
	release := got(first.HoldQuestion(ctx, "r", "ask", unheld))(t)
	got(connect().HoldQuestion(ctx, "r", "other", unheld))(t)(true)
	got(connect().HoldQuestion(ctx, "r2", "ask", unheld))(t)(false)

	// A server's drivers share a handle.
	for _, rival := range []store.Store{connect(), first} {
		impatient, giveUp := context.WithCancel(ctx)
		is(t, failure(rival.HoldQuestion(impatient, "r", "ask", giveUp)), context.Canceled)
		giveUp()
	}
	var released atomic.Bool
	got(connect().HoldQuestion(ctx, "r", "ask", func() {
		time.AfterFunc(20*time.Millisecond, func() {
			released.Store(true)
			release(false)
		})
	}))(t)(true)
	equal(t, released.Load(), true)
}
