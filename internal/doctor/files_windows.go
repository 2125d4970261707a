package doctor

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Access lists are not read.
const hasModes = false

func otherWriters(fs.FileInfo, bool) (status Status, who, fix string) { return OK, "", "" }

func readable(path string) error {
	_, err := os.Stat(path)
	return err
}

func mayWrite(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() && info.Mode()&0o200 == 0 {
		return fs.ErrPermission
	}
	return err
}

func freeSpace(path string) (int64, error) {
	var free uint64
	name, err := windows.UTF16PtrFromString(filepath.Dir(path) + `\`)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return int64(free), err
}
