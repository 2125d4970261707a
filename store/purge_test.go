package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/internal/oslock"
	"github.com/palisade-dev/palisade/store/internal/sample"
)

func fileHolds(t *testing.T, path, text string) bool {
	content, err := os.ReadFile(path)
	must(t, err)
	return bytes.Contains(content, []byte(text))
}

func TestDeleteLeavesNoTrace(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	var runs []*record.Run
	for i := range 30 {
		id := fmt.Sprint("run-number-", i)
		run := sample.Start(t, s, record.Origin{ID: id, WorkflowID: "w", IdempotencyKey: id}, sample.Moment(i))
		must(t, sample.Write(t, s, run, sample.Moment(i), sample.Completion(strings.Repeat(fmt.Sprintf("private%d.", i), 1+i*40))))
		must(t, s.SaveReplay(t.Context(), id, "of-"+id, fmt.Appendf(nil, "private%d.", i)))
		runs = append(runs, run)
	}
	for i, run := range runs {
		_, err := s.Definition(t.Context(), run.DefinitionHash)
		must(t, err)
		private := fmt.Sprintf("private%d.", i)
		if !fileHolds(t, path, private) {
			t.Fatalf("%s is gone early", private)
		}
		_, err = s.Delete(t.Context(), run)
		must(t, err)
		must(t, s.Scrub(t.Context()))
		page, err := s.List(t.Context(), store.Query{WorkflowID: "w", Limit: 100})
		if must(t, err); fileHolds(t, path, private) || len(page.Runs) != len(runs)-i-1 {
			t.Fatalf("%s is still there, among %d runs", run.ID, len(page.Runs))
		}
	}
	before, after, err := s.Compact(t.Context())
	if must(t, err); after >= before || fileHolds(t, path, "run-number") || fileHolds(t, path, runs[0].DefinitionHash) {
		t.Errorf("something is left; the size went from %d to %d", before, after)
	}
}

func TestCompactionBesideWriters(t *testing.T) {
	const writers, steps = 3, 40
	path := newPath(t)
	var all sync.WaitGroup
	for w := range writers {
		s := open(t, path)
		run := sample.Start(t, s, record.Origin{ID: fmt.Sprint(w), WorkflowID: "w"}, sample.Moment(0))
		all.Go(func() {
			for i := range steps {
				err := sample.Write(t, s, run, sample.Moment(i), sample.Completion(fmt.Sprint("step", i)))
				if err == nil && i%5 == w {
					_, _, err = s.Compact(t.Context())
				}
				if err = errors.Join(err, s.Scrub(t.Context())); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
	for w := range writers {
		changes, err := open(t, path).Changes(t.Context(), fmt.Sprint(w), 0)
		if must(t, err); len(changes) != steps+1 {
			t.Errorf("run %d has %d changes", w, len(changes))
		}
	}
}

func TestAWriterOutlastsACompaction(t *testing.T) {
	path := newPath(t)
	first := open(t, path)
	must(t, first.Register(t.Context(), "w", []byte("1")))
	first.Close()
	for _, name := range []string{"turn", "compaction"} {
		lock, err := oslock.Acquire(t.Context(), path+".locks/"+name, oslock.Exclusive)
		must(t, err)
		if name == "turn" {
			time.AfterFunc(500*time.Millisecond, lock.Release)
		} else {
			defer lock.Release()
		}
	}
	impatient := store.NewFile(path, 50*time.Millisecond)
	defer impatient.Close()
	must(t, impatient.Register(t.Context(), "w", []byte("2")))
}
