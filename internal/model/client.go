package model

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxTries     = 3
	firstBackoff = 500 * time.Millisecond
	// maxWait is the most that one request spends waiting between its tries.
	maxWait      = 61500 * time.Millisecond
	maxErrorBody = 64 * policy.KiB
	maxErrorText = 500
	// Shorter keys are placeholders such as "ollama", which an answer may well contain.
	minSecretKey = 20
)

// The classes of failure that a record names.
const (
	ClassTimeout    = "connection_timeout"
	ClassConnection = "connection_error"
	ClassStatus     = "api_status"
	ClassOther      = "other"
)

// Error is a request that got no usable reply. It never holds the key.
type Error struct {
	Class, Message string
	Tries          int
	// Status and RetryAfter are from the last reply, if there was one.
	Status     int
	RetryAfter time.Duration

	passing bool // another try may succeed
}

func (e *Error) Error() string { return e.Message }

// Ceiling is the longest that a request can take, with all of its tries.
func Ceiling(timeout time.Duration) time.Duration { return maxTries*timeout + maxWait }

// client posts JSON to one address, and retries as both providers' own libraries do.
type client struct {
	url, key  string
	header    http.Header
	maxReply  policy.Size
	transport *http.Transport
}

func (c *client) post(ctx context.Context, body jsonv.Value, request Request) (jsonv.Value, error) {
	if c.transport == nil {
		roots, err := broker.TrustedRoots()
		if err != nil {
			return jsonv.Value{}, err
		}
		c.transport = http.DefaultTransport.(*http.Transport).Clone()
		c.transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	payload, waitLeft := body.AppendJSON(nil), maxWait
	for tries := 1; ; tries++ {
		reply, failure := c.try(ctx, payload, request.Timeout)
		if failure == nil {
			return reply, nil
		} else if ctx.Err() != nil {
			return reply, context.Cause(ctx)
		}
		failure.Tries = tries
		if !failure.passing || tries == maxTries {
			return reply, failure
		}
		wait := failure.RetryAfter
		if wait == 0 {
			wait = firstBackoff << (tries - 1)
			wait -= rand.N(wait / 4) //nolint:gosec // jitter
		}
		if waitLeft -= wait; waitLeft < 0 {
			failure.Message += fmt.Sprintf(" (the server asks for a wait of %s)", wait.Round(time.Second))
			return reply, failure
		}
		request.notify("request failed (%s); trying again in %s", failure.Message, wait.Round(time.Millisecond))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return reply, context.Cause(ctx)
		}
	}
}

func (c *client) try(ctx context.Context, payload []byte, timeout time.Duration) (none jsonv.Value, _ *Error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(payload))
	if err != nil {
		return none, c.unreachable(ctx, err)
	}
	request.Header = c.header.Clone()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "palisade")
	// A transport follows no redirect, so neither the key nor the prompt goes anywhere else.
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return none, c.unreachable(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return none, c.refused(response)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(c.maxReply)+1))
	if err != nil {
		return none, c.unreachable(ctx, err)
	}
	if policy.Size(len(body)) > c.maxReply {
		return none, &Error{Class: ClassOther, Message: fmt.Sprintf("The reply is over the limit of %s (--max-output).", c.maxReply)}
	}
	reply, err := jsonv.Parse(string(body))
	if err == nil && len(c.key) >= minSecretKey {
		reply, err = jsonv.Parse(c.withoutKey(reply.String()))
	}
	if err != nil {
		return none, &Error{Class: ClassOther, Message: "The reply is not JSON; check the base URL. It begins: " + c.quote(string(body))}
	}
	return reply, nil
}

func (c *client) unreachable(ctx context.Context, err error) *Error {
	if ctx.Err() != nil {
		return &Error{Class: ClassTimeout, Message: "Request timed out.", passing: true}
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the address, whose query may be secret
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return &Error{Class: ClassConnection, Message: "Connection error. (" + c.quote(err.Error()) + ")", passing: !untrusted}
}

func (c *client) refused(response *http.Response) *Error {
	status := response.StatusCode
	body, _ := io.ReadAll(io.LimitReader(response.Body, int64(maxErrorBody))) // the status says enough without it
	why := c.quote(string(body))
	if status/100 == 3 {
		why = "redirect, which is not followed; give the final address as the base URL"
	} else if why == "" {
		why = "status code (no body)"
	}
	passing, err := strconv.ParseBool(response.Header.Get("X-Should-Retry"))
	if err != nil {
		passing = status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500
	}
	return &Error{
		Class: ClassStatus, Message: fmt.Sprintf("%d %s", status, why),
		Status: status, RetryAfter: retryAfter(response.Header), passing: passing,
	}
}

// quote returns a server's explanation as one short line.
func (c *client) quote(text string) string {
	if body, err := jsonv.Parse(text); err == nil {
		if text = body.Lookup("error", "message").Text(); text == "" {
			text = body.String()
		}
	}
	return safetext.Cut(strings.Join(strings.Fields(c.withoutKey(text)), " "), maxErrorText, "…")
}

func (c *client) withoutKey(text string) string {
	if len(c.key) <= 4 {
		return text
	}
	return strings.ReplaceAll(text, c.key, "[REDACTED]")
}

// retryAfter returns the wait that a server asks for, or 0.
func retryAfter(header http.Header) time.Duration {
	var seconds float64
	if millis, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && millis > 0 {
		seconds = millis / 1000
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = time.Until(date).Seconds()
	} else {
		seconds, _ = strconv.ParseFloat(header.Get("Retry-After"), 64)
	}
	if seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	return 0
}
