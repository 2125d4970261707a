package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/internal/sample"
)

// Bytes written over any data page give the right run, or an error that names the file and that a check foresaw.
func FuzzDamagedPages(f *testing.F) {
	const steps, metaPages = 60, 2
	whole, pageSize := filled(f, steps), os.Getpagesize()
	pages := len(bytes.TrimRight(whole, "\x00"))/pageSize + 1 - metaPages
	for page := range uint8(4) {
		f.Add(page, uint16(8+4*page), []byte{0xff, 0xff}, uint16(24), []byte{2})
	}
	f.Fuzz(func(t *testing.T, page uint8, at uint16, damage []byte, alsoAt uint16, more []byte) {
		content := bytes.Clone(whole)
		target := content[(metaPages+int(page)%pages)*pageSize:][:pageSize]
		copy(target[int(at)%pageSize:], damage)
		copy(target[int(alsoAt)%pageSize:], more)
		useDamaged(t, content, steps)
	})
}

// Any cursor is refused, or gives the rest of the list from some run on.
func FuzzCursors(f *testing.F) {
	s := open(f, newPath(f))
	for i := range 5 {
		sample.Start(f, s, record.Origin{ID: fmt.Sprint("r", i), WorkflowID: "w"}, sample.Moment(i))
	}
	all, err := s.List(f.Context(), store.Query{Limit: 9})
	must(f, err)
	first, err := s.List(f.Context(), store.Query{Limit: 2})
	must(f, err)
	f.Add(first.Next)
	f.Fuzz(func(t *testing.T, cursor string) {
		page, err := s.List(t.Context(), store.Query{Limit: 9, After: cursor})
		if err != nil && !errors.Is(err, store.ErrBadCursor) || !slices.Equal(page.Runs, all.Runs[5-len(page.Runs):]) {
			t.Fatalf("got %+v, %v", page, err)
		}
	})
}
