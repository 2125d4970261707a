package main

import (
	"encoding/base64"
	"strings"
	"testing"
)

// exchange is one call of an adapter: the request that it must make, the reply, and what the output must hold.
type exchange struct{ call, params, request, body, reply, want string }

// expectExchanges gives each call a server of its own. One without a request must send nothing.
func expectExchanges(t *testing.T, credential string, exchanges []exchange) {
	t.Parallel()
	for _, e := range exchanges {
		t.Run(e.call, func(t *testing.T) {
			if strings.HasPrefix(e.reply, "{") {
				e.reply = "200\n\n" + e.reply
			}
			s := newService(t, map[string]string{e.request: e.reply})
			if s.call(e.call, e.params, e.want); e.request == "" {
				s.saw()
			} else {
				s.saw(strings.TrimSpace(e.request + " " + credential + " " + e.body))
			}
		})
	}
}

func TestAirtableAdapter(t *testing.T) {
	const table, one, none = "/v0/appAAAAAAAAAAAAAA/T", `{"id":"rec1"}`, `{"records":[]}`
	expectExchanges(t, "Bearer "+serviceToken, []exchange{
		{"airtable fetch get_record", `{"table":"T","record_id":"a/b c"}`, "GET " + table + "/a%2Fb%20c", "", one, one},
		{"airtable fetch get_record", `{"table":"T","record_id":"r"}`, "GET " + table + "/r", "", "404", "[SERVICE_NOT_FOUND]"},
		{"airtable fetch get_record", `{"table":"T","record_id":"r"}`, "GET " + table + "/r", "", "401", "[SERVICE_AUTH_FAILED]"},
		{"airtable fetch get_record", `{"table":"T","record_id":"r"}`, "GET " + table + "/r", "", "{}", "has no 'id' [SERVICE_RESPONSE_INVALID]"},
		{"airtable fetch get_record", `{"table":"T","record_id":".."}`, "", "", "", "[ADAPTER_VALIDATION_FAILED]"},
		{"airtable fetch list_records", `{"table":"T","view":"V","max_records":2,"fields":["A"],"sort":[{"field":"A","direction":"desc"}],"offset":null}`,
			"GET " + table + "?view=V&maxRecords=2&fields%5B%5D=A&sort%5B0%5D%5Bfield%5D=A&sort%5B0%5D%5Bdirection%5D=desc", "", none, none},
		{"airtable fetch list_records", `{"table":"T","filter_by_formula":5}`, "", "", "", "param 'filter_by_formula' — expected string, found number"},
		{"airtable fetch search_records", `{"table":"T","search_term":"\"","fields":["A","B"]}`,
			"GET " + table + "?filterByFormula=OR%28FIND%28%22%5C%22%22%2C+%7BA%7D%29%2CFIND%28%22%5C%22%22%2C+%7BB%7D%29%29", "", none, none},
		{"airtable fetch search_records", `{"table":"T","search_term":"x","fields":["A}"]}`, "", "", "", "cannot go in a formula"},
		{"airtable create create_record", `{"table":"T","fields":{"A":1},"typecast":true}`, "POST " + table, `{"fields":{"A":1},"typecast":true}`, one, one},
		{"airtable create create_record", `{"table":"T","fields":{}}`, "POST " + table, `{"fields":{}}`, "500", "so it is not retried"},
		{"airtable update update_record", `{"table":"T","record_id":"r","fields":{},"typecast":false}`, "PATCH " + table + "/r", `{"fields":{}}`, one, one},
		{"airtable update upsert_record", `{"table":"T","fields":{"A":1},"fields_to_merge_on":["A"]}`,
			"PATCH " + table, `{"records":[{"fields":{"A":1}}],"performUpsert":{"fieldsToMergeOn":["A"]}}`, none, none},
		{"airtable delete delete_records", `{"table":"T","record_ids":["a"]}`, "DELETE " + table + "?records%5B%5D=a", "", `{"records":[{"deleted":true}]}`, `"deleted":true`},
		{"airtable delete delete_records", `{"table":"T","record_ids":[]}`, "", "", "", "record_ids param must be a non-empty array"},
		{"airtable fetch other", `{}`, "", "", "", "[ADAPTER_OP_UNSUPPORTED]"},
	})
}

func TestGorgiasAdapter(t *testing.T) {
	const one = `{"id":7}`
	expectExchanges(t, "Basic "+base64.StdEncoding.EncodeToString([]byte("me:"+serviceToken)), []exchange{
		{"gorgias fetch get_ticket", `{"ticket_id":7}`, "GET /api/tickets/7", "", one, one},
		{"gorgias fetch get_ticket", `{"ticket_id":"7"}`, "", "", "", "ticket_id must be a positive integer"},
		{"gorgias fetch get_customer", `{"customer_id":7}`, "GET /api/customers/7", "", "404", "[SERVICE_HTTP_4XX]"},
		{"gorgias fetch list_tickets", `{"limit":1}`, "GET /api/tickets?limit=1", "", `{"data":[1],"meta":{"next_cursor":"c"}}`, `"has_more":true`},
		{"gorgias fetch list_customers", `{}`, "GET /api/customers", "", `{"data":[],"meta":{"next_cursor":null}}`, `"has_more":false`},
		{"gorgias fetch list_customers", `{"ids":[1]}`, "", "", "", "to go in a query"},
		{"gorgias create create_message", `{"ticket_id":7,"body_text":"hi"}`, "POST /api/tickets/7/messages", `{"body_text":"hi"}`, one, one},
		{"gorgias create create_ticket", `{"subject":"s"}`, "POST /api/tickets", `{"subject":"s"}`, "302\nLocation: /api/", "[SERVICE_UNEXPECTED_REDIRECT]"},
		{"gorgias create create_customer", `{"name":"n"}`, "POST /api/customers", `{"name":"n"}`, one, one},
		{"gorgias update update_ticket", `{"ticket_id":7,"status":"closed"}`, "PUT /api/tickets/7", `{"status":"closed"}`, one, one},
		{"gorgias update update_customer", `{"customer_id":7}`, "PUT /api/customers/7", `{}`, one, one},
		{"gorgias delete x", `{}`, "", "", "", "does not support service_method 'delete'"},
	})
}

func TestNotionAdapter(t *testing.T) {
	const one, several = `{"id":"p"}`, `{"results":[]}`
	expectExchanges(t, "Bearer "+serviceToken+" 2026-03-11", []exchange{
		{"notion fetch get_page", `{"page_id":"p","filter_properties":["a","b"]}`, "GET /v1/pages/p?filter_properties=a&filter_properties=b", "", one, one},
		{"notion fetch list_block_children", `{"block_id":"b","page_size":5}`, "GET /v1/blocks/b/children?page_size=5", "", several, several},
		{"notion fetch query_data_source", `{"data_source_id":"d","filter":{"a":1},"start_cursor":null}`, "POST /v1/data_sources/d/query", `{"filter":{"a":1}}`, several, several},
		{"notion fetch search", `{"query":"q"}`, "POST /v1/search", `{"query":"q"}`, "200\n\n<html>", "is not JSON [SERVICE_RESPONSE_INVALID]"},
		{"notion fetch search", `{"filter":{"property":"object","value":"block"}}`, "", "", "", "[ADAPTER_VALIDATION_FAILED]"},
		{"notion create create_page", `{"parent":{"data_source_id":"d"},"markdown":"m"}`,
			"POST /v1/pages", `{"parent":{"type":"data_source_id","data_source_id":"d"},"markdown":"m"}`, one, one},
		{"notion create create_page", `{"parent":{"workspace":true},"markdown":"m","children":[]}`, "", "", "", "mutually exclusive"},
		{"notion create append_block_children", `{"block_id":"b","children":[{"type":"divider"}],"position":{"type":"start"}}`,
			"PATCH /v1/blocks/b/children", `{"children":[{"type":"divider"}],"position":{"type":"start"}}`, several, several},
		{"notion create append_block_children", `{"block_id":"b","children":[{}]}`, "", "", "", "needs a type"},
		{"notion update update_page", `{"page_id":"p","in_trash":true,"icon":null}`, "PATCH /v1/pages/p", `{"in_trash":true,"icon":null}`, one, one},
		{"notion update update_page", `{"page_id":"p","archived":true}`, "", "", "", "use 'in_trash'"},
		{"notion delete delete_block", `{"block_id":"b"}`, "DELETE /v1/blocks/b", "", one, one},
	})
}

func TestShopifyAndParcelPanelAdapters(t *testing.T) {
	const graphQL, order = "POST /admin/api/2024-04/graphql.json", "GET /api/v2/tracking/order"
	expectExchanges(t, serviceToken, []exchange{
		{"shopify fetch query", `{"store":"eu","query":"{a}","variables":{"n":1}}`, graphQL, `{"query":"{a}","variables":{"n":1}}`, `{"errors":[{}]}`, `"data":{"errors":[{}]}`},
		{"shopify fetch query", `{"store":"eu","query":"{a}"}`, graphQL, `{"query":"{a}"}`, `{"errors":[{"extensions":{"code":"THROTTLED"}}]}`, "[SERVICE_RATE_LIMITED]"},
		{"shopify fetch query", `{"store":"eu","query":"{a}"}`, graphQL, `{"query":"{a}"}`, "500", "Server Error [SERVICE_HTTP_5XX]"},
		{"shopify fetch query", `{"store":"eu","query":"mutation{a}"}`, graphQL, `{"query":"mutation{a}"}`, "500", "so it is not retried"},
		{"shopify fetch query", `{"store":"us","query":"{a}"}`, "", "", "", `unknown store "us"`},
		{"parcels fetch get_tracking", `{"store":"eu","order_number":" #1030"}`, order + "?order_number=1030", "", `{"order":1}`, `{"order":1}`},
		{"parcels fetch get_tracking_by_id", `{"store":"eu","order_id":6140516335690}`, order + "?order_id=6140516335690", "", "404", "[SERVICE_NOT_FOUND]"},
		{"parcels fetch get_tracking_by_id", `{"store":"eu","order_id":0}`, "", "", "", "order_id must be a positive integer"},
	})
}

func TestVendorListsSayWhenTheyAreCut(t *testing.T) {
	const table, thread = "GET /v0/appAAAAAAAAAAAAAA/T", "GET /api/tickets/7/messages?limit=100"
	s := newService(t, map[string]string{
		table: "200\n\n" + `{"records":[1],"offset":"o"}`, table + "?offset=o": "200\n\n" + `{"records":[2]}`,
		thread: "200\n\n" + `{"data":[1,2],"meta":{"next_cursor":"c"}}`, thread + "&cursor=c": "200\n\n" + `{"data":[3,4],"meta":{}}`,
	})
	s.call("airtable fetch list_records", `{"table":"T","fetch_all":true}`, `{"records":[1,2],"truncated":false}`)
	s.call("airtable fetch list_records", `{"table":"T","fetch_all":true,"max_pages":1}`, `{"records":[1],"truncated":true,"truncation_reason":"page_limit","offset":"o"}`)
	s.call("airtable fetch list_records", `{"table":"T","fetch_all":true,"max_bytes":2}`, `"truncation_reason":"byte_limit"`)
	s.call("gorgias fetch get_messages", `{"ticket_id":7,"limit":4}`, `{"messages":[1,2,3,4],"truncated":false}`)
	s.call("gorgias fetch get_messages", `{"ticket_id":7,"limit":3}`, `{"messages":[1,2,3],"truncated":true}`)
	s.call("gorgias fetch get_messages", `{"ticket_id":7,"limit":2}`, `{"messages":[1,2],"truncated":true}`)
}

func TestVendorConfigIsCheckedAtLoad(t *testing.T) {
	s := newService(t, nil)
	for entry, want := range map[string]string{
		"use: notion": "constructing adapters.a (use: notion) failed: NotionAdapter: api_key must not be empty",
		"use: airtable, config: {api_key: k, base_id: a/b}":                               "base_id must be",
		"use: airtable, config: {api_key: k, base_id: '${secret:TOKEN}'}":                 "Valid: w",
		"use: gorgias, config: {domain: 'other.example/?', auth: {token: t}}":             "invalid domain",
		"use: parcelpanel, config: {stores: {}}":                                          "stores must not be empty",
		"use: shopify, config: {stores: {eu: {shop_domain: a.example, access_token: t}}}": "invalid shop_domain",
	} {
		s.write("realm.yaml", "{version: 1, adapters: {a: {"+entry+"}}}")
		s.expect([]string{"workflow", "validate", "."}, want)
	}
}

func TestReviewKnowsAVendorsHost(t *testing.T) {
	s := newService(t, nil)
	s.write("realm.yaml", "{version: 1, adapters: {shop: {use: shopify, config: {stores: {eu: {shop_domain: eu.myshopify.com, access_token: '${secret:TOKEN}'}}}}}}")
	s.write("workflow.yaml", "{id: w, name: w, version: 1, services: {s: {adapter: shop}}, steps: {query: {description: a, execution: auto, uses_service: s}}}")
	s.expect([]string{"review", "."}, "PASS", "--allow-net eu.myshopify.com", "--allow-secret TOKEN=eu.myshopify.com")
}

func TestARevealedSecretIsMaskedInAnAdaptersOutput(t *testing.T) {
	s := newService(t, map[string]string{"GET /v1/echo": "200\n\n" + `{"got":"` + serviceToken + `"}`})
	s.expect(strings.Fields("extension call . adapter api --operation echo --policy policy.yaml --reveal-secret TOKEN"), `{"got":"[redacted]"}`, "the secret TOKEN")
}
