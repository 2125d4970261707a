package adapters

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxRedirects = 20 // as fetch has it

	codeUnreachable = "NETWORK_UNREACHABLE"
)

type request struct {
	method string
	url    string
	header http.Header
	body   jsonv.Value // sent as JSON, unless missing
	// once says that making the request twice could do its work twice.
	once bool
}

type reply struct {
	*http.Response
	body []byte // of a 2xx reply; an error's body can hold anything, so it is not read
}

func (r reply) ok() bool { return r.StatusCode/100 == 2 }

// send makes a request and follows its redirects. The broker checks each hop.
func (c *call) send(r request) (reply, error) {
	var body []byte
	if !r.body.IsZero() {
		body = r.body.AppendJSON(nil)
	}
	sent, err := http.NewRequestWithContext(c.ctx, r.method, r.url, bytes.NewReader(body))
	if err != nil {
		return reply{}, failed("%s: the request's URL is not valid: %v", c.class, errors.Unwrap(err))
	}
	sent.Header = r.header.Clone()
	if body != nil {
		sent.Header.Set("Content-Type", "application/json")
	}
	sent.Header.Set("Accept-Encoding", cmp.Or(sent.Header.Get("Accept-Encoding"), "gzip")) // the broker decodes it
	// GitHub refuses a request that has none.
	sent.Header.Set("User-Agent", cmp.Or(sent.Header.Get("User-Agent"), "realm"))

	redirected := false
	client := http.Client{Transport: c.scope, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		redirected = true
		return checkRedirect(next, via)
	}}
	response, err := client.Do(sent)
	if err != nil {
		return reply{}, unreachable(errors.Unwrap(err), r.once && (redirected || !neverConnected(err)))
	}
	defer response.Body.Close() //nolint:errcheck // only read
	got := reply{Response: response}
	if !got.ok() {
		return got, nil
	}
	if got.body, err = io.ReadAll(io.LimitReader(response.Body, int64(c.limits.Output-c.received)+1)); err != nil {
		return reply{}, unreachable(err, r.once)
	}
	if c.received += policy.Size(len(got.body)); c.received > c.limits.Output {
		return reply{}, c.limits.OutputExceeded()
	}
	return got, nil
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	last, status := via[len(via)-1], next.Response.StatusCode
	switch {
	case len(via) > maxRedirects:
		return failed("redirect count exceeded")
	case next.Method != last.Method && status != http.StatusSeeOther:
		return newError("SERVICE_UNEXPECTED_REDIRECT", "SERVICE", engine.ActionReportToUser,
			"HTTP %d: the redirect would turn the %s into a GET, and write nothing. Correct the adapter's URL.", status, last.Method)
	}
	next.Header.Del("Referer")
	// Any configured header can be a credential.
	if !sameOrigin(next.URL, via[0].URL) || !sameOrigin(last.URL, via[0].URL) {
		for name := range next.Header {
			if !strings.HasPrefix(name, "Accept") && name != "Content-Type" && name != "User-Agent" {
				delete(next.Header, name)
			}
		}
	}
	return nil
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && policy.PortOf(a) == policy.PortOf(b)
}

func neverConnected(err error) bool {
	failure, ok := errors.AsType[*broker.NetError](err)
	return ok && (failure.Syscall == "connect" || failure.Syscall == "getaddrinfo")
}

// unreachable words a request that got no whole reply.
func unreachable(err error, mayHaveWritten bool) error {
	if decided := broker.ByPolicy(err); decided != nil {
		return decided
	}
	if own, ok := errors.AsType[*engine.Error](err); ok {
		return own
	}
	failure := newError(codeUnreachable, "NETWORK", engine.ActionWaitForHuman, "fetch failed: %v", err)
	return retryUnless(mayHaveWritten, failure)
}

func retryUnless(mayHaveWritten bool, failure *engine.Error) *engine.Error {
	if failure.Retryable = !mayHaveWritten; mayHaveWritten {
		failure.Message += ". The request may have taken effect, so it is not retried."
	}
	return failure
}

// failure words a reply that is not 2xx, with the actions for a 4xx and a 5xx.
func (r reply) failure(sent request, on4xx, on5xx string) *engine.Error {
	switch status := r.StatusCode; {
	case status == http.StatusTooManyRequests:
		return r.rateLimited()
	case status >= 500:
		failure := newError("SERVICE_HTTP_5XX", "SERVICE", on5xx, "%s", r.statusLine())
		return retryUnless(sent.once && status != http.StatusServiceUnavailable, failure)
	}
	return newError("SERVICE_HTTP_4XX", "SERVICE", on4xx, "%s", r.statusLine())
}

// statusLine uses the standard phrase: the server's own is text that could echo a secret.
func (r reply) statusLine() string {
	return "HTTP " + strconv.Itoa(r.StatusCode) + ": " + http.StatusText(r.StatusCode)
}

func (r reply) rateLimited() *engine.Error {
	failure := newError(engine.CodeRateLimited, "SERVICE", engine.ActionWaitAndProceed, "%s", r.statusLine())
	failure.Retryable = true
	if seconds, err := strconv.ParseUint(r.Header.Get("Retry-After"), 10, 32); err == nil {
		failure.RetryAfter = new(float64(seconds))
	} else if date, err := http.ParseTime(r.Header.Get("Retry-After")); err == nil {
		failure.RetryAfter = secondsUntil(date)
	}
	return failure
}

func secondsUntil(t time.Time) *float64 { return new(max(0, math.Ceil(time.Until(t).Seconds()))) }

// json returns the reply's body, or null if it has none.
func (c *call) json(r reply) (jsonv.Value, error) {
	body := projectfs.DecodeText(r.body)
	if strings.TrimSpace(body) == "" {
		return jsonv.Null(), nil
	}
	value, err := jsonv.Parse(body)
	if err != nil {
		return value, failed("%s: the reply (HTTP %d) is not JSON", c.class, r.StatusCode)
	}
	return value, nil
}

// endpoint returns the URL under a key of the adapter's config.
func (c *call) endpoint(key, fallback string) (string, error) {
	address := strings.TrimSpace(cmp.Or(c.settings.Get(key).Text(), fallback))
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", failed("%s: config '%s' must be an http or https URL", c.class, key)
	}
	return address, nil
}

// hasDotSegment reports whether a path could climb out of the place that it is put under.
func hasDotSegment(path string) bool {
	for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' }) {
		if segment == "." || segment == ".." {
			return true
		}
	}
	return false
}
