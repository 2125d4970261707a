package loader

import (
	"errors"
	"path/filepath"
	"sync"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const maxTextFile = 16 * policy.MiB

// Owns reports whether a real path is importable without a grant.
func (p *Project) Owns(path string) bool { return p.own.AccessAt(path, false) != 0 }

// ReadFile reads a file that the workflow names, such as a context file, by its
// absolute path. One that is neither the project's own nor granted gives an error
// that matches fs.ErrPermission, whether or not it exists.
func (p *Project) ReadFile(path string) ([]byte, error) {
	if p.rootErr != nil {
		return nil, p.rootErr
	}
	read := func() ([]byte, error) { return p.Broker.ReadDeclared(path, maxTextFile) }
	if len(p.policy.Pin) == 0 {
		return read()
	}
	// A run must get the very bytes that the pin was checked against.
	once, _ := p.pinned.LoadOrStore(path, sync.OnceValues(read))
	return once.(func() ([]byte, error))()
}

// readWorkflowFile reads the file that the operator named. It may be hidden or
// lie outside an explicit root, but a link in the project may not lead there.
func (p *Project) readWorkflowFile(path string) ([]byte, error) {
	if p.rootErr != nil {
		return nil, p.rootErr
	}
	data, err := p.files.ReadFile(path, maxTextFile)
	if !p.refusedByName(path, err) {
		return data, p.Broker.NoteRefused(err)
	}
	alone, err := projectfs.New(path)
	if err != nil {
		return nil, err
	}
	return alone.ReadFile(path, maxTextFile)
}

// refusedByName reports whether err refuses path for what it is called, and not
// for where a link of the project's leads.
func (p *Project) refusedByName(path string, err error) bool {
	refusal, ok := errors.AsType[*projectfs.RefusedError](err)
	if !ok || refusal.Reason == projectfs.NotRegular {
		return false
	}
	if rest, ok := projectfs.Under(p.TrustRoot, path); ok && refusal.Root != "" {
		path = filepath.Join(refusal.Root, rest)
	}
	return refusal.Path == path
}
