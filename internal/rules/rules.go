// Package rules evaluates the CEL rules that a policy requires of every effect.
package rules

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/celexpr"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Rule is a compiled rule. It is safe for concurrent use.
type Rule struct {
	Source  string
	program *celexpr.Program
}

// Compile refuses a rule that could not mean what its author thought: an
// unknown name, a wrong type, or a comparison with a value that never occurs.
func Compile(source string) (Rule, error) {
	program, err := celexpr.Compile(source)
	if err == nil {
		err = check(source)
	}
	return Rule{source, program}, err
}

// Holds reports whether the rule is true of an effect, however a server would read
// its path. An error in any operand counts, even one that CEL would set aside.
func (r Rule) Holds(effect policy.Effect, step string) (bool, error) {
	readings, err := describe(effect)
	if err != nil {
		return false, err
	}
	for _, reading := range readings {
		outcome, err := r.program.Eval(func(name string) (jsonv.Value, error) {
			if name == "step" {
				return jsonv.String(step), nil
			}
			return reading, nil
		})
		if err = cmp.Or(err, outcome.Ignored); err != nil || !outcome.True {
			return false, err
		}
	}
	return true, nil
}

// describe gives every field for every kind, so that no rule trips on a missing one.
func describe(effect policy.Effect) (readings []jsonv.Value, _ error) {
	var scheme, host string
	var port int
	method, places := effect.Method, []string{""}
	switch effect.Kind {
	case policy.KindRead, policy.KindWrite:
		places[0] = effect.Target
	case policy.KindNet:
		address, err := url.Parse(effect.Target)
		if err != nil {
			return nil, errors.New("the request's URL is not valid")
		}
		// One spelling of each part, so that another cannot slip past a rule.
		method, scheme, places = strings.ToUpper(method), address.Scheme, pathReadings(address.Path)
		host, _ = policy.CanonicalHost(address.Hostname())
		port = policy.PortOf(address)
	}
	for _, place := range places {
		readings = append(readings, jsonv.Object(
			jsonv.F("kind", jsonv.String(effect.Kind)), jsonv.F("target", jsonv.String(effect.Target)),
			jsonv.F("method", jsonv.String(method)), jsonv.F("scheme", jsonv.String(scheme)),
			jsonv.F("host", jsonv.String(host)), jsonv.F("port", jsonv.Int(port)),
			jsonv.F("path", jsonv.String(place)), jsonv.F("secrets", jsonv.Strings(effect.Secrets)),
		))
	}
	return readings, nil
}

// pathReadings returns what servers make of a decoded path. Some route it as it stands, some
// resolve its dots, and some first take backslashes for slashes and drop ";parameters".
func pathReadings(decoded string) []string {
	segments := strings.Split(strings.ReplaceAll(decoded, `\`, "/"), "/")
	for i, segment := range segments {
		segments[i], _, _ = strings.Cut(segment, ";")
	}
	return slices.Compact([]string{cmp.Or(decoded, "/"), cleanPath(decoded), cleanPath(strings.Join(segments, "/"))})
}

func cleanPath(decoded string) string {
	clean := path.Clean("/" + decoded)
	if clean != "/" && strings.HasSuffix(decoded, "/") {
		clean += "/"
	}
	return clean
}
