package cache

import (
	"io/fs"
	"path/filepath"
	"strings"
)

// Survey is what a cache holds.
type Survey struct {
	Files   int
	Size    int64
	Damaged []string
	Shared  string // a file or folder that every user may write, if there is one
}

// Survey reads every entry. Other files are only counted.
func (d Dir) Survey() (s Survey) {
	_ = filepath.WalkDir(string(d)+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be listed is not used either
		}
		info, err := entry.Info()
		if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
			return nil //nolint:nilerr // it has just been replaced
		}
		if info.Mode()&0o002 != 0 {
			s.Shared = path
		}
		if !info.IsDir() {
			s.Files, s.Size = s.Files+1, s.Size+info.Size()
		}
		if key, isEntry := strings.CutSuffix(entry.Name(), ending); isEntry && !info.IsDir() {
			if _, whole := Dir(filepath.Dir(path)).Get("", key); !whole {
				s.Damaged = append(s.Damaged, path)
			}
		}
		return nil
	})
	return s
}
