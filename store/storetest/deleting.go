package storetest

import (
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/internal/sample"
)

func deleting(t *testing.T, connect func() store.Store) {
	s, ctx := connect(), t.Context()
	origin := record.Origin{ID: "r", WorkflowID: "w", IdempotencyKey: "key"}
	run := sample.Start(t, s, origin, sample.Moment(0))
	sample.Start(t, s, record.Origin{ID: "r2", WorkflowID: "other"}, sample.Moment(0))
	stale, small := *run, got(s.Size(ctx, "r"))(t)
	must(t, sample.Write(t, s, run, sample.Moment(1), sample.Completion(strings.Repeat("x", 5000)), sample.Ending()))
	must(t, s.SaveReplay(ctx, "r", "replay", []byte("{}")))
	size := got(s.Size(ctx, "r"))(t)
	if small <= 0 || size < small+5000 {
		t.Fatalf("5000 more bytes took the size from %d to %d", small, size)
	}

	is(t, failure(s.Delete(ctx, &stale)), record.ErrConflict)
	equal(t, got(read(t, s, "r"))(t).Version, 1)
	equal(t, got(connect().Delete(ctx, run))(t), size)
	is(t, failure(s.Delete(ctx, run)), record.ErrNotFound)
	is(t, failure(read(t, s, "r")), record.ErrNotFound)
	is(t, failure(s.Replay(ctx, "replay")), store.ErrNoReplay)
	is(t, sample.Write(t, s, run, sample.Moment(2), record.Fact{Reopened: true}), record.ErrNotFound)
	equal(t, got(s.Size(ctx, "r"))(t), 0)
	equal(t, got(s.KeyOwner(ctx, "w", "key"))(t), "")
	equal(t, listed(t, s, store.Query{Limit: 5}), []string{"r2"})
	equal(t, listed(t, s, store.Query{Limit: 5, WorkflowID: "w"}), nil)

	sample.Start(t, s, origin, sample.Moment(3))
	equal(t, got(read(t, s, "r"))(t).Version, 0)
}

func deletingShared(t *testing.T, connect func() store.Store) {
	s, ctx, previous := connect(), t.Context(), ""
	var runs []*record.Run
	for _, id := range []string{"a", "b", "c"} {
		runs = append(runs, sample.Start(t, s, record.Origin{ID: id, WorkflowID: "w", IdempotencyKey: "key", RerunOf: previous}, sample.Moment(0)))
		previous = id
	}
	must(t, s.Register(ctx, "w", got(s.Definition(ctx, runs[0].DefinitionHash))(t)))
	for _, step := range []struct {
		run   *record.Run
		owner string
		used  bool
	}{{runs[0], "c", true}, {runs[2], "", true}, {runs[1], "", false}} {
		got(s.Delete(ctx, step.run))(t)
		equal(t, got(s.KeyOwner(ctx, "w", "key"))(t), step.owner)
		equal(t, failure(s.Definition(ctx, step.run.DefinitionHash)) == nil, step.used)
	}
	got(s.Registered(ctx, "w"))(t)
}

func housekeeping(t *testing.T, connect func() store.Store) {
	s, other := connect(), connect()
	fill(t, s)
	want := dumped(t, other)
	must(t, s.Scrub(t.Context()))
	before, after, err := s.Compact(t.Context())
	if must(t, err); before <= 0 || after <= 0 {
		t.Fatalf("the size went from %d to %d", before, after)
	}
	equal(t, dumped(t, other), want)
	sample.Start(t, other, record.Origin{ID: "later", WorkflowID: "w"}, sample.Moment(0))
}
