// Package policyfile reads an operator's policy file. Every mistake in one is an
// error, since a part that was passed over could be a restriction.
package policyfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/internal/rules"
	"github.com/palisade-dev/palisade/internal/yamldoc"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// File is what a policy file says.
type File struct {
	Policy policy.Policy
	Root   string        // absolute, or empty
	Limits policy.Limits // zero where the file is silent
	// Waivers holds, by a review finding's fingerprint, the reason for accepting it.
	Waivers map[string]string
}

// Read reads the file at path. Relative paths in it start at its folder.
func Read(path string) (File, error) {
	data, err := readBounded(path)
	if err != nil {
		return File{}, fmt.Errorf("Cannot read the policy file: %w", err)
	}
	r := &reader{path: path}
	document, err := yamldoc.Parse(data)
	if syntax, ok := errors.AsType[*yamldoc.Error](err); ok {
		r.fail(field{Node: yamldoc.Node{Position: syntax.Position}}, "%s", syntax.Reason)
		return File{}, r.err
	}
	file := r.file(field{Node: document})
	if r.err != nil {
		return File{}, r.err
	}
	return file, nil
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return io.ReadAll(io.LimitReader(file, yamldoc.MaxFileBytes+1))
}

func (r *reader) file(top field) (f File) {
	p := &f.Policy
	path := func(text string) (string, error) { return policy.ParsePath(text, filepath.Dir(r.path)) }
	if top.Value.Kind() != jsonv.KindObject {
		r.fail(top, "A policy is a map that starts with 'version: 1'.")
	}
	r.keys(top, keys{
		"version": func(n field) {
			if version, _ := n.Value.AsNumber(); version != 1 {
				r.fail(n, "It must be the number 1, the only version that this release reads.")
			}
		},
		"root":           func(n field) { f.Root = r.text(n, path) },
		"fail_on_denied": func(n field) { p.FailOnDenied = r.boolean(n) },
		"allow": func(n field) {
			r.keys(n, keys{
				"all":    func(n field) { p.AllowAll = r.boolean(n) },
				"read":   func(n field) { p.Read = r.list(n, path) },
				"write":  func(n field) { p.Write = r.list(n, path) },
				"dotenv": func(n field) { p.Dotenv = r.list(n, path) },
				"net":    func(n field) { p.Net = r.list(n, policy.ParseHost) },
				"env":    func(n field) { p.Env = r.list(n, policy.ParseEnv) },
				"run":    func(n field) { p.Run = r.list(n, policy.ParseCommand) },
			})
		},
		"provider": func(n field) {
			r.keys(n, keys{
				"net": func(n field) { p.Provider.Net = r.list(n, policy.ParseHost) },
				"env": func(n field) { p.Provider.Env = r.list(n, policy.ParseEnv) },
			})
		},
		"secrets": func(n field) { p.Secrets = r.secrets(n, path) },
		"require": func(n field) { p.Require = r.list(n, parseRule) },
		"limits":  func(n field) { f.Limits = r.limits(n) },
		"waive":   func(n field) { f.Waivers = r.waivers(n) },
		"pin": func(n field) {
			if p.Pin = r.list(n, parsePin); len(p.Pin) == 0 {
				r.fail(n, "It is empty. Add what 'realm hash PATH' prints, or remove the key.")
			}
		},
	})
	if !top.Get("version").Present() {
		r.fail(top, "'version: 1' is missing.")
	}
	return f
}

func (r *reader) secrets(n field, path parser) map[string]policy.Secret {
	secrets := map[string]policy.Secret{}
	for _, entry := range r.entries(n) {
		if _, err := policy.ParseSecretName(entry.Key); err != nil {
			r.fail(entry, "%v", err)
		}
		var s policy.Secret
		r.keys(entry, keys{
			"hosts":     func(n field) { s.Hosts = r.list(n, policy.ParseHost) },
			"in":        func(n field) { s.In = r.list(n, parsePlace) },
			"reveal":    func(n field) { s.Reveal = r.boolean(n) },
			"from_file": func(n field) { s.FromFile = r.text(n, path) },
		})
		secrets[entry.Key] = s
	}
	return secrets
}

func (r *reader) waivers(n field) map[string]string {
	if n.Value.Kind() != jsonv.KindArray {
		r.fail(n, "It must be a list of maps, each with a fingerprint and a reason, not %s.", n.Value.Kind())
	}
	waivers := map[string]string{}
	for _, item := range n.Items() {
		entry := field{item, n.name}
		var fingerprint, reason string
		r.keys(entry, keys{
			"fingerprint": func(n field) { fingerprint = r.text(n, parseFingerprint) },
			"reason": func(n field) {
				reason = r.text(n, func(text string) (string, error) { return strings.TrimSpace(text), nil })
			},
		})
		if fingerprint == "" || reason == "" {
			r.fail(entry, "A waiver needs both a 'fingerprint' and a 'reason'.")
		} else if waivers[fingerprint] != "" {
			r.fail(entry, "%s is waived twice.", fingerprint)
		}
		waivers[fingerprint] = reason
	}
	return waivers
}

func parseFingerprint(text string) (string, error) {
	rule, digits, _ := strings.Cut(text, ":")
	if rule == "" || len(digits) != 24 || strings.Trim(digits, "0123456789abcdef") != "" {
		return "", errors.New("Write what 'realm review' prints: a rule, a colon and 24 hexadecimal digits.")
	}
	return text, nil
}

func (r *reader) limits(n field) (limits policy.Limits) {
	duration := func(into *time.Duration) func(field) {
		return func(n field) {
			var err error
			if *into, err = policy.ParseDuration(n.Value.Text()); err != nil {
				r.fail(n, "%v", err)
			}
		}
	}
	size := func(into *policy.Size) func(field) {
		return func(n field) {
			if into.Set(n.Value.Text()) != nil {
				r.fail(n, "Write a positive number and a unit, such as 512KiB or 64MiB.")
			}
		}
	}
	r.keys(n, keys{
		"load_time": duration(&limits.LoadTime), "cpu": duration(&limits.CPU), "run_time": duration(&limits.RunTime),
		"memory": size(&limits.Memory), "output": size(&limits.Output),
	})
	return limits
}

func parsePlace(place string) (string, error) {
	places := []string{policy.InURL, policy.InBody, policy.InHeader, policy.InSign}
	if !slices.Contains(places, place) {
		return "", fmt.Errorf("Write one of %s.", strings.Join(places, ", "))
	}
	return place, nil
}

func parseRule(source string) (string, error) {
	_, err := rules.Compile(source)
	return strings.TrimSpace(source), err
}

func parsePin(text string) (string, error) {
	pin := strings.ToLower(text)
	if digits, ok := strings.CutPrefix(pin, "sha256:"); !ok || len(digits) != 64 || strings.Trim(digits, "0123456789abcdef") != "" {
		return "", errors.New("Write what 'realm hash PATH' prints: sha256: and 64 hexadecimal digits.")
	}
	return pin, nil
}
