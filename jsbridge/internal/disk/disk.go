// Package disk is the host's half of node:fs. The broker decides and performs
// each operation; this package gives its arguments and errors Node's forms.
package disk

import (
	"context"
	"io/fs"
	"os"
	"time"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

// pathFunc is an operation whose first argument is a path.
type pathFunc func(s broker.Disk, path string, args op.Args) (sandbox.Value, error)

// Operations returns the operations whose names start with "disk.".
func Operations() op.Table {
	return op.Table{
		"disk.turn":    turn,
		"disk.open":    open,
		"disk.mkdtemp": makeTempDir,
		"disk.close":   closeFile,
		"disk.read": onFile("read", func(s *broker.Scope, file broker.Handle, args op.Args) (sandbox.Value, error) {
			return file.Read(s, max(0, args.Int(1)), position(args, 2))
		}),
		"disk.readRest": onFile("read", func(s *broker.Scope, file broker.Handle, _ op.Args) (sandbox.Value, error) { return file.ReadAll(s) }),
		"disk.write": onFile("write", func(s *broker.Scope, file broker.Handle, args op.Args) (sandbox.Value, error) {
			data := args.Data(1)
			return len(data), file.Write(s, data, position(args, 2))
		}),
		"disk.fstat": onFile("fstat", func(s *broker.Scope, file broker.Handle, _ op.Args) (sandbox.Value, error) {
			return describe(file.Stat(s))
		}),
		"disk.ftruncate": onFile("ftruncate", func(s *broker.Scope, file broker.Handle, args op.Args) (sandbox.Value, error) {
			return nil, file.Truncate(s, int64(max(0, args.Int(1))))
		}),
		"disk.fsync":  onFile("fsync", func(s *broker.Scope, file broker.Handle, _ op.Args) (sandbox.Value, error) { return nil, file.Sync(s) }),
		"disk.pathOf": onFile("fstat", func(_ *broker.Scope, file broker.Handle, _ op.Args) (sandbox.Value, error) { return file.Path(), nil }),

		"disk.readFile": onPath("open", func(s broker.Disk, path string, _ op.Args) (sandbox.Value, error) { return s.ReadFile(path) }),
		"disk.stat":     onPath("stat", func(s broker.Disk, path string, _ op.Args) (sandbox.Value, error) { return describe(s.Stat(path)) }),
		"disk.lstat":    onPath("lstat", func(s broker.Disk, path string, _ op.Args) (sandbox.Value, error) { return describe(s.Lstat(path)) }),
		"disk.realpath": onPath("realpath", func(s broker.Disk, path string, _ op.Args) (sandbox.Value, error) { return s.RealPath(path) }),
		"disk.readlink": onPath("readlink", func(s broker.Disk, path string, _ op.Args) (sandbox.Value, error) { return s.ReadLink(path) }),
		"disk.readdir":  onPath("scandir", readDir),
		"disk.unlink":   onPath("unlink", func(s broker.Disk, path string, _ op.Args) (sandbox.Value, error) { return nil, s.Unlink(path) }),
		"disk.rmdir":    onPath("rmdir", func(s broker.Disk, path string, _ op.Args) (sandbox.Value, error) { return nil, s.RemoveDir(path) }),
		"disk.access": onPath("access", func(s broker.Disk, path string, args op.Args) (sandbox.Value, error) {
			return nil, s.Access(path, uint32(args.Int(1)&7))
		}),
		"disk.writeFile": onPath("open", func(s broker.Disk, path string, args op.Args) (sandbox.Value, error) {
			return nil, s.WriteFile(path, args.Data(1), openFlags(args.Int(2)), permissions(args, 3))
		}),
		"disk.mkdir": onPath("mkdir", func(s broker.Disk, path string, args op.Args) (sandbox.Value, error) {
			return nil, s.MakeDir(path, permissions(args, 1))
		}),
		"disk.mkdirs": onPath("mkdir", func(s broker.Disk, path string, args op.Args) (sandbox.Value, error) {
			return s.MakeDirs(path, permissions(args, 1))
		}),
		"disk.rm": onPath("lstat", func(s broker.Disk, path string, args op.Args) (sandbox.Value, error) {
			return nil, s.Remove(path, args.Bool(1))
		}),
		"disk.chmod": onPath("chmod", func(s broker.Disk, path string, args op.Args) (sandbox.Value, error) {
			return nil, s.Chmod(path, permissions(args, 1))
		}),
		"disk.utimes": onPath("utime", func(s broker.Disk, path string, args op.Args) (sandbox.Value, error) {
			return nil, s.SetTimes(path, time.UnixMicro(int64(args.Int(1))), time.UnixMicro(int64(args.Int(2))))
		}),
		"disk.rename": func(c op.Context, args op.Args) (sandbox.Value, error) {
			from, to := args.String(0), args.String(1)
			return nil, nodeError(c.Effects().Disk().Rename(from, to), "rename", from, to)
		},
		"disk.copyFile": func(c op.Context, args op.Args) (sandbox.Value, error) {
			from, to := args.String(0), args.String(1)
			return nil, nodeError(c.Effects().Disk().CopyFile(from, to, args.Bool(2)), "copyfile", from, to)
		},
	}
}

func onPath(syscall string, do pathFunc) op.Func {
	return func(c op.Context, args op.Args) (sandbox.Value, error) {
		value, err := do(c.Effects().Disk(), args.String(0), args)
		return value, nodeError(err, syscall, args.String(0))
	}
}

// turn ends at a later turn of the event loop. Operations are made at once, and
// their asynchronous forms wait for this. So does the attempt, or writes that
// its code chained without awaiting them would be lost.
func turn(c op.Context, _ op.Args) (sandbox.Value, error) {
	return c.StartRequest(func(context.Context) (sandbox.Value, error) { return nil, nil })
}

func makeTempDir(c op.Context, args op.Args) (sandbox.Value, error) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	suffix := make([]byte, 6)
	c.Random(suffix)
	for i, b := range suffix {
		suffix[i] = letters[int(b)%len(letters)]
	}
	path := args.String(0) + string(suffix)
	return path, nodeError(c.Effects().Disk().MakeTempDir(path), "mkdtemp", path)
}

func readDir(s broker.Disk, path string, _ op.Args) (sandbox.Value, error) {
	children, err := s.ReadDir(path)
	if err != nil {
		return nil, err
	}
	pairs := make([][2]any, len(children))
	for i, child := range children {
		pairs[i] = [2]any{child.Name, typeBits(child.Type)}
	}
	return op.JSON(pairs)
}

func describe(info projectfs.Info, err error) (sandbox.Value, error) {
	if err != nil {
		return nil, err
	}
	milliseconds := func(t time.Time) float64 { return float64(t.Unix())*1e3 + float64(t.Nanosecond())/1e6 }
	return op.JSON([]any{
		info.Device, typeBits(info.Mode) | int(info.Mode.Perm()), info.Links, info.Inode, info.Size,
		milliseconds(info.Accessed), milliseconds(info.Modified), milliseconds(info.Changed),
	})
}

// typeBits returns S_IFDIR, S_IFLNK or S_IFREG.
func typeBits(mode fs.FileMode) int {
	switch {
	case mode.IsDir():
		return 0o040000
	case mode&fs.ModeSymlink != 0:
		return 0o120000
	}
	return 0o100000
}

// openFlags turns Linux's flags, which are the guest's, into this system's. It drops all others.
func openFlags(linux int) (flags int) {
	for bit, flag := range map[int]int{0o100: os.O_CREATE, 0o200: os.O_EXCL, 0o1000: os.O_TRUNC, 0o2000: os.O_APPEND, 0o10000: os.O_SYNC} {
		if linux&bit != 0 {
			flags |= flag
		}
	}
	return flags | [4]int{os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_RDWR}[linux&3]
}

func permissions(args op.Args, i int) fs.FileMode { return fs.FileMode(args.Int(i) & 0o777) }
