package wall

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// programFiles returns what it takes to start this program again, as its parsers' child process.
// It is worked out once, since /proc is outside the wall.
var programFiles = sync.OnceValue(func() []string {
	self, _ := os.Executable()
	if !isDynamic() {
		return []string{self}
	}
	// Whole folders, because libc loads its resolver's modules later.
	files := []string{self, "/etc/ld.so.cache", "/etc/ld.so.preload"}
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		if at := strings.IndexByte(line, '/'); at >= 0 {
			path := strings.TrimSuffix(line[at:], "\n")
			if folder := filepath.Dir(path); strings.Contains(filepath.Base(path), ".so") && !slices.Contains(files, folder) {
				files = append(files, folder)
			}
		}
	}
	return files
})

func isDynamic() bool {
	const loaderAddress = 7 // AT_BASE
	vector, _ := unix.Auxv()
	return slices.ContainsFunc(vector, func(entry [2]uintptr) bool { return entry[0] == loaderAddress && entry[1] != 0 })
}

// zoneFiles returns where the time package looks for a named zone. The local one, which may be anywhere, is read now.
func zoneFiles() []string {
	_ = time.Local.String()
	return []string{os.Getenv("ZONEINFO"), "/usr/share/zoneinfo", "/usr/share/lib/zoneinfo", "/usr/lib/locale/TZ", "/etc/zoneinfo"}
}
