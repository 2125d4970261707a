package main

import (
	"errors"
	"io"
	"sync/atomic"
	"syscall"
)

// watchedWriter remembers its first failure, so that no command succeeds with its output lost.
type watchedWriter struct {
	io.Writer
	first atomic.Pointer[error]
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	// A reader that has gone away, such as head, wanted no more.
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		first := err
		w.first.CompareAndSwap(nil, &first)
	}
	return n, err
}

func (w *watchedWriter) failure() error {
	if first := w.first.Load(); first != nil {
		return *first
	}
	return nil
}
