//go:build !linux

package native

import (
	"bytes"
	"io"
)

func newReader(code []byte) io.Reader { return bytes.NewReader(code) }
