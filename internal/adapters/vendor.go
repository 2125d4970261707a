package adapters

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// vendor describes an adapter for one company's JSON API.
type vendor struct {
	class      string
	retryAfter float64 // seconds, when a 429 gives none
	deletes    bool
	// hasNotFound says that a 404 is SERVICE_NOT_FOUND, and not just a 4xx.
	hasNotFound bool
	// check says what is wrong with a config, or "".
	check func(config jsonv.Value) string
	// origins returns the addresses that a config without base_url leads to.
	origins func(config jsonv.Value) []string
	serve   func(*vendorCall) jsonv.Value
}

func vendorOf(catalog string) (vendor, bool) {
	switch catalog {
	case "airtable":
		return vendor{"AirtableAdapter", 30, true, true, checkAirtable, fixedOrigin(airtableOrigin), (*vendorCall).airtable}, true
	case "gorgias":
		return vendor{"GorgiasAdapter", 60, false, false, checkGorgias, gorgiasOrigins, (*vendorCall).gorgias}, true
	case "notion":
		return vendor{"NotionAdapter", 30, true, true, checkAPIKey, fixedOrigin(notionOrigin), (*vendorCall).notion}, true
	case "parcelpanel":
		return vendor{"ParcelPanelAdapter", 60, false, true, checkParcelPanel, fixedOrigin(parcelPanelOrigin), (*vendorCall).parcelPanel}, true
	case "shopify":
		return vendor{"ShopifyAdapter", 30, false, false, checkShopify, shopifyOrigins, (*vendorCall).shopify}, true
	}
	return vendor{}, false
}

func (v vendor) validate(config jsonv.Value) error {
	if problem := v.check(config); problem != "" {
		return fmt.Errorf("%s: %s", v.class, problem)
	}
	return nil
}

func fixedOrigin(origin string) func(jsonv.Value) []string {
	return func(jsonv.Value) []string { return []string{origin} }
}

// vendorCall keeps its first error, and sends nothing once it has one. So an operation reads straight through.
type vendorCall struct {
	*call
	vendor vendor
	base   string
	header http.Header
	status int
	err    error
}

func (c *call) serveVendor(v vendor) (engine.AdapterResult, error) {
	if err := v.validate(c.settings); err != nil {
		return engine.AdapterResult{}, failed("%v", err)
	}
	made := &vendorCall{call: c, vendor: v, header: http.Header{"Accept": {"application/json"}}}
	if data := v.serve(made); made.err == nil {
		return answer(made.status, data)
	}
	return engine.AdapterResult{}, made.err
}

func (v *vendorCall) fail(err error) { v.err = cmp.Or(v.err, err) }

func (v *vendorCall) unsupported() jsonv.Value {
	v.err = newError("ADAPTER_OP_UNSUPPORTED", "ENGINE", engine.ActionReportToUser, "%s: unsupported %s operation '%s'", v.class, v.Method, v.Operation)
	return jsonv.Value{}
}

// connect sets the address that paths are put under, and the header that authenticates.
func (v *vendorCall) connect(fallback, header, credential string) {
	base, err := v.endpoint("base_url", fallback)
	v.base = strings.TrimRight(base, "/")
	v.fail(err)
	v.header.Set(header, strings.TrimSpace(credential))
}

// dropBasePath is for an API whose own paths start at the top.
func (v *vendorCall) dropBasePath() {
	if address, err := url.Parse(v.base); err == nil {
		v.base = address.Scheme + "://" + address.Host
	}
}

func (v *vendorCall) get(path string, q query) jsonv.Value {
	return v.exchange(request{method: http.MethodGet, url: path + q.String()})
}

// exchange makes a request whose url is a path, and returns the reply's JSON.
func (v *vendorCall) exchange(r request) (data jsonv.Value) {
	if v.err != nil {
		return data
	}
	r.url, r.header, r.once = v.base+r.url, v.header, r.once && !v.Idempotent
	got, err := v.send(r)
	if err != nil {
		v.err = err
		return data
	}
	if v.status = got.StatusCode; !got.ok() {
		v.err = v.failure(r, got)
	} else if data, err = v.json(got); err != nil {
		v.badReply("is not JSON")
	}
	return data
}

func (v *vendorCall) failure(r request, got reply) *engine.Error {
	failure := got.failure(r, engine.ActionStop, engine.ActionReportToUser)
	switch {
	case got.StatusCode == http.StatusUnauthorized:
		failure.Code = "SERVICE_AUTH_FAILED"
	case got.StatusCode == http.StatusNotFound && v.vendor.hasNotFound:
		failure.Code, failure.AgentAction = "SERVICE_NOT_FOUND", engine.ActionProvideInput
	}
	failure.Details = jsonv.Object(jsonv.F("status", jsonv.Int(got.StatusCode)), text("operation", v.Operation))
	return failure
}

func (v *vendorCall) badReply(how string) {
	v.fail(newError("SERVICE_RESPONSE_INVALID", "SERVICE", engine.ActionReportToUser, "%s: the reply to %s %s", v.class, v.Operation, how))
}

// having requires a field of a reply.
func (v *vendorCall) having(field string, kind jsonv.Kind, data jsonv.Value) jsonv.Value {
	if data.Get(field).Kind() != kind {
		v.badReply("has no '" + field + "'")
	}
	return data
}

// fits reports whether a config's text has a form, or stands for a secret that is not known yet.
func fits(value string, form func(string) bool) bool {
	return strings.Contains(value, "${secret:") || form(value)
}

// isLabel reports whether text is one part of a host's name. It admits a secret's
// placeholder, so that the broker can say how to grant its use.
func isLabel(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") == ""
}

func checkAPIKey(config jsonv.Value) string {
	if config.Get("api_key").Text() == "" {
		return "api_key must not be empty"
	}
	return ""
}

// checkStores applies check to each store of a config.
func checkStores(config jsonv.Value, check func(store jsonv.Value) string) string {
	stores := config.Get("stores").Fields()
	if len(stores) == 0 {
		return "stores must not be empty"
	}
	for _, store := range stores {
		if problem := check(store.Value); problem != "" {
			return fmt.Sprintf("%s for store %q", problem, store.Key)
		}
	}
	return ""
}
