package store_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/internal/boltfile"
	"github.com/palisade-dev/palisade/store/internal/oslock"
	"github.com/palisade-dev/palisade/store/internal/sample"
	"github.com/palisade-dev/palisade/store/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "runs.bolt") }

func open(t testing.TB, path string) store.Store {
	s := store.NewFile(path, store.DefaultPatience)
	t.Cleanup(s.Close)
	return s
}

// filled returns the bytes of a store that holds run "r" with so many steps.
func filled(t testing.TB, steps int) []byte {
	path := newPath(t)
	s := open(t, path)
	run := sample.Start(t, s, record.Origin{ID: "r", WorkflowID: "w"}, sample.Moment(0))
	for i := range steps {
		must(t, sample.Write(t, s, run, sample.Moment(i), sample.Completion(fmt.Sprint("step", i))))
	}
	s.Close()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() store.Store {
		path := newPath(t)
		return func() store.Store { return store.NewFile(path, store.DefaultPatience) }
	})
}

func TestReadingCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "copy.bolt"), filled(t, 1), 0o400))
	must(t, os.WriteFile(filepath.Join(dir, "empty.bolt"), nil, 0o600))
	for name, want := range map[string]int{"copy.bolt": 1, "empty.bolt": 0, "absent/runs.bolt": 0} {
		page, err := open(t, filepath.Join(dir, name)).List(t.Context(), store.Query{Limit: 9})
		if err != nil || len(page.Runs) != want {
			t.Errorf("%s: %d runs, %v", name, len(page.Runs), err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestOnlyTheOwnerMayRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no mode bits")
	}
	path := filepath.Join(t.TempDir(), ".realm", "runs.bolt")
	must(t, open(t, path).Register(t.Context(), "w", []byte("{}")))
	for name, want := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	whole := filled(t, 100)
	content := func(data []byte) func(string) {
		return func(path string) { must(t, os.WriteFile(path, data, 0o600)) }
	}
	for name, c := range map[string]struct {
		create func(path string)
		want   string
	}{
		"short text": {content([]byte("notes\n")), "not a realm store"},
		"long text":  {content(bytes.Repeat([]byte("notes\n"), 9000)), "not a realm store"},
		"cut short":  {content(whole[:3*os.Getpagesize()]), "damaged"},
		"one page":   {content(whole[:os.Getpagesize()]), "damaged"},
		"a folder":   {func(path string) { must(t, os.Mkdir(path, 0o700)) }, "not a file"},
		"newer": {func(path string) {
			file := boltfile.New(path, "2", time.Second)
			must(t, file.Update(t.Context(), func(boltfile.Tx) error { return nil }))
			file.Release()
		}, "it has format 2"},
		"another program's": {func(path string) {
			db, err := bolt.Open(path, 0o600, nil)
			must(t, err)
			must(t, db.Update(func(tx *bolt.Tx) error { _, err := tx.CreateBucket([]byte("theirs")); return err }))
			must(t, db.Close())
		}, "not a realm store"},
	} {
		path := newPath(t)
		c.create(path)
		before, _ := os.ReadFile(path)
		s := open(t, path)
		_, readErr := s.Changes(t.Context(), "r", 0)
		for _, err := range []error{readErr, s.Register(t.Context(), "w", []byte("{}"))} {
			if err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v", name, err)
			} else if c.want == "damaged" && !strings.Contains(err.Error(), "realm store backup") {
				t.Errorf("%s: no way to recover is named: %v", name, err)
			}
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

// useDamaged does everything to a damaged copy of a store from filled, and
// reports whether the damage was noticed.
func useDamaged(t *testing.T, content []byte, steps int) (noticed bool) {
	path := newPath(t)
	must(t, os.WriteFile(path, content, 0o600))
	s := store.NewFile(path, time.Second)
	defer s.Close()

	_, sound := check(t, s)
	changes, err := s.Changes(t.Context(), "r", 0)
	if err == nil {
		run, foldErr := record.Fold(changes)
		if foldErr != nil || len(run.Completed) != steps {
			t.Fatalf("the run reads as %v, %v", run, foldErr)
		}
		err = sample.Write(t, s, run, sample.Moment(steps+1), sample.Completion("more"))
	}
	_, listErr := s.List(t.Context(), store.Query{Limit: 5})
	for _, err := range []error{err, listErr, s.Register(t.Context(), "w", []byte("{}"))} {
		if err != nil && !strings.Contains(err.Error(), path) && !errors.Is(err, record.ErrNotFound) {
			t.Errorf("the file is not named: %v", err)
		}
		noticed = noticed || err != nil
	}
	if noticed && sound {
		t.Error("a check passed a store that cannot be used")
	}
	return noticed
}

func TestDamageNeverGivesAWrongRunOrACrash(t *testing.T) {
	const steps = 60
	whole, pageSize := filled(t, steps), os.Getpagesize()
	used := len(bytes.TrimRight(whole, "\x00"))
	for name, damage := range map[string]func(page []byte, id int, random *rand.Rand){
		"zeroed":        func(page []byte, _ int, _ *rand.Rand) { clear(page) },
		"emptied":       func(page []byte, _ int, _ *rand.Rand) { clear(page[10:12]) },
		"endless":       func(page []byte, _ int, _ *rand.Rand) { copy(page[12:], "\xff\xff\xff\x7f") },
		"its own child": func(page []byte, id int, _ *rand.Rand) { binary.NativeEndian.PutUint64(page[24:], uint64(id)) },
		"bad header":    func(page []byte, _ int, random *rand.Rand) { page[random.IntN(64)] ^= byte(1 + random.IntN(255)) },
		"bad content": func(page []byte, _ int, random *rand.Rand) {
			for range 8 {
				page[random.IntN(len(page))]++
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			random, noticed := rand.New(rand.NewPCG(1, 2)), false
			for id := 2; id*pageSize < used; id++ {
				content := bytes.Clone(whole)
				damage(content[id*pageSize:][:pageSize], id, random)
				noticed = useDamaged(t, content, steps) || noticed
			}
			if !noticed {
				t.Error("no damage was noticed")
			}
		})
	}
}

func TestAHeldStoreTimesOutAndRecovers(t *testing.T) {
	path := newPath(t)
	must(t, os.Mkdir(path+".locks", 0o700))
	held, err := oslock.Acquire(t.Context(), filepath.Join(path+".locks", "turn"), oslock.Exclusive)
	must(t, err)
	err = store.NewFile(path, 20*time.Millisecond).Register(t.Context(), "w", []byte("{}"))
	if err == nil || !strings.Contains(err.Error(), path+" is busy") {
		t.Fatal(err)
	}
	held.Release()
	must(t, open(t, path).Register(t.Context(), "w", []byte("{}")))
}

func TestABusyWriterLetsOthersIn(t *testing.T) {
	path := newPath(t)
	busy, other := open(t, path), open(t, path)
	stop := make(chan struct{})
	var group sync.WaitGroup
	defer group.Wait()
	defer close(stop)
	group.Go(func() {
		for {
			select {
			case <-stop:
				return
			default:
				if err := busy.Register(t.Context(), "busy", []byte("{}")); err != nil {
					t.Error(err)
				}
			}
		}
	})
	for range 5 {
		must(t, other.Register(t.Context(), "other", []byte("{}")))
		other.Close()
		_, err := other.Registered(t.Context(), "other")
		must(t, err)
	}
}

func BenchmarkAppend(b *testing.B) {
	s := open(b, newPath(b))
	run := sample.Start(b, s, record.Origin{ID: "r", WorkflowID: "w"}, sample.Moment(0))
	for i := 0; b.Loop(); i++ {
		evidence := record.Fact{Evidence: &record.Evidence{Step: "step", Hash: strings.Repeat("0", 600)}}
		must(b, sample.Write(b, s, run, record.At(time.Now()), evidence, sample.Completion(fmt.Sprint("step", i))))
	}
}

func BenchmarkBareCommit(b *testing.B) {
	db, err := bolt.Open(newPath(b), 0o600, nil)
	must(b, err)
	for b.Loop() {
		must(b, db.Update(func(tx *bolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("b"))
			if err != nil {
				return err
			}
			return bucket.Put([]byte("key"), []byte("value"))
		}))
	}
	must(b, db.Close())
}

func TestFilesNamesTheLocksOfAStoreBehindALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "runs.bolt"), filepath.Join(t.TempDir(), "link.bolt")
	must(t, os.WriteFile(target, nil, 0o600))
	must(t, os.Symlink(target, link))
	s := store.NewFile(link, store.DefaultPatience)
	defer s.Close()
	id, err := s.DriverID(t.Context())
	must(t, err)
	_, err = os.Stat(filepath.Join(store.Files(link)[1], "driver-"+id))
	must(t, err)
}
