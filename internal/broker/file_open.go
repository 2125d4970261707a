package broker

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// What one scope may do with files.
const (
	maxWritten   = 1024 * policy.MiB
	maxOpenFiles = 512
)

// Here is the position where the last read or write ended.
const Here = -1

// File is an open file. It can outlast the scope that opened it, and goes on
// the record of each scope that uses it. It is not safe for concurrent use.
type File struct {
	file    *os.File
	use     fileUse
	appends bool
	opener  *usage
	entry   *entry // on the record of the last scope that used it
}

// Open opens a file with os.OpenFile's flags.
func (s *Scope) Open(path string, flags int, perm fs.FileMode) (*File, error) {
	return s.openPath("open", path, flags, perm)
}

func (s *Scope) openPath(method, path string, flags int, perm fs.FileMode) (*File, error) {
	if flags&(os.O_WRONLY|os.O_RDWR|os.O_CREATE|os.O_TRUNC) == 0 {
		return s.open(s.resolve(method, path, projectfs.Read, follow), flags, perm)
	}
	if flags&os.O_WRONLY == 0 {
		if _, err := s.admitFile(s.resolve(method, path, projectfs.Read, follow)); err != nil {
			return nil, err
		}
	}
	const exclusive = os.O_CREATE | os.O_EXCL
	return s.open(s.resolveChange(method, path, flags&exclusive != exclusive), flags, perm)
}

// resolveChange checks a path whose content or attributes are to change.
func (s *Scope) resolveChange(method, path string, followLast bool) fileUse {
	use := s.resolve(method, path, projectfs.Write, followLast)
	if use.err == nil {
		use.err = use.RefuseShared()
	}
	return use
}

func (s *Scope) open(use fileUse, flags int, perm fs.FileMode) (*File, error) {
	admitted, err := s.admitFile(use)
	if err != nil {
		return nil, err
	}
	if s.usage.open.Load() >= maxOpenFiles {
		return nil, admitted.finish(syscall.EMFILE)
	}
	file, _, err := use.Open(flags, perm)
	if err != nil {
		return nil, admitted.finish(err)
	}
	s.usage.open.Add(1)
	return &File{file: file, use: use, appends: flags&os.O_APPEND != 0, opener: &s.usage, entry: admitted}, nil
}

// Close closes the file.
func (f *File) Close() error {
	err := f.file.Close()
	if !errors.Is(err, os.ErrClosed) {
		f.opener.open.Add(-1)
	}
	return err
}

// useIn makes an operation on behalf of s.
func (f *File) useIn(s *Scope, do func() error) error {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if f.entry.ledger != s.ledger {
		admitted, err := s.admitFile(f.use)
		if err != nil {
			return err
		}
		f.entry = admitted
	}
	return f.entry.finish(do())
}

// Stat describes the file.
func (f *File) Stat(s *Scope) (info projectfs.Info, err error) {
	err = f.useIn(s, func() error {
		info, err = projectfs.Describe(f.file)
		return err
	})
	return info, err
}

// Read returns up to length bytes, and none at the end of the file.
func (f *File) Read(s *Scope, length int, position int64) (data []byte, err error) {
	err = f.useIn(s, func() error {
		var source io.Reader = f.file
		if position != Here {
			source = io.NewSectionReader(f.file, position, int64(length))
		}
		data, err = io.ReadAll(io.LimitReader(source, min(int64(length), int64(s.broker.config.Limits.Memory))))
		f.entry.addBytes(0, len(data))
		return err
	})
	return data, err
}

// ReadAll returns the rest of the file.
func (f *File) ReadAll(s *Scope) (data []byte, err error) {
	err = f.useIn(s, func() error {
		info, err := f.file.Stat()
		if err != nil {
			return err
		}
		data, err = projectfs.ReadAll(f.file, info.Size(), s.broker.config.Limits.Memory)
		if tooLarge, ok := errors.AsType[*policy.LimitError](err); ok {
			tooLarge.Flag = "--max-memory"
		}
		f.entry.addBytes(0, len(data))
		return err
	})
	return data, err
}

// Write writes all of data.
func (f *File) Write(s *Scope, data []byte, position int64) error {
	return f.useIn(s, func() (err error) {
		written := 0
		if position == Here || f.appends {
			if err = s.spend(int64(len(data))); err == nil {
				written, err = f.file.Write(data)
			}
		} else if err = errors.Join(f.spendOnGap(s, position), s.spend(int64(len(data)))); err == nil {
			written, err = f.file.WriteAt(data, position)
		}
		f.entry.addBytes(written, 0)
		return err
	})
}

// Truncate sets the file's size.
func (f *File) Truncate(s *Scope, size int64) error {
	return f.useIn(s, func() error {
		if err := f.spendOnGap(s, size); err != nil {
			return err
		}
		return f.file.Truncate(size)
	})
}

// Sync waits until the file is on the disk.
func (f *File) Sync(s *Scope) error { return f.useIn(s, f.file.Sync) }

// Path returns the real path that the file was opened by.
func (f *File) Path() string { return f.use.Path }

// spendOnGap charges for the zeros between the file's end and a place beyond it.
func (f *File) spendOnGap(s *Scope, place int64) error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	return s.spend(max(0, place-info.Size()))
}

func (s *Scope) spend(bytes int64) error {
	if bytes > int64(maxWritten) || s.usage.written.Add(bytes) > int64(maxWritten) {
		return &policy.LimitError{Limit: "bytes written", Value: maxWritten.String()}
	}
	return nil
}
