package adapters

import (
	"strings"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

const parcelPanelOrigin = "https://open.parcelwill.com"

func checkParcelPanel(config jsonv.Value) string {
	return checkStores(config, func(key jsonv.Value) string {
		if key.Text() == "" {
			return "api_key must not be empty"
		}
		return ""
	})
}

func (v *vendorCall) parcelPanel() jsonv.Value {
	const path = "/api/v2/tracking/order"
	v.connect(parcelPanelOrigin, "X-Parcelpanel-Api-Key", v.store().Text())
	switch v.Method + " " + v.Operation {
	case "fetch get_tracking":
		// Shopify shows an order as #1030.
		return v.get(path, query{}.withEach("order_number", strings.TrimPrefix(strings.TrimSpace(v.text("order_number")), "#")))
	case "fetch get_tracking_by_id":
		id := v.Params.Get("order_id").Text()
		if id == "" {
			id = v.id("order_id")
		}
		return v.get(path, query{}.withEach("order_id", id))
	}
	return v.unsupported()
}
