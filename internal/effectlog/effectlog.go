// Package effectlog appends effects to a file of JSON lines, which any number
// of processes may share.
package effectlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/internal/outfile"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// DefaultLimit is the size at which a log is full.
const DefaultLimit = policy.GiB

// The events of a Line.
const (
	Decided = "decided" // before the effect is made
	Result  = "result"  // how it went; the last line with an ID counts
)

// Line is one line of the log.
type Line struct {
	At         time.Time `json:"at"`
	Event      string    `json:"event"`
	ID         string    `json:"id"`
	Project    string    `json:"project,omitempty"`
	RunID      string    `json:"run_id,omitempty"`
	Step       string    `json:"step,omitempty"`
	PolicyHash string    `json:"policy_hash"`
	policy.Effect
}

// ErrFull means that the log has reached its limit.
var ErrFull = errors.New("it is full")

// Log is safe for concurrent use. The nil Log keeps nothing.
type Log struct {
	path     string
	limit    policy.Size
	unplaced error

	mu      sync.Mutex
	file    *os.File
	opened  fs.FileInfo
	written int64   // appends so far
	keeper  *keeper // if not nil, it does the writing

	syncing sync.Mutex // taken before mu
	synced  int64
}

// New returns the log at path. The first line creates the file and its folder.
func New(path string, limit policy.Size) *Log { return &Log{path: path, limit: limit} }

// Unplaced returns a log that fails every append with err.
func Unplaced(err error) *Log { return &Log{unplaced: err} }

// Path returns the log's file, or "" if it has none.
func (l *Log) Path() string {
	if l == nil {
		return ""
	}
	return l.path
}

// Append adds lines with one write, so that processes do not interleave them. A
// full log still takes results, since their effects have been made.
func (l *Log) Append(lines ...Line) error {
	if l == nil || len(lines) == 0 {
		return nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, line := range lines {
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return l.write(text.Bytes(), lines[0].Event == Decided)
}

func (l *Log) write(text []byte, needsRoom bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.keeper != nil {
		return l.keeper.ask(request{Text: text, NeedsRoom: needsRoom})
	}
	size, err := l.follow()
	if err != nil {
		return err
	}
	if needsRoom && size >= int64(l.limit) {
		return ErrFull
	}
	if _, err := l.file.Write(text); err != nil {
		l.opened = nil // opening it again ends the torn line
		return err
	}
	l.written++
	return nil
}

// follow makes l.file the file that is now at the path, so that the log can be
// moved away while a process runs. It returns that file's size.
func (l *Log) follow() (int64, error) {
	if l.unplaced != nil {
		return 0, l.unplaced
	}
	info, missing := os.Stat(l.path)
	switch {
	case missing == nil && l.opened != nil && os.SameFile(info, l.opened):
		return info.Size(), nil
	case missing == nil && !info.Mode().IsRegular():
		return 0, errors.New("it is not a regular file")
	}
	if err := l.release(); err != nil {
		return 0, err
	}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	if info, err = file.Stat(); err == nil {
		err = endTornLine(file, info.Size())
	}
	if err != nil {
		return 0, errors.Join(err, file.Close())
	}
	l.file, l.opened = file, info
	return info.Size(), nil
}

// endTornLine keeps a crash in mid-line from spoiling the next line too.
func endTornLine(file *os.File, size int64) error {
	last := []byte{'\n'}
	if reader, err := os.Open(file.Name()); err == nil {
		_, _ = reader.ReadAt(last, size-1) // an empty file has no last byte
		_ = reader.Close()
	}
	if last[0] == '\n' {
		return nil
	}
	_, err := file.WriteString("\n")
	return err
}

// release closes the file, after which Sync could not reach its lines.
func (l *Log) release() error {
	file := l.file
	if l.file, l.opened = nil, nil; file == nil {
		return nil
	}
	return errors.Join(file.Sync(), file.Close())
}

// Sync returns once the lines appended so far are on disk. Callers that wait at
// the same time share one flush.
func (l *Log) Sync() error {
	if l == nil {
		return nil
	}
	if kept, err := l.syncKept(); kept {
		return err
	}
	_, needed := l.state()
	l.syncing.Lock()
	defer l.syncing.Unlock()
	if l.synced >= needed {
		return nil
	}
	file, written := l.state()
	if file != nil {
		// A closed file was flushed by release.
		if err := file.Sync(); err != nil && !errors.Is(err, os.ErrClosed) {
			return err
		}
	}
	if l.synced == 0 {
		outfile.SyncFolder(filepath.Dir(l.path))
	}
	l.synced = written
	return nil
}

func (l *Log) state() (*os.File, int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file, l.written
}
