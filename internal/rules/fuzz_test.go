package rules_test

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/rules"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// No rule holds on an error, and no spelling of a path gets past a rule on its start.
func FuzzRules(f *testing.F) {
	f.Add("effect.kind != 'net' || effect.secrets[1] == step", "public/..%2Fadmin/a")
	f.Add("effect.port % 0 == 1 || effect.path.matches('^/a')", "/admin/a;b?c")
	notAdmin, err := rules.Compile("!effect.path.startsWith('/admin/')")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, source, rest string) {
		effect := policy.Effect{Kind: policy.KindNet, Method: "GET", Target: "https://shop.example/" + rest}
		if rule, err := rules.Compile(source); err == nil {
			if holds, err := rule.Holds(effect, "pay"); holds && err != nil {
				t.Fatalf("it holds, with %v", err)
			}
		}
		if address, err := url.Parse(effect.Target); err == nil && strings.HasPrefix(path.Clean(address.Path), "/admin/") {
			if holds, _ := notAdmin.Holds(effect, ""); holds {
				t.Fatalf("%s is let through", effect.Target)
			}
		}
	})
}
