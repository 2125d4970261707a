package adapters

import (
	"net/http"
	"slices"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

const (
	notionOrigin  = "https://api.notion.com"
	notionVersion = "2026-03-11"
	maxBlocks     = 100
)

func (v *vendorCall) notion() jsonv.Value {
	v.connect(notionOrigin, "Authorization", "Bearer "+v.settings.Get("api_key").Text())
	v.dropBasePath()
	v.base += "/v1"
	v.header.Set("Notion-Version", notionVersion)
	one := func(r request) jsonv.Value { return v.having("id", jsonv.KindString, v.exchange(r)) }
	several := func(r request) jsonv.Value { return v.having("results", jsonv.KindArray, v.exchange(r)) }
	properties := func() string {
		return query{}.withEach("filter_properties", v.optionalTexts("filter_properties")...).String()
	}
	switch v.Method + " " + v.Operation {
	case "fetch get_page":
		return one(request{method: http.MethodGet, url: "/pages" + v.segment("page_id") + properties()})
	case "fetch list_block_children":
		q := query{}.with("start_cursor", v.optional("start_cursor", jsonv.KindString)).with("page_size", v.optional("page_size", jsonv.KindNumber))
		return several(request{method: http.MethodGet, url: "/blocks" + v.segment("block_id") + "/children" + q.String()})
	case "fetch query_data_source":
		path := "/data_sources" + v.segment("data_source_id") + "/query" + properties()
		return several(request{method: http.MethodPost, url: path, body: v.paged("filter", "sorts", "in_trash")})
	case "fetch search":
		filter := v.optional("filter", jsonv.KindObject)
		v.require(filter.IsZero() || filter.Get("property").Text() == "object" && isOneOf(filter.Get("value"), "page", "database", "data_source"),
			"filter needs the property 'object', and the value 'page', 'database' or 'data_source'")
		return several(request{method: http.MethodPost, url: "/search", body: v.paged("query", "filter", "sort")})
	case "create create_page":
		children := v.optional("children", jsonv.KindArray)
		v.require(len(children.Items()) <= maxBlocks, "children param must have at most %d items", maxBlocks)
		v.require(children.IsZero() || v.Params.Get("markdown").IsNullish(), "children and markdown are mutually exclusive")
		body := jsonv.Object(jsonv.F("parent", v.parent())).With(withoutNulls(v.given("properties", "children", "markdown", "icon", "cover"))...)
		return one(request{method: http.MethodPost, url: "/pages", body: body, once: true})
	case "create append_block_children":
		path := "/blocks" + v.segment("block_id") + "/children"
		v.checkAppend()
		return several(request{method: http.MethodPatch, url: path, body: jsonv.Object(withoutNulls(v.given("children", "position"))...), once: true})
	case "update update_page":
		v.require(v.Params.Get("archived").IsZero(), "'archived' is no longer supported; use 'in_trash'")
		// A null icon or cover removes it.
		body := jsonv.Object(withoutNulls(v.given("properties", "in_trash", "is_locked"))...).With(v.given("icon", "cover").Fields()...)
		return one(request{method: http.MethodPatch, url: "/pages" + v.segment("page_id"), body: body})
	case "delete delete_block":
		return one(request{method: http.MethodDelete, url: "/blocks" + v.segment("block_id")})
	}
	return v.unsupported()
}

// paged returns the body of a request for a list.
func (v *vendorCall) paged(names ...string) jsonv.Value {
	return jsonv.Object(withoutNulls(v.given(append(names, "start_cursor", "page_size")...))...)
}

func withoutNulls(object jsonv.Value) []jsonv.Field {
	return slices.DeleteFunc(slices.Clone(object.Fields()), func(field jsonv.Field) bool { return field.Value.IsNullish() })
}

func isOneOf(value jsonv.Value, words ...string) bool { return slices.Contains(words, value.Text()) }

func (v *vendorCall) parent() jsonv.Value {
	parent := v.object("parent")
	for _, key := range []string{"page_id", "data_source_id", "workspace"} {
		if value := parent.Get(key); value.Truthy() {
			return jsonv.Object(text("type", key), jsonv.F(key, value))
		}
	}
	v.require(false, "parent param needs page_id, data_source_id or 'workspace: true'")
	return parent
}

func (v *vendorCall) checkAppend() {
	children := v.Params.Get("children").Items()
	v.require(len(children) > 0 && len(children) <= maxBlocks, "children param must be an array of 1 to %d blocks", maxBlocks)
	v.require(!slices.ContainsFunc(children, func(block jsonv.Value) bool { return block.Get("type").Text() == "" }), "each of children needs a type")
	position := v.optional("position", jsonv.KindObject)
	kind := position.Get("type")
	v.require(position.IsZero() || isOneOf(kind, "start", "end") || isOneOf(kind, "after_block") && position.Lookup("after_block", "id").Text() != "",
		"position.type must be 'start', 'end', or 'after_block' with after_block.id")
}
