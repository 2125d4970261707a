// Package shelf keeps the few things that were put down last, for whoever needs one next.
package shelf

import (
	"slices"
	"sync"
)

// Size is how many things a Shelf holds.
const Size = 64

// Shelf holds things by name. The zero value is empty, and it is safe for concurrent use.
type Shelf[T any] struct {
	mu    sync.Mutex
	items []item[T] // oldest first
}

type item[T any] struct {
	name  string
	thing T
}

// Take removes a thing, so that only the caller has it. It returns the zero value if there is none.
func (s *Shelf[T]) Take(name string) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.remove(name)
}

// Put keeps a thing, in place of another of its name or, on a full shelf, of the oldest.
func (s *Shelf[T]) Put(name string, thing T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.remove(name); len(s.items) == Size {
		s.items = slices.Delete(s.items, 0, 1)
	}
	s.items = append(s.items, item[T]{name, thing})
}

func (s *Shelf[T]) remove(name string) (thing T) {
	if i := slices.IndexFunc(s.items, func(it item[T]) bool { return it.name == name }); i >= 0 {
		thing = s.items[i].thing
		s.items = slices.Delete(s.items, i, i+1)
	}
	return thing
}
