package adapters

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/jstext"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

const airtableOrigin = "https://api.airtable.com"

func checkAirtable(config jsonv.Value) string {
	// Any label will do, since a secret's placeholder may stand here.
	if id := config.Get("base_id").Text(); !fits(id, isLabel) && !strings.HasPrefix(id, "<sentinel:") {
		return "base_id must be a base's ID, which starts with 'app'"
	}
	return checkAPIKey(config)
}

func (v *vendorCall) airtable() jsonv.Value {
	v.connect(airtableOrigin, "Authorization", "Bearer "+v.settings.Get("api_key").Text())
	v.dropBasePath()
	table := "/v0/" + url.PathEscape(v.settings.Get("base_id").Text()) + v.segment("table")
	one := func(data jsonv.Value) jsonv.Value { return v.having("id", jsonv.KindString, data) }
	switch v.Method + " " + v.Operation {
	case "fetch get_record":
		return one(v.get(table+v.segment("record_id"), nil))
	case "fetch list_records":
		return v.listRecords(table)
	case "fetch search_records":
		return v.records(v.get(table, v.inView(query{}.withEach("filterByFormula", v.searchFormula()))))
	case "create create_record":
		return one(v.exchange(request{method: http.MethodPost, url: table, once: true, body: v.withTypecast(jsonv.F("fields", v.object("fields")))}))
	case "update update_record":
		return one(v.exchange(request{method: http.MethodPatch, url: table + v.segment("record_id"), body: v.withTypecast(jsonv.F("fields", v.object("fields")))}))
	case "update upsert_record":
		return v.records(v.exchange(request{method: http.MethodPatch, url: table, body: v.withTypecast(
			jsonv.F("records", jsonv.Array(jsonv.Object(jsonv.F("fields", v.object("fields"))))),
			jsonv.F("performUpsert", jsonv.Object(jsonv.F("fieldsToMergeOn", jsonv.Strings(v.texts("fields_to_merge_on"))))),
		)}))
	case "delete delete_records":
		ids := v.texts("record_ids")
		v.require(len(ids) <= 10, "record_ids param must have at most 10 items")
		data := v.records(v.exchange(request{method: http.MethodDelete, url: table + query{}.withEach("records[]", ids...).String()}))
		if slices.ContainsFunc(data.Get("records").Items(), func(record jsonv.Value) bool { return !record.Get("deleted").Truthy() }) {
			v.badReply("has a record that was not deleted")
		}
		return data
	}
	return v.unsupported()
}

func (v *vendorCall) records(data jsonv.Value) jsonv.Value {
	return v.having("records", jsonv.KindArray, data)
}

func (v *vendorCall) withTypecast(fields ...jsonv.Field) jsonv.Value {
	if typecast := v.optional("typecast", jsonv.KindBool); typecast.Truthy() {
		fields = append(fields, jsonv.F("typecast", typecast))
	}
	return jsonv.Object(fields...)
}

func (v *vendorCall) inView(q query) query {
	return q.with("view", v.optional("view", jsonv.KindString)).with("maxRecords", v.optional("max_records", jsonv.KindNumber))
}

func (v *vendorCall) searchFormula() string {
	term := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(v.text("search_term"))
	var finds []string
	for _, field := range v.texts("fields") {
		v.require(!strings.ContainsAny(field, "{}"), "the field name %q cannot go in a formula", field)
		finds = append(finds, `FIND("`+term+`", {`+field+`})`)
	}
	if len(finds) == 1 {
		return finds[0]
	}
	return "OR(" + strings.Join(finds, ",") + ")"
}

func (v *vendorCall) listRecords(table string) jsonv.Value {
	q := v.inView(query{}.with("filterByFormula", v.optional("filter_by_formula", jsonv.KindString))).withEach("fields[]", v.optionalTexts("fields")...)
	for i, order := range v.optional("sort", jsonv.KindArray).Items() {
		field, direction := order.Get("field"), order.Get("direction")
		v.require(field.Text() != "" && (direction.IsNullish() || direction.Text() == "asc" || direction.Text() == "desc"),
			"each item of sort needs a field, and may have the direction 'asc' or 'desc'")
		q = q.with(fmt.Sprintf("sort[%d][field]", i), field).with(fmt.Sprintf("sort[%d][direction]", i), direction)
	}
	offset := v.optional("offset", jsonv.KindString)
	if !v.optional("fetch_all", jsonv.KindBool).Truthy() {
		return v.records(v.get(table, q.with("offset", offset)))
	}
	mostPages, mostBytes := v.bound("max_pages", 3, 10), v.bound("max_bytes", 100_000, 1_000_000)
	var records []jsonv.Value
	for pages := 1; ; pages++ {
		page := v.records(v.get(table, q.with("offset", offset)))
		records, offset = append(records, page.Get("records").Items()...), page.Get("offset")
		all := jsonv.Array(records...)
		result := jsonv.Object(jsonv.F("records", all), jsonv.F("truncated", jsonv.Bool(offset.Text() != "")))
		switch {
		case offset.Text() == "":
			return result
		case pages >= mostPages:
			return result.With(text("truncation_reason", "page_limit"), jsonv.F("offset", offset))
		case jstext.Length(all.String()) > mostBytes:
			return result.With(text("truncation_reason", "byte_limit"), jsonv.F("offset", offset))
		}
	}
}

// bound returns a param that caps a list.
func (v *vendorCall) bound(name string, fallback, most int) int {
	if n, _ := v.optional(name, jsonv.KindNumber).AsNumber(); n >= 1 {
		return int(min(n, float64(most)))
	}
	return fallback
}
