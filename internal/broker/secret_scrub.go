package broker

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// scrubber finds secrets in text. Encodings that depend only on the value, such as base64, are needles.
// Escapes, which a writer may apply to any character or none, are undone before searching again.
// A nil scrubber finds nothing.
type scrubber struct {
	needles []*needle
	known   map[string]bool
	// automaton is built by the first search, after which no needle may be added.
	automaton func() *automaton
}

func newScrubber() *scrubber {
	sc := &scrubber{known: map[string]bool{}}
	sc.automaton = sync.OnceValue(func() *automaton { return newAutomaton(sc.needles) })
	return sc
}

type needle struct {
	form   string
	mask   string
	secret *secret
}

type match struct {
	start, end int
	*needle
}

type findings struct {
	matches []match // by start, and the longest first
	// undecided is where a match could start that more text would complete.
	undecided int
}

// escapeDepth covers a URL inside JSON, or JSON inside JSON.
const escapeDepth = 2

// find searches text, which is final if no more will follow.
func (sc *scrubber) find(text []byte, final bool) findings {
	return sc.search(text, final, escapeDepth).inOrder()
}

func (f findings) inOrder() findings {
	slices.SortStableFunc(f.matches, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	f.matches = slices.CompactFunc(f.matches, func(a, b match) bool { return a.start == b.start && a.end == b.end })
	return f
}

func (sc *scrubber) search(text []byte, final bool, depth int) findings {
	found := sc.automaton().scan(text, final)
	for _, e := range escapings(depth) {
		plain, changed := e.undo(text, final)
		if !changed {
			continue
		}
		inner := sc.search(plain.text, final, min(depth-1, e.deepest))
		for _, m := range inner.matches {
			found.matches = append(found.matches, match{plain.source(m.start), plain.sourceEnd(m.end), m.needle})
		}
		found.undecided = min(found.undecided, plain.source(inner.undecided))
	}
	return found
}

// unescaped is a text with one kind of escape undone.
type unescaped struct {
	text  []byte
	edits []edit
}

// edit says that text[start:end] stands for the source's [from:to].
type edit struct{ start, end, from, to int32 }

// source returns where the byte at a position came from.
func (u *unescaped) source(at int) int {
	i := sort.Search(len(u.edits), func(i int) bool { return int(u.edits[i].start) > at }) - 1
	switch {
	case i < 0:
		return at
	case at < int(u.edits[i].end):
		return int(u.edits[i].from)
	}
	return int(u.edits[i].to) + at - int(u.edits[i].end)
}

// sourceEnd returns where the source of the byte before a position ends.
func (u *unescaped) sourceEnd(at int) int {
	i := sort.Search(len(u.edits), func(i int) bool { return int(u.edits[i].start) >= at }) - 1
	if i < 0 {
		return at
	}
	return int(u.edits[i].to) + max(0, at-int(u.edits[i].end))
}

// pieceSize is how much of a long text is searched at a time.
const pieceSize = 8 * chunkSize

// text masks a whole text.
func (sc *scrubber) text(text string) string { return sc.mask(text, nil) }

// mask is text, and tells met, if not nil, of each secret that it finds. It works in
// pieces, so that its memory does not grow with the text's escapes.
func (sc *scrubber) mask(text string, met func(*secret)) string {
	if sc == nil || len(text) < minSecretSize {
		return text
	}
	var clean strings.Builder
	stream := scrubStream{scrubber: sc, met: met}
	for ; len(text) > pieceSize; text = text[pieceSize:] {
		clean.Write(stream.next([]byte(text[:pieceSize]), false))
	}
	clean.Write(stream.next([]byte(text), true))
	return clean.String()
}

// json masks every string and key of a value.
func (sc *scrubber) json(value jsonv.Value) jsonv.Value { return value.Rewrite(sc.text, sc.text) }

// inHeaderName ignores case, which a header's name loses on its way.
func (sc *scrubber) inHeaderName(name string) bool {
	lower := strings.ToLower(name)
	return sc.text(name) != name || slices.ContainsFunc(sc.needles, func(n *needle) bool {
		return len(n.form) <= len(lower) && strings.Contains(lower, strings.ToLower(n.form))
	})
}

// scrubStream masks a text that comes in chunks. It holds back only an end that could be the start of a secret.
type scrubStream struct {
	scrubber *scrubber
	window   []byte
	done     int // how much of window has been handed on
	// met, if not nil, hears of each secret that is found.
	met func(*secret)
}

// lookBehind is how much is kept before the undecided text, so that escapes read the same in the next search.
const lookBehind = 256

// next takes a chunk, and returns what can be handed on.
func (s *scrubStream) next(chunk []byte, final bool) (clean []byte) {
	if s.scrubber == nil {
		return chunk
	}
	s.window = append(s.window, chunk...)
	found := s.scrubber.find(s.window, final)
	for _, m := range found.matches {
		if m.start >= found.undecided {
			break
		}
		if s.met != nil {
			s.met(m.secret)
		}
		if m.start >= s.done {
			clean = append(append(clean, s.window[s.done:m.start]...), m.mask...)
		}
		s.done = max(s.done, m.end)
	}
	if s.done < found.undecided {
		clean, s.done = append(clean, s.window[s.done:found.undecided]...), found.undecided
	}
	drop := max(0, found.undecided-lookBehind)
	// Backslashes pair up from the start of their run, and pairs pair up again one level down.
	drop -= (drop - len(bytes.TrimRight(s.window[:drop], `\`))) % (1 << escapeDepth)
	s.window, s.done = append(s.window[:0], s.window[drop:]...), s.done-drop
	return clean
}
