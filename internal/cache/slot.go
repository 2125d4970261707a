package cache

import (
	"os"
	"path/filepath"
)

// Slot returns a cache of its own for one version of something. Whoever may write there
// can touch no other version's entries, and no other thing's.
func (d Dir) Slot(thing, version string) Dir {
	if d == "" {
		return ""
	}
	return Dir(filepath.Join(string(d), "slots", thing, version))
}

// Occupy makes a Slot's folder, and drops the thing's other versions, if it can.
func (d Dir) Occupy() {
	if d == "" {
		return
	}
	thing, version := filepath.Split(string(d))
	others, _ := os.ReadDir(thing)
	for _, other := range others {
		if other.Name() != version {
			_ = os.RemoveAll(filepath.Join(thing, other.Name()))
		}
	}
	_ = os.MkdirAll(string(d), 0o700)
}
