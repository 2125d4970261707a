//go:build unix && !linux

package projectfs

import "golang.org/x/sys/unix"

const searchOnly = unix.O_RDONLY
