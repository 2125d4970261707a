//go:build unix

package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const hasModes = true

func readable(path string) error { return unix.Access(path, unix.R_OK) }
func mayWrite(path string) error { return unix.Access(path, unix.W_OK) }

//nolint:unconvert // the fields' types differ between systems
func freeSpace(path string) (int64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(path, &disk)
	if disk.Files > 0 && disk.Ffree == 0 { // no file can be made
		return 0, err
	}
	return int64(disk.Bavail) * int64(disk.Bsize), err
}

// otherWriters says who besides this user and root can write a file, or a folder above the one that matters.
func otherWriters(info fs.FileInfo, isAbove bool) (status Status, who, fix string) {
	stat, mode := info.Sys().(*syscall.Stat_t), info.Mode()
	switch {
	case isAbove && mode&fs.ModeSticky != 0, !mode.IsDir() && !mode.IsRegular():
	case mode&0o002 != 0:
		return Problem, "Every user", "chmod o-w"
	case mode&0o020 != 0 && int(stat.Gid) != os.Getegid():
		return Warning, fmt.Sprintf("The group %d", stat.Gid), "chmod g-w"
	case stat.Uid != 0 && int(stat.Uid) != os.Geteuid():
		return Warning, fmt.Sprintf("The user %d", stat.Uid), fmt.Sprintf("chown %d", os.Geteuid())
	}
	return OK, "", ""
}
