package storetest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/internal/sample"
)

// fill leaves the key "passed" with the run "rerun", and "freed" with none, though "orphan" started with it.
func fill(t *testing.T, s store.Store) {
	for i, origin := range []record.Origin{
		{ID: "z-first", IdempotencyKey: "passed"}, {ID: "rerun", IdempotencyKey: "passed", RerunOf: "z-first"},
		{ID: "orphan", IdempotencyKey: "freed"}, {ID: "purged", IdempotencyKey: "freed", RerunOf: "orphan"},
	} {
		origin.WorkflowID = "w"
		run := sample.Start(t, s, origin, sample.Moment(i))
		must(t, sample.Write(t, s, run, sample.Moment(i), sample.Completion("<é>"), sample.Ending()))
		if run.ID == "purged" {
			got(s.Delete(t.Context(), run))(t)
		}
	}
	sample.Start(t, s, record.Origin{ID: "open", WorkflowID: "other"}, sample.Moment(9))
	must(t, s.SaveReplay(t.Context(), "rerun", "replay", []byte(`{"n":1}`)))
}

// dumped joins a store's parcels, with the runs in the order of their IDs.
func dumped(t *testing.T, s store.Store) store.Parcel {
	all := store.Parcel{Definitions: map[string][]byte{}}
	for cursor := ""; ; {
		parcel, next, err := s.Dump(t.Context(), cursor)
		must(t, err)
		size := 0
		for i, run := range parcel.Runs {
			if i >= store.ParcelRuns || size >= store.ParcelBytes {
				t.Fatalf("a parcel goes on after %d runs and %d bytes", i, size)
			}
			for _, link := range run.Links {
				size += len(link.Text)
			}
			equal(t, parcel.Definitions[run.Summary.DefinitionHash] != nil, true)
			if len(run.Replays) == 0 {
				run.Replays = nil
			}
			all.Runs = append(all.Runs, run)
		}
		maps.Copy(all.Definitions, parcel.Definitions)
		if cursor = next; next == "" {
			slices.SortFunc(all.Runs, func(a, b store.StoredRun) int { return strings.Compare(a.Summary.ID, b.Summary.ID) })
			return all
		}
	}
}

func copying(t *testing.T, from, to store.Store) {
	ctx := t.Context()
	fill(t, from)
	parcel := dumped(t, from)
	equal(t, parcel.Runs[2].Replays, map[[sha256.Size]byte][]byte{sha256.Sum256([]byte("replay")): []byte(`{"n":1}`)})
	equal(t, got(to.Load(ctx, parcel))(t), 4)
	equal(t, dumped(t, to), parcel)
	for _, run := range parcel.Runs {
		for _, s := range []store.Store{from, to} {
			links, head, err := s.Chain(ctx, run.Summary.ID)
			must(t, err)
			equal(t, []any{links, head}, []any{run.Links, run.Head})
		}
	}
	for _, query := range []store.Query{{Limit: 9}, {Limit: 9, Unfinished: true}, {Limit: 9, WorkflowID: "w"}} {
		equal(t, got(to.List(ctx, query))(t), got(from.List(ctx, query))(t))
	}
	equal(t, got(to.KeyOwner(ctx, "w", "passed"))(t), "rerun")
	equal(t, got(to.KeyOwner(ctx, "w", "freed"))(t), "")
	equal(t, string(got(to.Replay(ctx, "replay"))(t)), `{"n":1}`)

	// What was loaded lives on as what was created does.
	for _, s := range []store.Store{from, to} {
		must(t, sample.Write(t, s, got(read(t, s, "open"))(t), sample.Moment(20), sample.Ending()))
		got(s.Delete(ctx, got(read(t, s, "rerun"))(t)))(t)
		is(t, failure(s.Replay(ctx, "replay")), store.ErrNoReplay)
	}
	equal(t, dumped(t, to), dumped(t, from))
}

func copyingAltered(t *testing.T, from, to store.Store) {
	fill(t, from)
	parcel := dumped(t, from)
	parcel.Runs[0].Head = strings.Repeat("0", 64)
	parcel.Runs[1].Links[1].Hash = strings.Repeat("1", 64)
	parcel.Runs[2].Links[1].Text = `{ "at": "not even a change" }`
	parcel.Definitions[parcel.Runs[0].Summary.DefinitionHash] = []byte(`{"id":"altered"}`)
	got(to.Load(t.Context(), parcel))(t)
	equal(t, dumped(t, to), parcel)
}

func copyingAgain(t *testing.T, from, to store.Store) {
	ctx := t.Context()
	fill(t, from)
	early := dumped(t, from)
	got(to.Load(ctx, early))(t)
	equal(t, got(to.Load(ctx, early))(t), 0)

	must(t, sample.Write(t, from, got(read(t, from, "open"))(t), sample.Moment(20), sample.Ending()))
	sample.Start(t, from, record.Origin{ID: "third", WorkflowID: "w", IdempotencyKey: "passed", RerunOf: "rerun"}, sample.Moment(21))
	must(t, from.SaveReplay(ctx, "orphan", "later", []byte("{}")))
	late := dumped(t, from)
	equal(t, got(to.Load(ctx, late))(t), 2)
	equal(t, got(to.Load(ctx, early))(t), 0)
	equal(t, dumped(t, to), late)
	equal(t, listed(t, to, store.Query{Limit: 9, Unfinished: true}), []string{"third"})
}

func copyingOverOthers(t *testing.T, from, to store.Store) {
	fill(t, from)
	fill(t, to)
	held := dumped(t, to)
	sample.Start(t, from, record.Origin{ID: "new", WorkflowID: "third"}, sample.Moment(0))
	const rerun = 3
	for name, alter := range map[string]func(*store.Parcel){
		"text":       func(p *store.Parcel) { p.Runs[rerun].Links[1].Text = "{}" },
		"hash":       func(p *store.Parcel) { p.Runs[rerun].Links[0].Hash = p.Runs[0].Head },
		"head":       func(p *store.Parcel) { p.Runs[rerun].Head = p.Runs[0].Head },
		"replay":     func(p *store.Parcel) { p.Runs[rerun].Replays[sha256.Sum256([]byte("replay"))] = []byte("{}") },
		"definition": func(p *store.Parcel) { p.Definitions[p.Runs[rerun].Summary.DefinitionHash] = []byte("{}") },
	} {
		parcel := dumped(t, from)
		alter(&parcel)
		if _, err := to.Load(t.Context(), parcel); !errors.As(err, new(*store.DiffersError)) {
			t.Fatalf("another %s gives the error %v", name, err)
		}
		equal(t, dumped(t, to), held)
	}

	sample.Start(t, from, record.Origin{ID: "ours", WorkflowID: "w", IdempotencyKey: "freed"}, sample.Moment(0))
	sample.Start(t, to, record.Origin{ID: "theirs", WorkflowID: "w", IdempotencyKey: "freed"}, sample.Moment(0))
	held = dumped(t, to)
	taken, _ := errors.AsType[*record.KeyTakenError](failure(to.Load(t.Context(), dumped(t, from))))
	equal(t, taken, &record.KeyTakenError{RunID: "theirs"})
	equal(t, dumped(t, to), held)
}

func parcels(t *testing.T, from, to store.Store) {
	sample.Start(t, from, record.Origin{ID: "r", WorkflowID: "w"}, sample.Moment(0))
	many := dumped(t, from)
	run := many.Runs[0]
	many.Runs = nil
	for i := range store.ParcelRuns + 10 {
		run.Summary.ID = fmt.Sprintf("%05d", i)
		if many.Runs = append(many.Runs, run); i < 3 {
			many.Runs[i].Links = []record.Link{{Hash: run.Head, Text: `{"x":"` + strings.Repeat("x", store.ParcelBytes/2) + `"}`}}
		}
	}
	got(to.Load(t.Context(), many))(t)
	if found := dumped(t, to); !reflect.DeepEqual(found, many) {
		t.Fatalf("%d runs were loaded, and %d others come back", len(many.Runs), len(found.Runs))
	}
}
