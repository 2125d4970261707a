package projectfs

import "golang.org/x/sys/unix"

// searchOnly opens a folder without the right to list it, which Landlock withholds above a root.
const searchOnly = unix.O_PATH
