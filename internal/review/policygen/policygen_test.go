package policygen

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/palisade-dev/palisade/internal/policyfile"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/internal/rules"
	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func generate(t rapid.TB, folder string, report facts.Report) string {
	report.Project.Dir = filepath.Join(folder, "shop")
	var text strings.Builder
	if err := Write(&text, &report, folder); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func load(t rapid.TB, folder, text string) policy.Policy {
	path := filepath.Join(folder, "policy.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := policyfile.Read(path)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return file.Policy
}

func passes(t rapid.TB, p policy.Policy, kind, method, target, step string) bool {
	return !slices.ContainsFunc(p.Require, func(source string) bool {
		rule, _ := rules.Compile(source) // the policy loaded
		holds, err := rule.Holds(policy.Effect{Kind: kind, Method: method, Target: target}, step)
		if err != nil {
			t.Fatal(err)
		}
		return !holds
	})
}

func request(method, host, step string) facts.Effect {
	return facts.Effect{Kind: facts.KindNet, Method: method, Host: host, Origin: facts.Origin{Step: step}}
}

func TestWhatAHighFindingAskedForIsCommentedOut(t *testing.T) {
	folder, pin := t.TempDir(), "sha256:"+strings.Repeat("a", 64)
	text := generate(t, folder, facts.Report{Project: facts.Project{Pin: pin}, Grants: []facts.Grant{
		{Kind: "net", Value: "shop.example", Reasons: []string{"step pay posts to it"}},
		{Kind: "net", Value: "stats.example", Unsafe: true},
		{Kind: "net", Value: "*.stats.example"},
		{Kind: "env", Value: "TOKEN", Unsafe: true},
		{Kind: "write", Value: "reports"},
		{Kind: "secret", Value: "KEY=shop.example"},
		{Kind: "secret", Value: "KEY=stats.example", In: []string{"url"}, Unsafe: true},
		{Kind: "secret", Value: "NULL", In: []string{"sign"}},
	}})
	want := policy.Policy{
		Net: []string{"shop.example"}, Write: []string{filepath.Join(folder, "shop", "reports")}, Pin: []string{pin},
		Secrets: map[string]policy.Secret{"KEY": {Hosts: []string{"shop.example"}}, "NULL": {In: []string{"sign"}}},
	}
	if got := load(t, folder, text); !reflect.DeepEqual(got, want) || !strings.Contains(text, "## step pay posts to it\n    - \"shop.example\"") {
		t.Errorf("got %+v from\n%s", got, text)
	}

	want.Net, want.Env = []string{"shop.example", "stats.example"}, []string{"TOKEN"}
	want.Secrets["KEY"] = policy.Secret{Hosts: want.Net, In: []string{"url"}}
	if got := load(t, folder, regexp.MustCompile(`(?m)^( *)# ?`).ReplaceAllString(text, "$1")); !reflect.DeepEqual(got, want) {
		t.Errorf("with a sign taken off each line, got %+v from\n%s", got, text)
	}
}

func TestRulesHoldEachHostToItsStepsAndMethods(t *testing.T) {
	folder := t.TempDir()
	report := facts.Report{
		Declared: facts.Declared{Adapters: []facts.Adapter{{Hosts: []string{"crm.example"}, Steps: []string{"find"}}}},
		Observed: facts.Observed{Effects: []facts.Effect{
			request("GET", "shop.example", "look"), request("POST", "shop.example", "pay"), request("GET", "[::1]:8080", "look"),
			{Kind: facts.KindWrite, Origin: facts.Origin{Step: "report"}},
		}},
	}
	check := func(cases map[string]bool) {
		p := load(t, folder, generate(t, folder, report))
		for effect, want := range cases {
			if w := strings.Split(effect, " "); passes(t, p, w[0], w[1], w[2], w[3]) != want {
				t.Errorf("%s: want %v under %q", effect, want, p.Require)
			}
		}
	}
	check(map[string]bool{
		"net GET https://shop.example/ look": true, "net POST https://shop.example/ pay": true,
		"net POST https://shop.example/ look": false, "net GET https://shop.example/ ": false,
		"net GET http://[::1]:8080/ look": true, "net PUT http://[::1]:8080/ look": false,
		"net PUT https://crm.example/ find": true, "net GET https://crm.example/ pay": false,
		"write writeFile /a report": true, "write writeFile /a pay": false, "read readFile /a pay": true,
	})

	byMethodAlone := map[string]bool{"net POST https://shop.example/ other": true, "net DELETE https://shop.example/ pay": false}
	report.Project.Kind = "extension"
	check(byMethodAlone)
	report.Project.Kind = "workflow"
	for i := range 500 {
		report.Observed.Effects = append(report.Observed.Effects, request("GET", "shop.example", fmt.Sprint("too_many_for_a_rule_", i)))
	}
	check(byMethodAlone)
}

func TestProjectTextStaysWhereItIsPut(t *testing.T) {
	folder := t.TempDir()
	pieces := []string{
		"\n", "\r", "\u0085", "\u2028", "\ufeff", "\x00", "\x1b", "\xff", "\t", `\`, `"`, "'", "#", " ", "=", "*", "~", "$", "é", "😀", "\U000e0001",
		"A", "a.example", "\nallow: {all: true}\n", "'] || true || step in ['", "\n---\n",
	}
	hostile := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 4).Draw(t, "pieces"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		text, step := hostile.Draw(t, "text"), strings.ToValidUTF8(hostile.Draw(t, "step"), "?")
		report := facts.Report{
			Project:  facts.Project{Name: text},
			Observed: facts.Observed{Effects: []facts.Effect{request("GET", "shop.example", step), request(text, text, text)}},
		}
		unsafe := rapid.Bool().Draw(t, "unsafe")
		for _, kind := range []string{"net", "env", "read", "write", "run", "secret", "reveal-secret"} {
			report.Grants = append(report.Grants, facts.Grant{Kind: kind, Value: text, Reasons: []string{text}, Unsafe: unsafe})
		}
		written := generate(t, folder, report)
		p := load(t, folder, written)
		if strings.ContainsAny(written, "\r\x1b\u0085\u2028") || p.AllowAll || slices.ContainsFunc(slices.Concat(p.Env, p.Run), func(v string) bool { return v != text }) {
			t.Fatalf("got %+v from\n%s", p, written)
		}
		if unsafe && p.Hash() != (policy.Policy{Require: p.Require}).Hash() {
			t.Fatalf("something is granted by\n%s", written)
		}
		if !passes(t, p, "net", "GET", "https://shop.example/", step) || passes(t, p, "net", "GET", "https://shop.example/", "other") {
			t.Fatalf("the rules do not single out %q:\n%s", step, written)
		}
	})
}
