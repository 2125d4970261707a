package storetest

import (
	"slices"
	"testing"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/internal/sample"
)

// listed follows a query through all of its pages.
func listed(t *testing.T, s store.Store, query store.Query) (ids []string) {
	for {
		page, err := s.List(t.Context(), query)
		must(t, err)
		if len(page.Runs) > query.Limit || page.Next != "" && len(page.Runs) < query.Limit {
			t.Fatalf("a page of %d runs under a limit of %d", len(page.Runs), query.Limit)
		}
		for _, run := range page.Runs {
			ids = append(ids, run.ID)
		}
		if query.After = page.Next; page.Next == "" {
			return ids
		}
	}
}

func listing(t *testing.T, connect func() store.Store) {
	s := connect()
	var runs []*record.Run
	for i, workflow := range []string{"w", "w", "w2", "w", "w2"} {
		runs = append(runs, sample.Start(t, s, record.Origin{ID: string(rune('a' + i)), WorkflowID: workflow}, sample.Moment(i)))
	}
	sealed := sample.Ending()
	must(t, sample.Write(t, s, runs[2], sample.Moment(10), sealed))
	must(t, sample.Write(t, s, runs[0], sample.Moment(11), sealed))
	must(t, sample.Write(t, s, runs[1], sample.Moment(12), sample.Completion("x")))

	for _, limit := range []int{1, 2, 5, 50} {
		equal(t, listed(t, s, store.Query{Limit: limit}), []string{"b", "a", "c", "e", "d"})
		equal(t, listed(t, s, store.Query{Limit: limit, WorkflowID: "w"}), []string{"b", "a", "d"})
		equal(t, listed(t, s, store.Query{Limit: limit, Phase: record.PhaseRunning}), []string{"b", "e", "d"})
		equal(t, listed(t, s, store.Query{Limit: limit, WorkflowID: "w2", Phase: record.PhaseCompleted}), []string{"c"})
	}

	must(t, sample.Write(t, s, runs[1], sample.Moment(12), sample.Completion("y")))
	page, err := connect().List(t.Context(), store.Query{Limit: 1})
	must(t, err)
	equal(t, page.Runs, []record.Summary{runs[1].Summary()})
	_, err = s.List(t.Context(), store.Query{Limit: 1, After: "?"})
	is(t, err, store.ErrBadCursor)
}

func listingTies(t *testing.T, connect func() store.Store) {
	s, ids := connect(), []string{"a", "b", "c", "d", "e"}
	for _, id := range ids {
		sample.Start(t, s, record.Origin{ID: id, WorkflowID: oddName()}, sample.Moment(0))
	}
	equal(t, slices.Sorted(slices.Values(listed(t, s, store.Query{Limit: 2, WorkflowID: oddName()}))), ids)
}

func unfinished(t *testing.T, connect func() store.Store) {
	s, runs := connect(), map[string]*record.Run{}
	finalizer := func(status record.FinalizerStatus) record.Fact {
		return record.Fact{Finalizer: &record.StepFinalizer{Step: "tidy", Finalizer: record.Finalizer{Status: status}}}
	}
	for i, id := range []string{"open", "gated", "owing", "ended"} {
		runs[id] = sample.Start(t, s, record.Origin{ID: id, WorkflowID: "w"}, sample.Moment(i))
	}
	sample.Start(t, s, record.Origin{ID: "other", WorkflowID: "w2"}, sample.Moment(5))
	must(t, sample.Write(t, s, runs["gated"], sample.Moment(10), record.Fact{GateOpened: &record.Gate{ID: "g", Step: "ask"}}))
	must(t, sample.Write(t, s, runs["owing"], sample.Moment(11), sample.Ending(), finalizer(record.FinalizerPending)))
	must(t, sample.Write(t, s, runs["ended"], sample.Moment(12), sample.Ending()))
	for _, limit := range []int{1, 50} {
		equal(t, listed(t, s, store.Query{Limit: limit, Unfinished: true}), []string{"owing", "gated", "other", "open"})
		equal(t, listed(t, s, store.Query{Limit: limit, WorkflowID: "w"}), []string{"ended", "owing", "gated", "open"})
	}
	must(t, sample.Write(t, s, runs["owing"], sample.Moment(13), finalizer(record.FinalizerCompleted)))
	must(t, sample.Write(t, s, runs["ended"], sample.Moment(14), record.Fact{Reopened: true}))
	equal(t, listed(t, s, store.Query{Limit: 2, Unfinished: true, WorkflowID: "w"}), []string{"ended", "gated", "open"})
}
