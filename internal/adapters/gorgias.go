package adapters

import (
	"encoding/base64"
	"net/http"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

func checkGorgias(config jsonv.Value) string {
	switch {
	case !fits(config.Get("domain").Text(), isLabel):
		return "invalid domain"
	case config.Lookup("auth", "token").Text() == "":
		return "auth.token must be 'EMAIL:KEY'"
	}
	return ""
}

func gorgiasOrigins(config jsonv.Value) []string {
	return []string{"https://" + config.Get("domain").Text() + ".gorgias.com"}
}

func (v *vendorCall) gorgias() jsonv.Value {
	credential := base64.StdEncoding.EncodeToString([]byte(v.settings.Lookup("auth", "token").Text()))
	v.connect(gorgiasOrigins(v.settings)[0]+"/api", "Authorization", "Basic "+credential)
	write := func(method, path string, body jsonv.Value) jsonv.Value {
		return v.exchange(request{method: method, url: path, body: body.Or(jsonv.Object()), once: method == http.MethodPost})
	}
	switch v.Method + " " + v.Operation {
	case "fetch get_ticket":
		return v.get("/tickets/"+v.id("ticket_id"), nil)
	case "fetch get_customer":
		return v.get("/customers/"+v.id("customer_id"), nil)
	case "fetch list_tickets":
		return v.onePage("/tickets")
	case "fetch list_customers":
		return v.onePage("/customers")
	case "fetch get_messages":
		return v.messages()
	case "create create_message":
		return write(http.MethodPost, "/tickets/"+v.id("ticket_id")+"/messages", v.Params.Without("ticket_id"))
	case "create create_ticket":
		return write(http.MethodPost, "/tickets", v.Params)
	case "create create_customer":
		return write(http.MethodPost, "/customers", v.Params)
	case "update update_ticket":
		return write(http.MethodPut, "/tickets/"+v.id("ticket_id"), v.Params.Without("ticket_id"))
	case "update update_customer":
		return write(http.MethodPut, "/customers/"+v.id("customer_id"), v.Params.Without("customer_id"))
	}
	return v.unsupported()
}

func (v *vendorCall) onePage(path string) jsonv.Value {
	var q query
	for name, value := range v.Params.All() {
		_, isScalar := scalarText(value)
		v.require(isScalar || value.IsNullish(), "%s param must be a string, a number or a boolean, to go in a query", name)
		q = q.with(name, value)
	}
	page := v.having("data", jsonv.KindArray, v.get(path, q))
	return page.With(jsonv.F("has_more", jsonv.Bool(page.Lookup("meta", "next_cursor").Truthy())))
}

func (v *vendorCall) messages() jsonv.Value {
	const wholeThread, recent = 500, 30
	path, limit := "/messages", recent
	if !v.Params.Get("ticket_id").IsZero() {
		path, limit = "/tickets/"+v.id("ticket_id")+path, wholeThread
	}
	limit = v.bound("limit", limit, wholeThread)
	q := query{"limit=100"}.with("order_by", v.optional("order_by", jsonv.KindString))
	var messages []jsonv.Value
	var cursor jsonv.Value
	for range maxPages {
		page := v.having("data", jsonv.KindArray, v.get(path, q.with("cursor", cursor)))
		messages, cursor = append(messages, page.Get("data").Items()...), page.Lookup("meta", "next_cursor")
		if len(messages) >= limit || !cursor.Truthy() {
			return jsonv.Object(
				jsonv.F("messages", jsonv.Array(messages[:min(limit, len(messages))]...)),
				jsonv.F("truncated", jsonv.Bool(len(messages) > limit || cursor.Truthy())),
			)
		}
	}
	v.fail(tooManyPages())
	return jsonv.Value{}
}
