package adapters

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

func (c *call) http() (none engine.AdapterResult, err error) {
	base, err := c.endpoint("base_url", "")
	if err != nil {
		return none, err
	}
	path, query, _ := strings.Cut(strings.ReplaceAll(c.Operation, "#", "%23"), "?")
	if decoded, err := url.PathUnescape(path); err != nil || hasDotSegment(decoded) {
		return none, c.invalid("operation '%s' must be a path under base_url", c.Operation)
	}
	query = strings.ReplaceAll(query, " ", "%20")
	r := request{method: http.MethodGet}
	if r.header, err = c.httpHeaders(); err != nil {
		return none, err
	}
	switch c.Method {
	case "create":
		r.method, r.body = http.MethodPost, c.Params.Or(jsonv.Object())
		r.once = !c.Idempotent && r.header.Get("Idempotency-Key") == ""
	case "update":
		r.method, r.body = http.MethodPatch, c.Params.Or(jsonv.Object())
	default:
		if query, err = c.withParams(query); err != nil {
			return none, err
		}
	}
	if r.url = strings.TrimRight(base, "/") + "/" + strings.TrimLeft(path, "/"); query != "" {
		r.url += "?" + query
	}

	if r.method == http.MethodGet && !asksForOnePage(query) {
		status, data, err := c.readPages(r, c.httpExchange)
		return engine.AdapterResult{Status: jsonv.Int(status), Data: data}, err
	}
	got, err := c.httpExchange(r)
	if err != nil {
		return none, err
	}
	data, err := c.json(got)
	if err != nil && r.method == http.MethodGet {
		return none, err
	} else if err != nil { // the write took effect, so the step must not fail
		data = jsonv.String(projectfs.DecodeText(got.body))
	}
	return answer(got.StatusCode, data)
}

func (c *call) httpExchange(r request) (reply, error) {
	got, err := c.send(r)
	if err == nil && !got.ok() {
		return got, got.failure(r, engine.ActionReportToUser, engine.ActionWaitForHuman)
	}
	return got, err
}

func (c *call) httpHeaders() (http.Header, error) {
	header := http.Header{"Accept": {"*/*"}}
	for _, field := range slices.Concat(c.settings.Get("headers").Fields(), c.Config.Get("headers").Fields(), authHeader(c.settings.Get("auth"))) {
		value, ok := scalarText(field.Value)
		if value = strings.TrimSpace(value); !ok || !httpguts.ValidHeaderFieldName(field.Key) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, failed("%s: header '%s' needs a valid name and one line of text", c.class, field.Key)
		}
		header.Set(field.Key, value)
	}
	return header, nil
}

func authHeader(auth jsonv.Value) []jsonv.Field {
	if auth.IsNullish() {
		return nil
	}
	name := "Authorization"
	value, _ := scalarText(auth.Get("token"))
	switch auth.Get("type").Text() {
	case "bearer":
		value = "Bearer " + value
	case "basic":
		value = "Basic " + base64.StdEncoding.EncodeToString([]byte(value))
	default:
		name = cmp.Or(auth.Get("header_name").Text(), "X-Auth-Token")
	}
	return []jsonv.Field{text(name, value)}
}

// withParams adds the call's params to a query, in their order.
func (c *call) withParams(query string) (string, error) {
	pairs := []string{query}
	for name, value := range c.Params.All() {
		if value.IsNullish() {
			continue
		}
		items := []jsonv.Value{value}
		if value.Kind() == jsonv.KindArray {
			items = value.Items()
		}
		texts := make([]string, len(items))
		for i, item := range items {
			var ok bool
			if texts[i], ok = scalarText(item); !ok {
				return "", c.invalid("%s param must be a string, a number, a boolean or a list of those, to go in a query", name)
			}
		}
		pairs = append(pairs, url.QueryEscape(name)+"="+url.QueryEscape(strings.Join(texts, ",")))
	}
	return strings.TrimPrefix(strings.Join(pairs, "&"), "&"), nil
}

// scalarText is String(value), for the values of which that makes sense.
func scalarText(value jsonv.Value) (string, bool) {
	switch value.Kind() {
	case jsonv.KindString:
		return value.AsString()
	case jsonv.KindNumber, jsonv.KindBool:
		return value.String(), true
	}
	return "", false
}

// asksForOnePage reports whether a query does its own paging.
func asksForOnePage(query string) bool {
	values, _ := url.ParseQuery(query)
	for name := range values {
		name, _, _ = strings.Cut(strings.ToLower(strings.ReplaceAll(name, "_", "")), "[")
		if slices.Contains([]string{"page", "perpage", "pagesize", "pagetoken", "limit", "offset", "cursor"}, name) {
			return true
		}
	}
	return false
}
