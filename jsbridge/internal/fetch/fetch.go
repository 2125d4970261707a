// Package fetch is the host's half of HTTP requests, for fetch and node:http
// alike. It speaks the guest's dialect; the broker decides and connects.
package fetch

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// patience is how long fetch waits for a reply's head, and for each chunk of its body, as on Node.
const patience = 5 * time.Minute

// Operations returns the operations whose names start with "fetch.".
func Operations() op.Table {
	return op.Table{
		"fetch.send":        send,
		"fetch.read":        readChunk,
		"fetch.readAll":     readAll,
		"fetch.upload":      openUpload,
		"fetch.write":       writeUpload,
		"fetch.end":         endUpload,
		"fetch.encodeForm":  encodeForm,
		"fetch.decodeForm":  decodeForm,
		"fetch.statusTexts": statusTexts,
	}
}

// exchange is one request, with the redirects that follow from it.
type exchange struct {
	head
	transport http.RoundTripper
	limits    policy.Limits
	body      []byte
	upload    *upload // in place of body, if that is streamed
	// cancel ends the exchange, until its reply's body takes that over.
	cancel context.CancelCauseFunc
}

// Close makes sure that a guest which gives up a request's handle gives up its memory too.
func (x *exchange) Close() error {
	if x.cancel != nil {
		x.cancel(nil)
	}
	return nil
}

// send takes a head as JSON, and a body: text, bytes, or the handle of an upload.
func send(c op.Context, args op.Args) (sandbox.Value, error) {
	x := &exchange{limits: c.Limits(), body: args.Data(1)}
	if len(args.String(0)) > int(maxHead) {
		return nil, op.Throw("RangeError", "ERR_OUT_OF_RANGE", "A request's URL and headers exceed the limit of "+maxHead.String())
	}
	if err := json.Unmarshal([]byte(args.String(0)), &x.head); err != nil {
		return nil, err
	}
	x.transport = c.Effects()
	start := c.StartRequest
	if x.upload, _ = c.Held(args.Int(1)).(*upload); x.upload != nil {
		// The attempt waits for the upload's writes and its end, so that a body that stalls cannot hang it.
		start = func(work op.Work) (sandbox.Value, error) { return c.StartFed(work, x.upload.needsGuest) }
		if err := x.upload.claim(); err != nil {
			return nil, err
		}
	}
	closed, cancel := context.WithCancelCause(context.Background())
	x.cancel = cancel
	handle, err := c.Hold(x, policy.Size(len(args.String(0))+len(x.body)), false)
	if err != nil {
		return nil, err
	}
	return start(func(ctx context.Context) (sandbox.Value, error) {
		ctx, stop := context.WithCancelCause(ctx)
		context.AfterFunc(closed, func() { stop(context.Cause(closed)) })
		arrived, err := x.perform(ctx, cancel)
		return op.Finish(func(c op.Context) (sandbox.Value, error) {
			defer c.Release(handle.(int))
			if err == nil {
				err = context.Cause(ctx)
			}
			if err != nil {
				return nil, x.explain(err)
			}
			return x.deliver(c, arrived)
		}), nil
	})
}

// reply is the end of a chain of redirects.
type reply struct {
	Status     int      `json:"status"`
	StatusText string   `json:"statusText"`
	Headers    []string `json:"headers"` // names and values in turn
	URL        string   `json:"url"`
	Redirected bool     `json:"redirected"`
	Body       any      `json:"body,omitempty"` // a handle, unless the body is empty

	download *download
}

func (x *exchange) perform(ctx context.Context, cancel context.CancelCauseFunc) (*reply, error) {
	if streamed := x.upload; streamed != nil {
		defer close(streamed.answered)
		// The transport does not return while it is reading the body.
		context.AfterFunc(ctx, func() { streamed.reader.CloseWithError(context.Cause(ctx)) })
	} else if x.isFetch() {
		defer time.AfterFunc(patience, func() { cancel(errHeadersTimeout) }).Stop()
	}
	arrived := &reply{}
	response, err := x.follow(ctx, arrived)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		cancel(err)
		return nil, err
	}
	arrived.Status, arrived.Headers = response.StatusCode, x.headersForGuest(response)
	arrived.StatusText = strings.TrimSpace(strings.TrimPrefix(response.Status, strconv.Itoa(response.StatusCode)))
	if response.ContentLength == 0 || x.Method == http.MethodHead {
		discard(response)
	} else {
		arrived.download = x.newDownload(ctx, cancel, response)
	}
	return arrived, nil
}

func (x *exchange) deliver(c op.Context, arrived *reply) (value sandbox.Value, err error) {
	if d := arrived.download; d != nil {
		x.cancel = nil
		if arrived.Body, err = c.Hold(d, policy.Size(d.atMost(readAhead)), false); err != nil {
			return nil, err
		}
	}
	return op.JSON(arrived)
}

// discard closes a body that nobody wants. Reading a short one to its end saves the connection.
func discard(response *http.Response) {
	if 0 <= response.ContentLength && response.ContentLength <= maxChunk {
		_, _ = io.Copy(io.Discard, response.Body)
	}
	_ = response.Body.Close()
}

// statusTexts serves http.STATUS_CODES.
func statusTexts(op.Context, op.Args) (sandbox.Value, error) {
	texts := map[int]string{
		413: "Payload Too Large", 414: "URI Too Long", 416: "Range Not Satisfiable", 418: "I'm a Teapot",
		422: "Unprocessable Entity", 509: "Bandwidth Limit Exceeded",
	}
	for status := 100; status < 600; status++ {
		if text := http.StatusText(status); text != "" && texts[status] == "" {
			texts[status] = text
		}
	}
	return op.JSON(texts)
}
