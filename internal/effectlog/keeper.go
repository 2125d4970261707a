package effectlog

import (
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/palisade-dev/palisade/internal/isolate"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	keeperVariable = "REALM_LOG_KEEPER"
	pathVariable   = keeperVariable + "_PATH"
	limitVariable  = keeperVariable + "_LIMIT"
)

// A request without text is for a Sync.
type request struct {
	Text      []byte
	NeedsRoom bool
}

type reply struct {
	Failure string
	Full    bool
}

func init() {
	var log *Log
	isolate.Serve(keeperVariable, func(in request) reply {
		if log == nil {
			limit, _ := strconv.ParseInt(os.Getenv(limitVariable), 10, 64)
			log = New(os.Getenv(pathVariable), policy.Size(limit))
		}
		var err error
		if len(in.Text) == 0 {
			err = log.Sync()
		} else {
			err = log.write(in.Text, in.NeedsRoom)
		}
		if err != nil {
			return reply{err.Error(), errors.Is(err, ErrFull)}
		}
		return reply{}
	})
}

type keeper struct {
	child *isolate.Child[request, reply]
}

// Delegate leaves the file to a child process, for a parent that is about to be confined.
// The parent can then add lines, and neither read nor change those that are there.
func (l *Log) Delegate() (stop func(), err error) {
	if l.Path() == "" {
		return func() {}, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.release(); err != nil {
		return nil, err
	}
	child, err := isolate.Start[request, reply](keeperVariable, policy.GiB, pathVariable+"="+l.path, limitVariable+"="+strconv.FormatInt(int64(l.limit), 10))
	if err != nil {
		return nil, err
	}
	l.keeper = &keeper{child}
	return func() { child.Stop() }, nil
}

func (l *Log) syncKept() (kept bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.keeper == nil {
		return false, nil
	}
	return true, l.keeper.ask(request{})
}

func (k *keeper) ask(in request) error {
	switch answer, ok := k.child.Exchange(context.Background(), in); {
	case !ok:
		return errors.New("the process that writes it has ended")
	case answer.Full:
		return ErrFull
	case answer.Failure != "":
		return errors.New(answer.Failure)
	}
	return nil
}
