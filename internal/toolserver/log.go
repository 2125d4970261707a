package toolserver

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxLogLines = 20_000
	maxLogSize  = 4 * policy.MiB
	// maxText bounds a line or an error that we show.
	maxText = 4 << 10
	// maxRawLine bounds a line that is searched for secrets. Part of a longer one might hold half of a secret.
	maxRawLine = 256 << 10
)

// log shows what one server prints, up to a limit.
type log struct {
	show   func(line string)
	redact func(text string) string

	mu    sync.Mutex
	lines int
	size  policy.Size
	full  bool
}

// copy reads to the end even when the log is full, or the server would block.
func (l *log) copy(from io.Reader) {
	reader := bufio.NewReaderSize(from, maxRawLine)
	for skipping := false; ; {
		line, more, err := reader.ReadLine()
		switch {
		case err != nil:
			return
		case skipping:
		case more:
			l.line("(a line too long to show)")
		default:
			l.line(string(line))
		}
		skipping = more
	}
}

func (l *log) line(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.full || strings.TrimSpace(text) == "" {
		return
	}
	text = cut(l.redact(text))
	l.lines, l.size = l.lines+1, l.size+policy.Size(len(text))
	if l.full = l.lines > maxLogLines || l.size > maxLogSize; l.full {
		text = fmt.Sprintf("(nothing more is shown: the limit is %d lines or %s)", maxLogLines, maxLogSize)
	}
	l.show(text)
}

func cut(text string) string { return safetext.Cut(text, maxText, "…[truncated]") }
