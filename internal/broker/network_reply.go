package broker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	chunkSize = 32 << 10
	// chunksAhead lets a small body end, and free its connection, though nobody reads it.
	chunksAhead = 2
)

// receive turns the server's reply into the one that callers see.
func (x *exchange) receive(wire *http.Response) (*http.Response, error) {
	out := x.out
	// net/http keeps writing to its own response, and that one's request holds real values.
	response := &http.Response{
		Status: wire.Status, StatusCode: wire.StatusCode, Proto: wire.Proto, ProtoMajor: wire.ProtoMajor, ProtoMinor: wire.ProtoMinor,
		Header: wire.Header.Clone(), ContentLength: wire.ContentLength, Body: http.NoBody, Request: out.asked,
	}
	if response.StatusCode == http.StatusSwitchingProtocols { // its body would be the bare connection
		return nil, &NetError{Code: codeProtocol, Message: "bad upgrade"}
	}
	scrubber := out.secrets.forReplies(out.host, out.port)
	codings, unknown := contentCodings(response.Header)
	scrubHead(response, scrubber)
	if wire.Body == http.NoBody || wire.ContentLength == 0 || out.method == http.MethodHead {
		_ = wire.Body.Close() // it is empty
		return response, x.finish(nil)
	}
	if unknown && scrubber != nil {
		return nil, &NetError{Code: "Z_DATA_ERROR", Message: "the reply has a Content-Encoding in which secrets cannot be found"}
	}
	if response.Uncompressed = len(codings) > 0; response.Uncompressed || scrubber != nil {
		response.ContentLength = -1
	}
	body := &replyBody{chunks: make(chan []byte, chunksAhead), cancel: x.cancel}
	response.Body = body
	go x.pump(wire.Body, codings, scrubber, body)
	return response, nil
}

func scrubHead(response *http.Response, scrubber *scrubber) {
	if scrubber == nil {
		return
	}
	response.Status = scrubber.text(response.Status)
	for name, values := range response.Header {
		if scrubber.inHeaderName(name) {
			delete(response.Header, name)
		}
		for i, value := range values {
			values[i] = scrubber.text(value)
		}
	}
}

// pump moves a body from the connection to its reader, and ends the exchange.
func (x *exchange) pump(wire io.ReadCloser, codings []string, scrubber *scrubber, body *replyBody) {
	err := x.copyBody(wire, codings, scrubber, body.chunks)
	_ = wire.Close() // it is only read
	body.err = cmp.Or(x.finish(err), io.EOF)
	close(body.chunks)
}

func (x *exchange) copyBody(wire io.Reader, codings []string, scrubber *scrubber, chunks chan<- []byte) error {
	for _, coding := range codings {
		if coding != "br" && coding != "zstd" {
			continue
		}
		defer x.scope.usage.decoders.Add(-1)
		if x.scope.usage.decoders.Add(1) > maxLargeDecoders {
			return &policy.LimitError{Limit: "brotli and zstd replies in flight", Value: strconv.Itoa(maxLargeDecoders)}
		}
	}
	source, err := decodeBody(wire, codings, x.scope.broker.config.Limits)
	stream := scrubStream{scrubber: scrubber}
	buffer := make([]byte, chunkSize)
	for err == nil {
		var n int
		n, err = source.Read(buffer)
		x.received += int64(n)
		// After a failure, what was held back stays so: it may be the start of a secret.
		chunk := stream.next(buffer[:n], errors.Is(err, io.EOF))
		if len(chunk) == 0 {
			continue
		}
		x.entry.update(func(effect *policy.Effect) { effect.BytesReceived = x.received })
		select {
		case chunks <- bytes.Clone(chunk):
		case <-x.ctx.Done():
			return context.Cause(x.ctx)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// replyBody may be closed while another goroutine reads it.
type replyBody struct {
	chunks chan []byte
	unread []byte
	err    error // set before chunks is closed
	cancel context.CancelCauseFunc
}

func (b *replyBody) Read(p []byte) (int, error) {
	if len(b.unread) == 0 {
		var open bool
		if b.unread, open = <-b.chunks; !open {
			return 0, b.err
		}
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

func (b *replyBody) Close() error {
	b.cancel(http.ErrBodyReadAfterClose)
	return nil
}

// boundedReader fails once its source has given more than Limits.Output.
type boundedReader struct {
	source io.Reader
	left   int64
	limits policy.Limits
}

func limitOutput(source io.Reader, limits policy.Limits) io.Reader {
	return &boundedReader{source, int64(limits.Output), limits}
}

func (b *boundedReader) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	if b.left -= int64(n); b.left < 0 {
		return 0, b.limits.OutputExceeded()
	}
	return n, err
}

// contentCodings lists a body's codings in the order in which they were applied.
// If we cannot undo one of them it lists none, and the body stays as it came.
func contentCodings(header http.Header) (codings []string, unknown bool) {
	for coding := range strings.SplitSeq(strings.Join(header.Values("Content-Encoding"), ","), ",") {
		switch coding = strings.ToLower(strings.TrimSpace(coding)); coding {
		case "", "identity":
		case "gzip", "x-gzip", "deflate", "br", "zstd":
			codings = append(codings, coding)
		default:
			return nil, true
		}
	}
	return codings, false
}
