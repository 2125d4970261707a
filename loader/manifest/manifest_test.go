package manifest

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRefusals(t *testing.T) {
	const v = "version: 1\n"
	slack := func(config string) string {
		return v + "notifiers: {slack_gate: {type: slack, config: {" + config + "}}}"
	}
	for source, want := range map[string]string{
		"":                                           "is invalid:\n  manifest: must be object",
		"a: [":                                       "is not valid YAML: ",
		"adapters: {}":                               "manifest: must have required property 'version'",
		"version: '1'":                               "manifest/version: must be equal to constant (line 1)",
		v + "adapter: {}":                            "manifest: unknown key 'adapter' (line 2)",
		v + "handlers:\n  h:\n    uses: x":           "manifest/handlers/h: unknown key 'uses' (line 4)",
		v + "handlers: [a]":                          "manifest/handlers: must be object",
		v + "secrets: {sources: []}":                 "manifest/secrets/sources: must NOT have fewer than 1 items",
		v + "secrets: {sources: [env, vault]}":       "manifest/secrets/sources/1: must be equal to one of the allowed values",
		v + "secrets: {dotenv: '${secret:X}'}":       "secrets.dotenv: '${secret:X}' is not allowed here",
		v + "handlers: {h: {}}":                      "handlers.h needs 'use:'",
		v + "processors: {p: {use: http}}":           "processors.p — there is no built-in catalog for processors;",
		v + "adapters: {a: {use: crm}}":              "adapters.a — unknown catalog adapter 'crm'. Valid catalog names (realm v0.46.0): github,",
		v + "adapters: {a: {use: mock, config: {}}}": "catalog adapter 'mock' takes no config",
		v + "adapters: {a: {use: http, config: {l: ['${secret:low} x']}}}":                      "adapters.a.config.l[0]: malformed secret reference '${secret:low}'",
		v + "adapters: {a: {use: http, config: {k: '${secret:OPEN'}}}":                          "malformed secret reference '${secret:OPEN'",
		v + "adapters: {a: {use: http, config: {k: '${secretX}'}}}":                             "malformed secret reference '${secretX}'",
		v + "notifiers: {slack_gate: {type: mail, config: {}}}":                                 "manifest/notifiers/slack_gate/type: must be equal to constant",
		slack("events_port: '80'"):                                                              "manifest/notifiers/slack_gate/config/events_port: must be integer",
		slack("events_port: 80"):                                                                "'events_port' requires 'signing_secret'",
		slack("app_token: a"):                                                                   "'app_token' (Socket Mode) requires 'bot_token'",
		slack("signing_secret: a"):                                                              "'signing_secret' (Events API) requires 'events_port'",
		slack("signing_secret: a, events_port: 1, app_token: a, bot_token: b"):                  "are mutually exclusive",
		v + "adapters: {a: {use: http, config: '" + strings.Repeat("${secret:A}", 1001) + "'}}": "at most 1000 secret references",
	} {
		if _, err := Parse("/p/realm.yaml", []byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", source, err, want)
		}
	}
}

func TestFill(t *testing.T) {
	m, err := Parse("/p/realm.yaml", []byte(`
version: 1
processors:
handlers:
  h:
    use: lib/h.ts#make
    config: {'${secret:K}': ['${secret:B}-${secret:A}', 7], price: '$$5 $${secret:A} ${OTHER} $'}
`))
	if err != nil {
		t.Fatal(err)
	}
	h := m.Entries[0]
	const want = `{"${secret:K}":["${secret:A}$$-a",7],"price":"$5 ${secret:A} ${OTHER} $"}`
	if got := h.Fill(map[string]string{"A": "a", "B": "${secret:A}$$"}).String(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if h.File != "lib/h.ts" || h.Export != "make" || !slices.Equal(m.SecretNames(), []string{"A", "B"}) {
		t.Errorf("got %+v with secrets %v", h, m.SecretNames())
	}
}

func TestDoubledDollarsKeepAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"$", "{secret:A}", "{secret", "}", "x"})).Draw(t, "pieces"), "")
		if got, malformed := expand(strings.ReplaceAll(text, "$", "$$"), nil); got != text || malformed != "" {
			t.Fatalf("%q gives %q, %q", text, got, malformed)
		}
	})
}
