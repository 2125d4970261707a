//go:build unix

package projectfs

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// at calls do with the target's folder and last name. It opens the folders one
// at a time, refusing every link. An os.Root would follow a link that stays
// under the root, such as one to .env.
func (t Target) at(do func(folder int, name string) error) error {
	const flags = searchOnly | unix.O_DIRECTORY
	fd, err := openAt(unix.AT_FDCWD, t.folder, flags, 0)
	for rest := t.rest; err == nil; {
		name, below, more := strings.Cut(rest, separator)
		parent := fd
		if !more {
			defer unix.Close(parent) //nolint:errcheck // only searched
			return do(parent, name)
		}
		fd, err = openAt(parent, name, flags, 0)
		_, rest = unix.Close(parent), below
	}
	return err
}

func openAt(parent int, name string, flags int, perm fs.FileMode) (int, error) {
	flags |= unix.O_CLOEXEC | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY
	for {
		if fd, err := unix.Openat(parent, name, flags, uint32(perm)); !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func (t Target) open(flags int, perm fs.FileMode) (file *os.File, err error) {
	err = t.at(func(folder int, name string) error {
		fd, err := openAt(folder, name, flags, perm)
		if err == nil {
			file = os.NewFile(uintptr(fd), t.Path)
		}
		return err
	})
	return file, err
}

// Stat describes what is at the target.
func (t Target) Stat() (Info, error) {
	var stat unix.Stat_t
	err := t.at(func(folder int, name string) error {
		return unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	})
	return infoOf(&stat), t.failed("stat", err)
}

// Describe describes an open file.
func Describe(file *os.File) (Info, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &stat)
	return infoOf(&stat), err
}

//nolint:unconvert // the fields' types differ between systems
func infoOf(stat *unix.Stat_t) Info {
	mode := fs.FileMode(stat.Mode).Perm()
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	}
	return Info{
		Mode: mode, Size: stat.Size, Device: uint64(stat.Dev), Inode: stat.Ino, Links: uint64(stat.Nlink),
		Accessed: time.Unix(stat.Atim.Unix()), Modified: time.Unix(stat.Mtim.Unix()), Changed: time.Unix(stat.Ctim.Unix()),
	}
}

// ReadLink returns where a link leads.
func (t Target) ReadLink() (string, error) {
	text, length := make([]byte, maxPathBytes), 0
	err := t.at(func(folder int, name string) (err error) {
		length, err = unix.Readlinkat(folder, name, text)
		return err
	})
	return string(text[:max(length, 0)]), t.failed("readlink", err)
}

// Permits fails unless the system lets this process use the target as mode, of access(2), asks.
func (t Target) Permits(mode uint32) error {
	return t.failed("access", t.at(func(folder int, name string) error { return unix.Faccessat(folder, name, mode, 0) }))
}

// MakeDir makes one folder.
func (t Target) MakeDir(perm fs.FileMode) error {
	return t.failed("mkdir", t.at(func(folder int, name string) error { return unix.Mkdirat(folder, name, uint32(perm.Perm())) }))
}

// Remove removes an empty folder, or else a file or link.
func (t Target) Remove(isDir bool) error {
	flags := 0
	if isDir {
		flags = unix.AT_REMOVEDIR
	}
	return t.failed("unlink", t.at(func(folder int, name string) error { return unix.Unlinkat(folder, name, flags) }))
}

// MoveTo renames the target.
func (t Target) MoveTo(to Target) error {
	return t.failed("rename", t.at(func(folder int, name string) error {
		return to.at(func(newFolder int, newName string) error { return unix.Renameat(folder, name, newFolder, newName) })
	}))
}

// SetTimes sets when the target was last read and written.
func (t Target) SetTimes(accessed, modified time.Time) error {
	times := []unix.Timespec{unix.NsecToTimespec(accessed.UnixNano()), unix.NsecToTimespec(modified.UnixNano())}
	return t.failed("utime", t.at(func(folder int, name string) error {
		return unix.UtimesNanoAt(folder, name, times, unix.AT_SYMLINK_NOFOLLOW)
	}))
}
