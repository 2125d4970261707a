package broker

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// StandIn answers the requests of an offline broker. It may be called from several goroutines.
type StandIn interface {
	// Answer gives the reply to a request, or a failure such as a *NetError,
	// and how long that would have taken. It does not wait.
	Answer(request *http.Request, body []byte) (reply *http.Response, delay time.Duration, err error)
}

// Reply returns a reply for a StandIn to give.
func Reply(status int, header http.Header, body string) *http.Response {
	return &http.Response{
		StatusCode: status, Status: strconv.Itoa(status) + " " + http.StatusText(status), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
	}
}

// Wait lets a stand-in's delay pass.
type Wait func(ctx context.Context, delay time.Duration) error

type (
	standInKey struct{}
	waitKey    struct{}
)

// WithStandIn returns a context whose scopes have their requests answered by standIn, if the broker is offline.
func WithStandIn(ctx context.Context, standIn StandIn) context.Context {
	return context.WithValue(ctx, standInKey{}, standIn)
}

// WithWait returns a context whose requests spend their delays in wait. Other requests are not delayed.
func WithWait(ctx context.Context, wait Wait) context.Context {
	return context.WithValue(ctx, waitKey{}, wait)
}

// askStandIn takes the place of the transport. All that comes before and after it is as on the network.
func (x *exchange) askStandIn() (*http.Response, error) {
	standIn, ok := x.scope.ctx.Value(standInKey{}).(StandIn)
	if !ok {
		return nil, errors.New("there is no network here")
	}
	request := x.out.request(x.ctx)
	var body []byte
	if request.Body != nil {
		var err error
		body, err = io.ReadAll(heldReader{limitOutput(request.Body, x.scope.broker.config.Limits), x.out})
		if err = errors.Join(err, request.Body.Close()); err != nil {
			return nil, err
		}
	}
	if stage := x.scope.broker.stage; stage != nil {
		stage.Request(x.scope.site(), request, body)
	}
	reply, delay, err := standIn.Answer(request, body)
	if wait, ok := x.ctx.Value(waitKey{}).(Wait); ok && delay > 0 {
		if err := wait(x.ctx, delay); err != nil {
			return nil, err
		}
	}
	return reply, err
}
