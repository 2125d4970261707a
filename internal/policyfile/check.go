package policyfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Check holds a policy that was written in Go to the rules of a file, and returns
// it in the same form. Its relative paths start at the working folder.
func Check(p policy.Policy) (policy.Policy, error) {
	var first error
	each := func(field string, parse parser, values ...string) (parsed []string) {
		for _, value := range values {
			understood, err := parse(value)
			if err != nil {
				first = cmp.Or(first, fmt.Errorf("'%s' in Policy.%s is invalid. %w", value, field, err))
			}
			parsed = append(parsed, understood)
		}
		return parsed
	}
	path := func(text string) (string, error) { return policy.ParsePath(text, "") }

	p.Read, p.Write, p.Dotenv = each("Read", path, p.Read...), each("Write", path, p.Write...), each("Dotenv", path, p.Dotenv...)
	p.Net, p.Env = each("Net", policy.ParseHost, p.Net...), each("Env", policy.ParseEnv, p.Env...)
	p.Provider.Net, p.Provider.Env = each("Provider.Net", policy.ParseHost, p.Provider.Net...), each("Provider.Env", policy.ParseEnv, p.Provider.Env...)
	p.Run, p.Require, p.Pin = each("Run", policy.ParseCommand, p.Run...), each("Require", parseRule, p.Require...), each("Pin", parsePin, p.Pin...)
	p.Secrets = maps.Clone(p.Secrets)
	for _, name := range slices.Sorted(maps.Keys(p.Secrets)) {
		each("Secrets", policy.ParseSecretName, name)
		s := p.Secrets[name]
		s.Hosts, s.In = each("Secrets", policy.ParseHost, s.Hosts...), each("Secrets", parsePlace, s.In...)
		if s.FromFile != "" {
			s.FromFile = each("Secrets", path, s.FromFile)[0]
		}
		p.Secrets[name] = s
	}
	return p, first
}
