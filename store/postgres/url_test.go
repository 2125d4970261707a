package postgres

import (
	"net/url"
	"strings"
	"testing"
)

// Wherever a password is put and whatever it holds, the address that may be shown has none of it. Nothing is dialled.
func FuzzWithoutPassword(f *testing.F) {
	for _, seed := range []string{"plain", "a@b/c?d#e", "a&b", "%zz", "a b", ":"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, middle string) {
		const mark = "SECRET"
		password := mark + middle + mark
		encoded := strings.ReplaceAll(url.QueryEscape(password), "+", "%20")
		for location, want := range map[string]string{
			"postgres://ada:" + password + "@127.0.0.1:1/runs":                                     "",
			"postgres://ada:" + encoded + "@127.0.0.1:1/runs":                                      "postgres://ada@127.0.0.1:1/runs",
			"postgresql://127.0.0.1:1/runs?password=" + encoded + "&sslmode=disable":               "postgresql://127.0.0.1:1/runs?sslmode=disable",
			"postgres://ada@127.0.0.1:1/runs?sslpassword=" + strings.ReplaceAll(password, "=", ""): "", // "&a=b" starts another setting
		} {
			if shown, err := withoutPassword(location); strings.Contains(shown, mark) || want != "" && shown != want {
				t.Fatalf("%q is shown as %q, %v", location, shown, err)
			}
		}
	})
}
