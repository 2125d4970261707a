// Package outfile writes a file that the operator asked for, whole or not at all.
package outfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Create writes a new file, and leaves none behind if that fails. An error for one that exists matches fs.ErrExist.
func Create(path string, perm fs.FileMode, write func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if err = cmp.Or(write(file), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// File is a place for a report.
type File struct {
	Path string
	New  bool // nothing may be replaced
}

// IsStream reports whether the file is a pipe or a device, or a name such as /dev/stdout.
func (f File) IsStream() bool {
	info, err := os.Lstat(f.Path)
	return err == nil && !f.New && (info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0 ||
		info.Mode()&fs.ModeSymlink != 0 && slices.Contains([]string{"/dev", "/dev/fd", "/proc/self/fd"}, filepath.Dir(f.Path)))
}

// Write keeps what the file held if it fails. It follows no link, since a checkout may have put one there.
func (f File) Write(text []byte) error {
	const perm = 0o666 // under the operator's umask
	old, missing := os.Lstat(f.Path)
	fill := func(file *os.File) error {
		if missing == nil {
			_ = file.Chmod(old.Mode().Perm()) // not every disk has modes
		}
		_, err := file.Write(text)
		return err
	}
	switch {
	case f.New || missing != nil:
		return Create(f.Path, perm, fill)
	case f.IsStream() || old.IsDir():
		return os.WriteFile(f.Path, text, perm)
	case !old.Mode().IsRegular():
		return fmt.Errorf("%s is a link, or some other thing than a file", f.Path)
	}
	draft := filepath.Join(filepath.Dir(f.Path), ".realm-"+rand.Text())
	err := Create(draft, perm, fill)
	if err == nil {
		if err = os.Rename(draft, f.Path); err != nil {
			_ = os.Remove(draft)
		}
	}
	// The file is mounted by itself, or its folder is not ours.
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS) {
		return os.WriteFile(f.Path, text, perm)
	}
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		return &fs.PathError{Op: "write", Path: f.Path, Err: cause}
	}
	return err
}
