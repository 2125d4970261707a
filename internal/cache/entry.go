package cache

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
)

// ending marks an entry's file. It changes with the layout, so that what another release wrote is never taken for damage.
const ending = ".v1"

// Get returns an entry, if it is there and whole.
func (d Dir) Get(kind, key string) ([]byte, bool) {
	if d == "" {
		return nil, false
	}
	path := filepath.Join(string(d), kind, key+ending)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, false
	}
	end := len(data) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(data[end:]) != checksum(path, data[:end]) {
		report("The cache file '%s' is damaged, so it was not used. Only time is lost.", path)
		return nil, false
	}
	return data[:end], true
}

// Put stores an entry if it can. A reader sees all of it or none.
func (d Dir) Put(kind, key string, data []byte) {
	if d == "" {
		return
	}
	// A read-only or missing home is a usual way to run, and not worth a word.
	err := write(filepath.Join(string(d), kind, key+ending), data)
	if cause, _ := errors.AsType[syscall.Errno](err); cause == syscall.ENOSPC || cause == syscall.EDQUOT {
		report("The cache in '%s' cannot be written (%v). Only time is lost.", d, cause)
	}
}

func write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "new-")
	if err != nil {
		return err
	}
	_, dataErr := file.Write(data)
	_, sumErr := file.Write(binary.BigEndian.AppendUint32(nil, checksum(path, data)))
	if err = cmp.Or(dataErr, sumErr, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the store may need the room
	}
	return err
}

// checksum covers the entry's name too, so that neither zeroes nor another entry
// can pass for it. The rest of the path is left out, so that a cache can be moved.
func checksum(path string, data []byte) uint32 {
	name := filepath.Base(filepath.Dir(path)) + "/" + filepath.Base(path)
	return crc32.Update(crc32.ChecksumIEEE([]byte(name)), crc32.IEEETable, data)
}

var (
	trouble atomic.Pointer[string]
	told    atomic.Bool
)

func report(format string, args ...any) {
	trouble.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)))
}

// Trouble describes the first damaged entry or full disk that this process met. It does so once, and is otherwise empty.
func Trouble() string {
	if text := trouble.Load(); text != nil && !told.Swap(true) {
		return *text
	}
	return ""
}
