package adapters

import (
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

func (v *vendorCall) require(holds bool, format string, args ...any) {
	if !holds {
		v.fail(v.invalid(format, args...))
	}
}

func (v *vendorCall) text(name string) string {
	value := v.Params.Get(name).Text()
	v.require(value != "", "%s param must be a non-empty string", name)
	return value
}

// segment returns a param as one more part of a path.
func (v *vendorCall) segment(name string) string {
	value := v.text(name)
	v.require(value != "." && value != "..", "%s param must not be '%s'", name, value)
	return "/" + url.PathEscape(value)
}

// id returns the digits of a param that is a positive whole number.
func (v *vendorCall) id(name string) string {
	n, _ := v.Params.Get(name).AsNumber()
	v.require(n >= 1 && n <= 1<<53 && n == math.Trunc(n), "%s must be a positive integer", name)
	return v.Params.Get(name).String()
}

func (v *vendorCall) object(name string) jsonv.Value {
	v.require(v.Params.Get(name).Kind() == jsonv.KindObject, "%s param must be a plain object", name)
	return v.Params.Get(name)
}

func (v *vendorCall) texts(name string) []string {
	values := v.optionalTexts(name)
	v.require(len(values) > 0, "%s param must be a non-empty array of non-empty strings", name)
	return values
}

func (v *vendorCall) optionalTexts(name string) (values []string) {
	for _, item := range v.optional(name, jsonv.KindArray).Items() {
		values = append(values, item.Text())
	}
	v.require(!slices.Contains(values, ""), "%s param must be an array of non-empty strings", name)
	return values
}

// optional returns a param, or a missing value for null. One of another type is
// refused, since leaving out a filter would widen the request.
func (v *vendorCall) optional(name string, kind jsonv.Kind) jsonv.Value {
	value := v.Params.Get(name)
	if value.IsNullish() {
		return jsonv.Value{}
	}
	if value.Kind() != kind {
		v.fail(newError("ADAPTER_VALIDATION_FAILED", "ENGINE", engine.ActionReportToUser,
			"adapter '%s' operation '%s': param '%s' — expected %s, found %s", v.catalog, v.Operation, name, kind, value.Kind()))
	}
	return value
}

// given returns those of the named params that are present.
func (v *vendorCall) given(names ...string) jsonv.Value {
	var fields []jsonv.Field
	for _, name := range names {
		if value := v.Params.Get(name); !value.IsZero() {
			fields = append(fields, jsonv.F(name, value))
		}
	}
	return jsonv.Object(fields...)
}

// store returns the config of the store that the call names.
func (v *vendorCall) store() jsonv.Value {
	name := v.text("store")
	store := v.settings.Lookup("stores", name)
	v.require(!store.IsZero(), "unknown store %q", name)
	return store
}

// query is the encoded pairs of a URL, in order.
type query []string

// with adds a pair, unless the value is missing or null.
func (q query) with(name string, value jsonv.Value) query {
	if written, ok := scalarText(value); ok {
		return q.withEach(name, written)
	}
	return q
}

func (q query) withEach(name string, values ...string) query {
	q = slices.Clip(q)
	for _, value := range values {
		q = append(q, url.QueryEscape(name)+"="+url.QueryEscape(value))
	}
	return q
}

func (q query) String() string {
	if len(q) == 0 {
		return ""
	}
	return "?" + strings.Join(q, "&")
}
