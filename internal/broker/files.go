package broker

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// files decides reads and writes.
type files struct {
	own     *projectfs.FS
	once    sync.Once
	granted *projectfs.FS
	folder  string // the working folder
}

// usage is what one scope has used of the host.
type usage struct {
	variables sync.Map // name -> whether it was allowed
	written   atomic.Int64
	open      atomic.Int64
	waited    atomic.Int64  // see Scope.Waited
	buffered  atomic.Int64  // bytes that are kept for requests
	decoders  atomic.Int64  // of brotli and zstd, at work
	slots     chan struct{} // one for each request in flight
}

// UseFiles names the project's own files. It is called once, before any effect.
func (b *Broker) UseFiles(own *projectfs.FS) { b.files.own = own }

// Protect puts our store, cache, policy and the like beyond every grant and import.
func (b *Broker) Protect(paths ...string) { b.disk().Protect(paths...) }

// disk returns the project's own files with those that are granted.
func (b *Broker) disk() *projectfs.FS {
	f := b.files
	f.once.Do(func() {
		f.granted = cmp.Or(f.own, &projectfs.FS{}).Granting(b.config.Policy)
		f.folder, _ = syscall.Getwd() // the real path, as Node gives it
	})
	return f.granted
}

func (b *Broker) workingFolder() string {
	b.disk()
	return b.files.folder
}

func (b *Broker) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(b.workingFolder(), path)
}

// fileUse is one use of a path, checked but not yet admitted.
type fileUse struct {
	projectfs.Target
	method string
	need   projectfs.Access
	err    error
	grant  string // the path to grant, if it is not the target's
	flag   string // that grants it, if it is not the usual one
}

// Whether a link at the end of a path is followed.
const (
	follow   = true
	noFollow = false
)

func (s *Scope) resolve(method, path string, need projectfs.Access, followLast bool) fileUse {
	use := fileUse{method: method, need: need}
	switch {
	case path == "":
		use.err = &fs.PathError{Op: method, Err: syscall.ENOENT}
	case strings.ContainsRune(path, 0):
		use.err = &fs.PathError{Op: method, Err: syscall.EINVAL}
	default:
		use.Target, use.err = s.broker.disk().Resolve(s.broker.absolute(path), need, followLast)
	}
	return use
}

func fileEffect(need projectfs.Access, path, method string) policy.Effect {
	if need == projectfs.Write {
		return policy.Effect{Kind: policy.KindWrite, Target: path, Method: method}
	}
	return policy.Effect{Kind: policy.KindRead, Target: path, Method: method}
}

// admitFile puts a use on the record, and returns an error unless it may go ahead.
func (s *Scope) admitFile(use fileUse) (*entry, error) {
	effect := fileEffect(use.need, use.Path, use.method)
	var refusal *policy.PermissionError
	if refused, ok := errors.AsType[*projectfs.RefusedError](use.err); ok {
		refusal = &policy.PermissionError{Action: effect.Kind + " '" + use.Path + "'"}
		switch refused.Reason {
		case projectfs.Protected:
			refusal.Remedy = "No flag grants realm's store, cache, policy or effect log, /proc or /dev."
		case projectfs.NotRegular:
			refusal.Remedy = "No flag grants a pipe, socket or device."
		case projectfs.Linked:
			refusal.Remedy = "It is a link or has a second name, and only --allow-all lets code change such a file."
		default:
			grant := cmp.Or(use.grant, use.Path)
			if use.need == projectfs.Write {
				grant = policy.WriteGrant(grant)
			}
			refusal.Remedy = remedy(cmp.Or(use.flag, "--allow-"+effect.Kind), grant)
		}
	}
	admitted, err := s.admit(effect, refusal)
	if err != nil {
		return nil, err
	}
	return admitted, admitted.finish(use.err)
}

// useFile admits a use, and then makes it.
func useFile[T any](s *Scope, use fileUse, do func(projectfs.Target) (T, error)) (result T, err error) {
	admitted, err := s.admitFile(use)
	if err != nil {
		return result, err
	}
	result, err = do(use.Target)
	return result, admitted.finish(err)
}

func (s *Scope) changeFile(use fileUse, do func(projectfs.Target) error) error {
	_, err := useFile(s, use, func(target projectfs.Target) (any, error) { return nil, do(target) })
	return err
}
