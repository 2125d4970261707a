package doctor

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Free space below which a disk counts as full, and as nearly so.
const (
	noRoom     = int64(policy.MiB)
	littleRoom = int64(100 * policy.MiB)
)

// nearest returns the real path of path, or of the nearest thing above it that exists.
func nearest(path string) string {
	path, _ = filepath.Abs(path)
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
	}
	return path
}

// writable reports whether path can be written or made.
func (e *exam) writable(status Status, path, otherwise string) bool {
	at := nearest(path)
	if _, err := os.Stat(path); err != nil {
		at += string(filepath.Separator) // so it must be a folder
	}
	err := mayWrite(at)
	if err != nil {
		e.found(status, fmt.Sprintf("%s cannot be written: %v.", path, err), fmt.Sprintf("Let this user write %s, %s.", at, otherwise))
	}
	return err == nil
}

func (e *exam) room(whenFull Status, path string) {
	free, err := freeSpace(nearest(path))
	if err != nil || free >= littleRoom {
		return
	}
	if free >= noRoom {
		whenFull = Warning
	}
	e.found(whenFull, "Its disk has "+report.Size(free)+" free.", "Free some space, or move it to another disk.")
}

// guarded reports whether no other user can change path, or put something else in its place.
func (e *exam) guarded(path string) bool {
	_, missing := os.Stat(path)
	for at, isAbove := nearest(path), missing != nil; ; at, isAbove = filepath.Dir(at), true {
		if info, err := os.Stat(at); err == nil {
			if status, who, fix := otherWriters(info, isAbove); status != OK {
				e.found(status, who+" can write "+at+".", "Run: "+fix+" "+safetext.ShellWord(at))
				return false
			}
		}
		if at == filepath.Dir(at) {
			return true
		}
	}
}

func (e *exam) private(path string) {
	if info, err := os.Stat(path); err == nil && hasModes && info.Mode()&0o004 != 0 {
		e.found(Warning, "The mode of "+path+" lets every user read it.", "Run: chmod o-r "+safetext.ShellWord(path))
	}
}
