package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// Policy is what the operator grants. The zero Policy grants nothing beyond the
// project's own files.
type Policy struct {
	// AllowAll grants everything below and reveals secrets. Limits, rules and the record stay.
	AllowAll bool
	Read     []string // absolute paths
	Write    []string // absolute paths
	Net      []string // HOST, HOST:PORT or *.DOMAIN
	Env      []string // names of variables
	Run      []string // whole command lines of tool servers
	Secrets  map[string]Secret
	// Dotenv holds the absolute paths of files that a manifest may take secrets from, and no code may read.
	Dotenv []string `json:",omitempty"`
	// FailOnDenied fails an attempt or a load that met a refusal, even one that its code caught.
	FailOnDenied bool
	// Require holds CEL rules. Each must be true of an effect, whatever is granted.
	Require []string
	// Pin, if not empty, holds the hashes of the only projects that may load.
	Pin []string
	// Provider is for a provider module alone. It is not in the hash, since the project's code gets none of it.
	Provider ProviderGrants `json:"-"`
}

// ProviderGrants is what a provider module may do beyond what the project may.
type ProviderGrants struct {
	Net, Env []string // written as in Policy
}

// Secret is what may be done with one secret.
type Secret struct {
	Hosts    []string // that it may be sent to, written as in Net
	In       []string // places besides authentication headers: url, body, header, sign
	Reveal   bool     // code gets the value, not a placeholder
	FromFile string   // holds the value, in place of the project's sources
}

// With returns a policy that has the grants and the restrictions of both, with
// each list in order. Where both name a pin, or a secret's file, p's counts.
func (p Policy) With(other Policy) Policy {
	both := Policy{
		AllowAll: p.AllowAll || other.AllowAll, FailOnDenied: p.FailOnDenied || other.FailOnDenied,
		Read: union(p.Read, other.Read), Write: union(p.Write, other.Write), Net: union(p.Net, other.Net),
		Env: union(p.Env, other.Env), Run: union(p.Run, other.Run), Require: union(p.Require, other.Require),
		Dotenv: union(p.Dotenv, other.Dotenv), Pin: union(p.Pin, nil), Secrets: map[string]Secret{},
		Provider: ProviderGrants{Net: union(p.Provider.Net, other.Provider.Net), Env: union(p.Provider.Env, other.Provider.Env)},
	}
	if len(p.Pin) == 0 {
		both.Pin = union(other.Pin, nil)
	}
	for _, secrets := range []map[string]Secret{p.Secrets, other.Secrets} {
		for name, b := range secrets {
			a := both.Secrets[name]
			both.Secrets[name] = Secret{union(a.Hosts, b.Hosts), union(a.In, b.In), a.Reveal || b.Reveal, cmp.Or(a.FromFile, b.FromFile)}
		}
	}
	return both
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// Hash identifies what the policy says, in whatever order or form it was given.
func (p Policy) Hash() string {
	text, _ := json.Marshal(p.With(Policy{})) // strings and booleans always encode
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}
