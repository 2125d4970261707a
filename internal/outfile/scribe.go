package outfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strconv"

	"github.com/palisade-dev/palisade/internal/isolate"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	scribeVariable = "REALM_SCRIBE"
	pathVariable   = scribeVariable + "_PATH"
	newVariable    = scribeVariable + "_NEW"
	scribeMemory   = 4 * policy.GiB
)

type reply struct {
	Failure string
	Exists  bool
}

func init() {
	isolate.Serve(scribeVariable, func(text []byte) reply {
		file := File{Path: os.Getenv(pathVariable), New: os.Getenv(newVariable) == "true"}
		if err := file.Write(text); err != nil {
			return reply{err.Error(), errors.Is(err, fs.ErrExist)}
		}
		return reply{}
	})
}

// Scribe is a child process that writes one file for a parent that has since been confined.
// To make the file itself, the parent would need the run of the file's whole folder.
type Scribe struct {
	child *isolate.Child[[]byte, reply]
}

// Delegate starts the file's scribe, which the caller must Close.
func (f File) Delegate() (*Scribe, error) {
	child, err := isolate.Start[[]byte, reply](scribeVariable, scribeMemory, pathVariable+"="+f.Path, newVariable+"="+strconv.FormatBool(f.New))
	if err != nil {
		return nil, err
	}
	return &Scribe{child}, nil
}

// Write is File.Write.
func (s *Scribe) Write(text []byte) error {
	switch answer, ok := s.child.Exchange(context.Background(), text); {
	case !ok:
		return errors.New("the process that was to write it has ended")
	case answer.Exists:
		return fs.ErrExist
	case answer.Failure != "":
		return errors.New(answer.Failure)
	}
	return nil
}

// Close ends the scribe.
func (s *Scribe) Close() { s.child.Stop() }
