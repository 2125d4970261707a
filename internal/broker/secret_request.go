package broker

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// inAuthentication is the place that needs no `in:`.
const inAuthentication = ""

// IsAuthenticationHeader goes by name. Servers keep such headers out of their logs and
// replies, and do not take that care with the likes of Idempotency-Key or X-Amz-Meta-Token.
func IsAuthenticationHeader(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' })
	has := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(words, word) })
	}
	if len(words) == 0 || has("meta metadata idempotency request correlation trace csrf xsrf page next continuation sync lock") {
		return false
	}
	last := words[len(words)-1]
	if last == "key" {
		return has("api rapidapi access account admin app application auth client functions license master private secret service subscription")
	}
	return slices.Contains(strings.Fields("authorization authentication auth apikey token apitoken authtoken accesstoken secret password"), last)
}

// expandSecretURL turns a request for a URL's placeholder into one for that URL.
func (o *outgoing) expandSecretURL() error {
	if o.secrets == nil || o.url.Host != placeholderHost {
		return nil
	}
	token, rest, _ := strings.Cut(strings.TrimPrefix(o.url.EscapedPath(), "/"), tokenEnd)
	s := o.secrets.byToken[token+tokenEnd]
	if s == nil || s.url == nil {
		return &policy.PermissionError{Action: "use only a part of a secret URL", Remedy: "Give code the value with --reveal-secret NAME."}
	}
	host, port, err := destination(s.url)
	// Until the operator has named the host, it is a part of the secret.
	if err != nil || !policy.MatchHost(s.Hosts, host, port) || !slices.Contains(s.In, policy.InURL) {
		return &policy.PermissionError{
			Action: "use the secret " + s.name + " as a URL",
			Remedy: "Grant it in a policy file with `secrets: {" + s.name + ": {hosts: [HOST], in: [url]}}` and the same host under allow.net, " +
				"or give code the value with --reveal-secret " + s.name + ".",
		}
	}
	shown := *o.url
	shown.Scheme, shown.Host = s.url.Scheme, s.url.Host
	o.target = recordedURL(&shown)
	if !o.broker.config.Policy.AllowsHost(host, port) {
		return &policy.PermissionError{Action: "connect to the host of the secret " + s.name, Remedy: "Grant it with --allow-net " + strings.Join(s.Hosts, " --allow-net ") + "."}
	}
	address, path := *s.url, s.url.EscapedPath()
	if strings.HasPrefix(rest, "/") {
		path = strings.TrimSuffix(path, "/")
	}
	if err := setPath(&address, path+rest); err != nil {
		return err
	}
	address.RawQuery = strings.Trim(address.RawQuery+"&"+o.url.RawQuery, "&")
	o.url, o.host, o.port = &address, host, port
	if refusal := o.allow(s, policy.InURL, "a URL"); refusal != nil {
		return refusal
	}
	return nil
}

func setPath(address *url.URL, escaped string) (err error) {
	if address.Path, err = url.PathUnescape(escaped); err != nil {
		return &NetError{Code: "ERR_INVALID_URL", Message: "Invalid URL"}
	}
	address.RawPath = escaped
	return nil
}

// allow decides whether this request may carry a secret in a place.
func (o *outgoing) allow(s *secret, in, use string) *policy.PermissionError {
	grant := policy.HostGrant(o.host, o.port)
	reveal := "Give code the value with --reveal-secret " + s.name + "."
	switch {
	case !policy.MatchHost(s.Hosts, o.host, o.port):
		return &policy.PermissionError{Action: "send the secret " + s.name + " to " + grant, Remedy: "Grant it with --allow-secret " + s.name + "=" + grant + "."}
	case o.url.Scheme != "https" && !IsLoopback(o.host):
		return &policy.PermissionError{Action: "send the secret " + s.name + " over plain HTTP", Remedy: "Use https, or give code the value with --reveal-secret " + s.name + "."}
	case in != inAuthentication && !slices.Contains(s.In, in):
		return s.needsPlace(in, use)
	case len(s.value) < minSecretSize:
		return &policy.PermissionError{Action: "send the secret " + s.name + ", which is too short to be found in a reply", Remedy: reveal}
	}
	o.carried = append(o.carried, s.name)
	return nil
}

// placeSecrets replaces each placeholder in the request, or refuses the request.
func (o *outgoing) placeSecrets() error {
	if o.secrets == nil {
		return nil
	}
	head := []string{o.url.String()}
	for _, values := range o.header {
		head = append(head, values...)
	}
	if err := o.noteRevealed([]byte(strings.Join(head, "\x00"))); err != nil {
		return err
	}
	if s := o.secrets.placeholderIn([]byte(o.method)); s != nil {
		return s.needsValue("a method")
	}
	for _, step := range []func() error{o.placeInHeaders, o.placeInURL, o.placeInBody, o.checkRange} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// noteRevealed puts on the record the values that code sends by itself.
func (o *outgoing) noteRevealed(text []byte) error {
	if !slices.ContainsFunc(o.secrets.all, func(s *secret) bool { return s.Reveal }) {
		return nil
	}
	stream := scrubStream{scrubber: o.secrets.forRecords(), met: func(s *secret) {
		if s.Reveal && !slices.Contains(o.carried, s.name) {
			o.carried = append(o.carried, s.name)
		}
	}}
	for piece := range slices.Chunk(text, pieceSize) {
		if err := cmp.Or(context.Cause(o.ctx), context.Cause(o.asked.Context())); err != nil {
			return err
		}
		stream.next(piece, false)
	}
	stream.next(nil, true)
	return nil
}

func (o *outgoing) place(text, in, use string, escape func(string) string) (string, error) {
	filled, refusal := o.secrets.fill([]byte(text), use, escape, func(s *secret) *policy.PermissionError { return o.allow(s, in, use) })
	if refusal != nil {
		return "", refusal.PermissionError
	}
	return string(filled), o.hold(max(0, len(filled)-len(text)))
}

func (o *outgoing) placeInHeaders() (err error) {
	for _, name := range slices.Sorted(maps.Keys(o.header)) {
		if s := o.secrets.placeholderIn([]byte(strings.ToLower(name))); s != nil {
			return s.needsValue("a header's name")
		}
		in, values := policy.InHeader, o.header[name]
		if IsAuthenticationHeader(name) {
			in = inAuthentication
		}
		for i, value := range values {
			if values[i], err = o.placeInHeader(value, in, fmt.Sprintf("the %.100s header", name)); err != nil {
				return err
			}
			if !httpguts.ValidHeaderFieldValue(values[i]) {
				return &NetError{Code: "UND_ERR_INVALID_ARG", Message: "the secret for the " + name + " header holds a line break or a control character"}
			}
		}
	}
	return nil
}

func (o *outgoing) placeInHeader(value, in, use string) (string, error) {
	scheme, encoded, _ := strings.Cut(value, " ")
	credential, err := base64.RawStdEncoding.DecodeString(strings.Trim(encoded, " ="))
	if !strings.EqualFold(scheme, "Basic") || err != nil || o.secrets.placeholderIn(credential) == nil {
		return o.place(value, in, use, verbatim)
	}
	filled, err := o.place(string(credential), in, use, verbatim)
	return scheme + " " + base64.StdEncoding.EncodeToString([]byte(filled)), err
}

func (o *outgoing) placeInURL() error {
	path, err := o.place(o.url.EscapedPath(), policy.InURL, "a URL", escapePath)
	if err != nil {
		return err
	}
	if o.url.RawQuery, err = o.place(o.url.RawQuery, policy.InURL, "a URL", escapeQuery); err != nil {
		return err
	}
	return setPath(o.url, path)
}

func (o *outgoing) placeInBody() error {
	if !o.hasBody() {
		return nil
	}
	// A stream is searched only if it must be, since that holds all of it back.
	if size := o.asked.ContentLength; !o.secrets.anyOpaque && (size <= 0 || policy.Size(size) > o.broker.config.Limits.Output) {
		return nil
	}
	if err := o.bufferBody(); err != nil {
		return err
	}
	if err := o.noteRevealed(o.body); err != nil || o.secrets.placeholderIn(o.body) == nil {
		return err
	}
	filled, err := o.place(string(o.body), policy.InBody, "a request's body", bodyEscape(o.header.Get("Content-Type"), o.body))
	o.body = []byte(filled)
	return err
}

// checkRange keeps code from reading a stored echo in pieces too small to recognise.
func (o *outgoing) checkRange() error {
	scrubber := o.secrets.forReplies(o.host, o.port)
	if scrubber == nil {
		return nil
	}
	for name := range o.header {
		if name == "Range" || name == "Request-Range" || name == "X-Ms-Range" {
			s := scrubber.needles[0].secret
			return &policy.PermissionError{
				Action: "ask for a byte range from a host of the secret " + s.name + ", since a piece of its value could not be masked",
				Remedy: "Give code the value with --reveal-secret " + s.name + ".",
			}
		}
	}
	return nil
}

func bodyEscape(contentType string, body []byte) func(string) string {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	switch mediaType = strings.TrimSpace(mediaType); {
	case strings.HasSuffix(mediaType, "json"), json.Valid(body):
		return escapeJSON
	case mediaType == "application/x-www-form-urlencoded":
		return escapeQuery
	case strings.HasSuffix(mediaType, "xml"):
		return html.EscapeString
	}
	return verbatim
}

func verbatim(value string) string { return value }

func escapeQuery(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// escapePath keeps slashes, since a webhook's secret often spans segments.
func escapePath(value string) string { return strings.ReplaceAll(url.PathEscape(value), "%2F", "/") }

func escapeJSON(value string) string {
	quoted := jsonv.String(value).String()
	return quoted[1 : len(quoted)-1]
}
