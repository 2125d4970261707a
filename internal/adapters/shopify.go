package adapters

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

const shopifyVersion = "2024-04"

// graphQLMutation finds where an operation can start. A false match only forgoes a retry.
var graphQLMutation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(?:^|\})[\s,]*mutation\b`) })

func checkShopify(config jsonv.Value) string {
	isVersion := func(text string) bool {
		_, err := time.Parse("2006-01", text)
		return err == nil
	}
	isShop := func(domain string) bool {
		name, found := strings.CutSuffix(domain, ".myshopify.com")
		return found && isLabel(name)
	}
	if version := config.Get("api_version"); !version.IsNullish() && !fits(version.Text(), isVersion) {
		return "invalid api_version"
	}
	return checkStores(config, func(store jsonv.Value) string {
		switch {
		case !fits(store.Get("shop_domain").Text(), isShop):
			return "invalid shop_domain (it must be NAME.myshopify.com, and revealed if it is a secret)"
		case store.Get("access_token").Text() == "":
			return "access_token must not be empty"
		}
		return ""
	})
}

func shopifyOrigins(config jsonv.Value) (origins []string) {
	for _, store := range config.Get("stores").All() {
		origins = append(origins, "https://"+store.Get("shop_domain").Text())
	}
	return origins
}

func (v *vendorCall) shopify() jsonv.Value {
	if v.Method != "fetch" || v.Operation != "query" {
		return v.unsupported()
	}
	store, source := v.store(), v.text("query")
	v.connect("https://"+store.Get("shop_domain").Text(), "X-Shopify-Access-Token", store.Get("access_token").Text())
	data := v.exchange(request{
		method: http.MethodPost, url: "/admin/api/" + cmp.Or(v.settings.Get("api_version").Text(), shopifyVersion) + "/graphql.json",
		body: jsonv.Object(withoutNulls(v.given("query", "variables"))...), once: graphQLMutation().MatchString(source),
	})
	if problems := data.Get("errors").Items(); len(problems) > 0 && problems[0].Lookup("extensions", "code").Text() == "THROTTLED" {
		throttled := newError(engine.CodeRateLimited, "SERVICE", engine.ActionWaitAndProceed, "Shopify GraphQL rate limited")
		throttled.Retryable, throttled.RetryAfter = true, new(2.0)
		v.fail(throttled)
	}
	return data
}
