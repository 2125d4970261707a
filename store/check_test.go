package store_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/internal/boltfile"
	"github.com/palisade-dev/palisade/store/internal/sample"
)

// check returns the runs that a check names.
func check(t *testing.T, s *store.File) (named []string, sound bool) {
	sound = true
	err := s.Check(t.Context(), store.Checker{
		Verify: func(*store.StoredRun, []byte) error { return nil },
		Report: func(damage store.Damage) {
			if sound = false; damage.RunID != "" {
				named = append(named, damage.RunID)
			}
		},
	})
	return named, sound && err == nil
}

func openFile(t *testing.T, path string) *store.File { return open(t, path).(*store.File) }

// crowded returns a store of many runs, with a tree of three levels.
func crowded(t *testing.T) *store.File {
	s := openFile(t, newPath(t))
	var group sync.WaitGroup
	for i := range 200 {
		group.Go(func() {
			id := fmt.Sprintf("%03d-%s", i, strings.Repeat("x", 150))
			run := sample.Start(t, s, record.Origin{ID: id, WorkflowID: "w", IdempotencyKey: id}, sample.Moment(i))
			must(t, sample.Write(t, s, run, sample.Moment(i), sample.Completion("step")))
		})
	}
	group.Wait()
	s.Close()
	return s
}

func TestACheckPassesOnlyWhatReadsTheSame(t *testing.T) {
	s, pageSize := crowded(t), os.Getpagesize()
	if _, sound := check(t, s); !sound {
		t.Fatal("a sound store fails")
	}
	want, _, err := s.Dump(t.Context(), "")
	must(t, err)
	whole, err := os.ReadFile(s.String())
	must(t, err)
	pages, random, found := len(bytes.TrimRight(whole, "\x00"))/pageSize, rand.New(rand.NewPCG(3, 4)), 0
	var branches []int
	for id := range pages {
		if binary.NativeEndian.Uint16(whole[id*pageSize+8:]) == 1 {
			branches = append(branches, id)
		}
	}
	for round := range 120 {
		content := bytes.Clone(whole)
		page, branch := content[random.IntN(pages)*pageSize:][:pageSize], content[branches[random.IntN(len(branches))]*pageSize:]
		switch round % 4 {
		case 0:
			page[random.IntN(80)] ^= byte(1 + random.IntN(255))
		case 1:
			clear(page[random.IntN(pageSize/2):])
		case 2: // a loop, or a subtree used twice
			binary.NativeEndian.PutUint64(branch[24+16*random.IntN(2):], uint64(branches[random.IntN(len(branches))]))
		case 3:
			branch[random.IntN(pageSize/2)] ^= byte(1 + random.IntN(255))
		}
		must(t, os.WriteFile(s.String(), content, 0o600))
		_, sound := check(t, s)
		got, _, err := s.Dump(t.Context(), "")
		if !sound {
			found++
		} else if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("round %d: the check passes, and the runs differ: %v", round, err)
		}
	}
	if found < 30 {
		t.Errorf("only %d damaged files were found", found)
	}
}

func TestACheckNamesTheRunThatLostAnEntry(t *testing.T) {
	for nth := 0; ; nth++ {
		s := openFile(t, newPath(t))
		run := sample.Start(t, s, record.Origin{ID: "victim", WorkflowID: "w"}, sample.Moment(0))
		must(t, sample.Write(t, s, run, sample.Moment(1), sample.Ending()))
		sample.Start(t, s, record.Origin{ID: "other", WorkflowID: "w"}, sample.Moment(0))
		s.Close()
		var keys [][]byte
		raw := boltfile.New(s.String(), "1", time.Minute)
		must(t, raw.Update(t.Context(), func(tx boltfile.Tx) error {
			must(t, tx.Walk(nil, func(key, _ []byte, damage error) (bool, error) {
				if bytes.Contains(key, []byte("victim")) {
					keys = append(keys, bytes.Clone(key))
				}
				return true, damage
			}))
			return tx.Delete(keys[nth])
		}))
		raw.Release()
		if named, _ := check(t, s); !slices.Equal(named, []string{"victim"}) {
			t.Errorf("without %q, the check names %v", keys[nth], named)
		}
		if nth == len(keys)-1 {
			return
		}
	}
}

func TestBackupsAndChecksBesideAWriter(t *testing.T) {
	s := crowded(t)
	writer, stop := open(t, s.String()), make(chan struct{})
	var group sync.WaitGroup
	defer group.Wait()
	defer close(stop)
	group.Go(func() {
		for i := 0; ; i++ {
			select {
			case <-stop:
				return
			default:
			}
			run := sample.Start(t, writer, record.Origin{ID: fmt.Sprint(i), WorkflowID: "w2"}, sample.Moment(i))
			must(t, sample.Write(t, writer, run, sample.Moment(i), sample.Ending()))
			if i%2 == 0 {
				_, err := writer.Delete(t.Context(), run)
				must(t, err)
			}
		}
	})
	for range 5 {
		file, err := os.Create(newPath(t))
		must(t, err)
		must(t, s.Backup(t.Context(), file))
		must(t, file.Close())
		backup := openFile(t, file.Name())
		for _, s := range []*store.File{s, backup} {
			if named, sound := check(t, s); !sound {
				t.Fatalf("%s is damaged: %v", s, named)
			}
		}
		page, err := backup.List(t.Context(), store.Query{WorkflowID: "w", Limit: 500})
		if must(t, err); len(page.Runs) != 200 {
			t.Errorf("the backup has %d runs", len(page.Runs))
		}
		must(t, backup.Register(t.Context(), "w", []byte("{}")))
	}
}
