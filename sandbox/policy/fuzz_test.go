package policy

import (
	"slices"
	"strings"
	"testing"
)

// A grant has one spelling, and a plain one covers no other host. What a refusal suggests is accepted, and works.
func FuzzHosts(f *testing.F) {
	f.Add("API.example.com.", "api.example.com", uint16(443))
	f.Add("*.bücher.example:8080", "a.xn--bcher-kva.example", uint16(8080))
	f.Add("[::ffff:127.0.0.1]:80", "１２７.0.0.1", uint16(80))
	f.Add("0", "0\x97", uint16(39))
	f.Add("0x7f.1", "[::1]", uint16(1))
	f.Fuzz(func(t *testing.T, grant, host string, number uint16) {
		port := max(1, int(number))
		name, nameErr := CanonicalHost(host)
		if nameErr == nil {
			if again, err := CanonicalHost(name); again != name {
				t.Fatalf("%q becomes %q, and then %q, %v", host, name, again, err)
			}
			if suggested, err := ParseHost(HostGrant(host, port)); err != nil || !MatchHost([]string{suggested}, host, port) {
				t.Fatalf("%q does not allow it: %v", HostGrant(host, port), err)
			}
		}
		matches := MatchHost([]string{grant}, host, port)
		canonical, err := ParseHost(grant)
		if err != nil || nameErr != nil {
			if matches {
				t.Fatal("a malformed grant or host matches")
			}
			return
		}
		if again, err := ParseHost(canonical); again != canonical || matches != MatchHost([]string{canonical}, name, port) {
			t.Fatalf("%q becomes %q, and then %q, %v", grant, canonical, again, err)
		}
		if matches && !strings.HasPrefix(canonical, wildcard) && !strings.Contains(canonical, name) {
			t.Fatalf("%q covers %q", canonical, name)
		}
	})
}

// The line that is suggested for some words allows those words and no others.
func FuzzCommands(f *testing.F) {
	f.Add(`npx -y "a b" 'c"d' ""`, `it's "*"`)
	f.Add("0", "\xa4")
	f.Fuzz(func(t *testing.T, line, word string) {
		words, _ := splitCommand(line)
		longer := append(slices.Clone(words), word)
		p := Policy{Run: []string{JoinCommand(longer)}}
		if !p.AllowsRun(longer) || p.AllowsRun(words) || (Policy{Run: []string{line}}).AllowsRun(longer) {
			t.Fatalf("%q, for %q", p.Run, longer)
		}
	})
}

// A limit is positive, and reads back from the way that messages print it.
func FuzzSizesAndDurations(f *testing.F) {
	for _, seed := range []string{"64MiB", "1.5 gb", "0x1p4b", "NaNb", "1e3KB", "1h30m", "0.5ns"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var size, again Size
		if size.Set(text) == nil && (size < 1 || again.Set(size.String()) != nil || again != size) {
			t.Fatalf("%d is printed as %s, and read as %d", size, size, again)
		}
		if d, err := ParseDuration(text); err == nil {
			if again, _ := ParseDuration(d.String()); d <= 0 || again != d {
				t.Fatalf("%d is read again as %d", d, again)
			}
		}
	})
}
