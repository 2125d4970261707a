package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// An entry that was cut short, or overwritten in part, is missed and never read as something else.
func FuzzDamagedEntry(f *testing.F) {
	f.Add([]byte("machine code"), uint16(3), []byte("x"), uint16(0))
	f.Add([]byte("\x00\x00\x00\x00\x00"), uint16(0), []byte{}, uint16(5))
	f.Add([]byte("code"), uint16(0), make([]byte, 8), uint16(4))
	dir := Dir(f.TempDir())
	f.Fuzz(func(t *testing.T, data []byte, at uint16, damage []byte, cut uint16) {
		dir.Put("kind", "key", data)
		if got, found := dir.Get("kind", "key"); !found || !bytes.Equal(got, data) {
			t.Fatalf("it was read back as %q, %v", got, found)
		}
		path := filepath.Join(string(dir), "kind", "key"+ending)
		stored, err := os.ReadFile(path)
		if err == nil {
			copy(stored[int(at)%len(stored):], damage)
			err = os.WriteFile(path, stored[:len(stored)-int(cut)%len(stored)], 0o600)
		}
		if got, found := dir.Get("kind", "key"); err != nil || found && !bytes.Equal(got, data) {
			t.Fatalf("once damaged, it was read as %q, %v", got, err)
		}
	})
}
