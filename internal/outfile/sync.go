package outfile

import "os"

// SyncFolder makes a new file's name durable, on the systems that can.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
