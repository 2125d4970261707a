package broker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

const maxRequestHead = 256 * policy.KiB // the URL and the headers

// outgoing is our copy of a request, on its way through the checks.
type outgoing struct {
	broker  *Broker
	usage   *usage
	ctx     context.Context
	secrets *secretSet
	asked   *http.Request

	method string
	url    *url.URL
	host   string // canonical
	port   int
	header http.Header
	// body is the whole body, if it had to be searched for placeholders.
	body     []byte
	buffered bool
	held     int64 // its part of usage.buffered

	target  string   // for the record: it holds placeholders, never values
	carried []string // names of the secrets in it
	sent    atomic.Int64
}

func (s *Scope) newOutgoing(request *http.Request) *outgoing {
	address := *request.URL
	address.Fragment, address.RawFragment = "", ""
	return &outgoing{
		broker: s.broker, usage: &s.usage, ctx: s.ctx, secrets: s.broker.secrets.current(), asked: request,
		method: cmp.Or(request.Method, http.MethodGet), url: &address, header: http.Header{}, target: recordedURL(&address),
	}
}

// prepare makes every check that needs no look-up, and puts secrets in.
func (o *outgoing) prepare() error {
	for _, step := range []func() error{o.checkSize, o.expandSecretURL, o.checkDestination, o.copyHeaders, o.placeSecrets} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (o *outgoing) checkSize() error {
	size := len(o.method) + len(o.url.String())
	for name, values := range o.asked.Header {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	if policy.Size(size) > maxRequestHead {
		return &policy.LimitError{Limit: "request header", Value: maxRequestHead.String()}
	}
	return nil
}

// destination returns the canonical host and the port of an HTTP URL.
func destination(address *url.URL) (host string, port int, err error) {
	port = defaultPort(address.Scheme)
	if port == 0 || address.Opaque != "" {
		return "", 0, never(fmt.Sprintf("make a request with the scheme %.20q", address.Scheme))
	}
	if text := address.Port(); text != "" {
		if port, err = strconv.Atoi(text); err != nil || port < 1 || port > 65535 {
			return "", 0, never(fmt.Sprintf("connect to port %.20s", text))
		}
	}
	if host, err = policy.CanonicalHost(address.Hostname()); err != nil {
		return "", 0, never(fmt.Sprintf("connect to %.260q, which is not a plain host name or IP address", address.Hostname()))
	}
	return host, port, nil
}

func never(action string) *policy.PermissionError {
	return &policy.PermissionError{Action: action, Remedy: "No flag allows it."}
}

func (o *outgoing) checkDestination() (err error) {
	// Names lose their case in URLs, so this finds the changed spelling too.
	if s := o.secrets.placeholderIn([]byte(o.url.Host)); s != nil {
		return s.needsValue("a host name")
	}
	if o.host, o.port, err = destination(o.url); err != nil {
		return err
	}
	if !o.broker.config.Offline && !o.broker.config.Policy.AllowsHost(o.host, o.port) {
		grant := policy.HostGrant(o.host, o.port)
		return &policy.PermissionError{Action: "connect to " + grant, Remedy: "Grant it with " + o.broker.allow + "net " + grant + "."}
	}
	// One opens a tunnel, and the others ask for an echo of the credentials.
	if method := strings.ToUpper(o.method); method == http.MethodConnect || method == http.MethodTrace || method == "TRACK" {
		return never("make a " + method + " request")
	}
	return nil
}

func (o *outgoing) copyHeaders() error {
	if o.asked.Host != "" && !o.isOwnHost(o.asked.Host) {
		return never("set the Host header")
	}
	for name, values := range o.asked.Header {
		if !httpguts.ValidHeaderFieldName(name) || slices.ContainsFunc(values, func(v string) bool { return !httpguts.ValidHeaderFieldValue(v) }) {
			return &NetError{Code: "UND_ERR_INVALID_ARG", Message: fmt.Sprintf("invalid %.100q header", name)}
		}
		switch name = http.CanonicalHeaderKey(name); name {
		case "Host":
			if len(values) != 1 || !o.isOwnHost(values[0]) {
				return never("set the Host header")
			}
		case "Connection", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Content-Length", "Http2-Settings", "Expect":
			// Framing and connections are ours.
		default:
			if name == "Upgrade" || strings.HasPrefix(name, "Proxy-") {
				return never("set the " + name + " header")
			}
			o.header[name] = append(o.header[name], values...)
		}
	}
	if user := o.url.User; user != nil && o.header.Get("Authorization") == "" {
		password, _ := user.Password()
		o.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	o.url.User = nil
	return nil
}

// isOwnHost reports whether a Host header only repeats the URL's, as request signers write it.
func (o *outgoing) isOwnHost(value string) bool {
	host, port, err := destination(&url.URL{Scheme: o.url.Scheme, Host: value})
	return value == o.asked.URL.Host || err == nil && host == o.host && port == o.port
}

func (o *outgoing) hasBody() bool { return o.asked.Body != nil && o.asked.Body != http.NoBody }

func (o *outgoing) closeBody() {
	if o.hasBody() {
		_ = o.asked.Body.Close() // it is only read
	}
}

func (o *outgoing) bufferBody() (err error) {
	defer o.closeBody()
	o.buffered = true
	o.body, err = io.ReadAll(heldReader{limitOutput(o.asked.Body, o.broker.config.Limits), o})
	return err
}

// hold counts memory that the host keeps for this request, since a scope can have thousands open.
func (o *outgoing) hold(size int) error {
	if limit := o.broker.config.Limits.Memory; size > 0 && o.usage.buffered.Add(int64(size)) > int64(limit) {
		o.usage.buffered.Add(-int64(size))
		return &policy.LimitError{Limit: "buffered requests", Value: limit.String(), Flag: "--max-memory"}
	}
	o.held += int64(size)
	return nil
}

func (o *outgoing) release() { o.usage.buffered.Add(-o.held) }

type heldReader struct {
	source io.Reader
	holder *outgoing
}

func (h heldReader) Read(p []byte) (int, error) {
	n, err := h.source.Read(p)
	return n, cmp.Or(h.holder.hold(n), err)
}

// request returns what goes on the wire. Nothing else of the caller's request is kept.
func (o *outgoing) request(ctx context.Context) *http.Request {
	request := (&http.Request{Method: o.method, URL: o.url, Header: o.header}).WithContext(ctx)
	if _, given := o.header["User-Agent"]; !given {
		o.header.Set("User-Agent", "") // or net/http would add its own
	}
	body, again := o.asked.Body, o.asked.GetBody
	request.ContentLength = o.asked.ContentLength
	if o.buffered {
		body, again, request.ContentLength = io.NopCloser(bytes.NewReader(o.body)), o.rereadBody, int64(len(o.body))
	}
	if !o.hasBody() || o.buffered && len(o.body) == 0 {
		request.ContentLength = 0
		return request
	}
	request.Body = &countedBody{body, &o.sent}
	if again != nil { // lets net/http move a request that was not yet sent off a dead connection
		request.GetBody = func() (io.ReadCloser, error) {
			body, err := again()
			o.sent.Store(0)
			return &countedBody{body, &o.sent}, err
		}
	}
	return request
}

func (o *outgoing) rereadBody() (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(o.body)), nil
}

type countedBody struct {
	io.ReadCloser
	count *atomic.Int64
}

func (c *countedBody) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.count.Add(int64(n))
	return n, err
}

func (o *outgoing) effect(prepared bool) policy.Effect {
	effect := policy.Effect{Kind: policy.KindNet, Method: o.method, Target: o.target}
	if prepared {
		effect.Secrets = slices.Compact(slices.Sorted(slices.Values(o.carried)))
	}
	return effect
}

// recordedURL leaves out credentials and the query's values, which often hold
// tokens that we do not know of, such as the signature of a download link.
func recordedURL(address *url.URL) string {
	shown := url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}
	if host, port, err := destination(address); err == nil {
		if strings.Contains(host, ":") {
			host = "[" + host + "]"
		}
		if shown.Host = host; port != defaultPort(address.Scheme) {
			shown.Host += ":" + strconv.Itoa(port)
		}
	}
	pairs := strings.Split(address.RawQuery, "&")
	for i, pair := range pairs {
		if name, value, _ := strings.Cut(pair, "="); value != "" {
			pairs[i] = name + "=…"
		}
	}
	shown.RawQuery = strings.Join(pairs, "&")
	return shown.String()
}

// defaultPort returns 0 for a scheme that is not HTTP.
func defaultPort(scheme string) int { return map[string]int{"http": 80, "https": 443}[scheme] }
