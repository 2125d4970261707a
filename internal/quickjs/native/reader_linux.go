package native

import (
	"bytes"
	"io"

	"golang.org/x/sys/unix"
)

func newReader(code []byte) io.Reader { return prefaulting{bytes.NewReader(code)} }

// prefaulting asks for the pages of wazero's new code segment in one call, and not in 600 faults.
type prefaulting struct{ io.Reader }

func (r prefaulting) Read(into []byte) (int, error) {
	if len(into) > 1<<20 {
		_ = unix.Madvise(into, unix.MADV_POPULATE_WRITE) // only a hint
	}
	return r.Reader.Read(into)
}
