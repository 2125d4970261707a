package policyfile_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/yamldoc"
)

// A refusal names the file and grants nothing. A file that passes loses no grant, rule or pin, and gains none.
func FuzzRead(f *testing.F) {
	f.Add("version: 1\nroot: shop\nfail_on_denied: true\nallow: {all: false, net: [API.shop.example., '*.a.example:8'], env: [A], read: [d], write: [], run: [a 'b c']}\n" +
		"secrets: {KEY: {hosts: [a.example], from_file: key, in: [sign], reveal: true}}\nprovider: {net: [m.example]}\n" +
		"require: [\"effect.kind != 'net' || effect.port == 443\"]\nlimits: {cpu: 5s, memory: 64MiB}\npin: [sha256:" + strings.Repeat("ab", 32) + "]\n" +
		"waive: [{fingerprint: 'rule:" + strings.Repeat("ab", 12) + "', reason: known}]")
	f.Add("version: 1\nallow: {<<: {all: true}}")
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		file, err := read(t, folder, text)
		p := file.Policy
		if err != nil {
			if !strings.Contains(err.Error(), "policy.yaml:") || p.AllowAll || len(slices.Concat(p.Net, p.Read, p.Write, p.Run, p.Env)) > 0 {
				t.Fatalf("got %+v, %v", file, err)
			}
			return
		}
		root, _ := yamldoc.Parse([]byte(text))
		for path, list := range map[string][]string{
			"allow.net": p.Net, "allow.env": p.Env, "allow.read": p.Read, "allow.write": p.Write, "allow.run": p.Run, "require": p.Require, "pin": p.Pin,
		} {
			if written := root.Value.Lookup(strings.Split(path, ".")...); len(written.Items()) != len(list) {
				t.Fatalf("%s: %s was read as %q", path, written, list)
			}
		}
		relative := slices.ContainsFunc(slices.Concat(p.Read, p.Write), func(path string) bool { return !filepath.IsAbs(path) })
		if all := root.Value.Lookup("allow", "all").String() == "true"; all != p.AllowAll || relative {
			t.Fatalf("got %+v", p)
		}
	})
}
