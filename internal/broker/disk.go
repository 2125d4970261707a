package broker

import (
	"io/fs"
	"time"

	"github.com/palisade-dev/palisade/internal/projectfs"
)

// Disk is the files as code sees them. A Scope is the real one.
type Disk interface {
	OpenHandle(path string, flags int, perm fs.FileMode) (Handle, error)
	ReadFile(path string) ([]byte, error)
	Stat(path string) (projectfs.Info, error)
	Lstat(path string) (projectfs.Info, error)
	RealPath(path string) (string, error)
	ReadLink(path string) (string, error)
	Access(path string, mode uint32) error
	ReadDir(path string) ([]projectfs.Child, error)
	WriteFile(path string, data []byte, flags int, perm fs.FileMode) error
	CopyFile(from, to string, exclusive bool) error
	MakeDir(path string, perm fs.FileMode) error
	MakeTempDir(path string) error
	MakeDirs(path string, perm fs.FileMode) (made int, err error)
	Chmod(path string, perm fs.FileMode) error
	SetTimes(path string, accessed, modified time.Time) error
	Unlink(path string) error
	RemoveDir(path string) error
	Remove(path string, trees bool) error
	Rename(from, to string) error
}

// Handle is a file that is open on a Disk. A *File is the real one.
type Handle interface {
	Stat(s *Scope) (projectfs.Info, error)
	Read(s *Scope, length int, position int64) ([]byte, error)
	ReadAll(s *Scope) ([]byte, error)
	Write(s *Scope, data []byte, position int64) error
	Truncate(s *Scope, size int64) error
	Sync(s *Scope) error
	Path() string
	Close() error
}

// Disk returns the scope itself, or what stands in for the disk in a rehearsal.
func (s *Scope) Disk() Disk {
	if stage := s.broker.stage; stage != nil {
		return stage.Disk(s.site())
	}
	return s
}

// OpenHandle is Open for a Disk.
func (s *Scope) OpenHandle(path string, flags int, perm fs.FileMode) (Handle, error) {
	file, err := s.Open(path, flags, perm)
	if err != nil {
		return nil, err
	}
	return file, nil
}
