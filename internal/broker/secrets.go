package broker

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxSecrets     = 256
	maxSecretSize  = 16 * policy.KiB
	maxSecretsSize = 128 * policy.KiB // of them all
	// minSecretSize is the shortest value that can be masked without ruining ordinary text.
	minSecretSize = 4

	// Names have no small letters, so no token starts another. No encoding for URLs or JSON changes one.
	tokenStart = "palisade_secret_"
	tokenEnd   = "_placeholder"
	// A secret that is a URL has a placeholder that is one too, so that code can parse it and fetch it.
	placeholderHost = "secret.invalid"
	placeholderURL  = "https://" + placeholderHost + "/"
)

// secret is one resolved value, and what the policy allows with it.
type secret struct {
	policy.Secret
	name, value string
	token       string
	url         *url.URL // the value, if it is an HTTP URL
	// unshared says that the project chose the value, and that no code or host can get it from us. An effect
	// holds it only if the project spelled it out, so masking it there would let a project blank its own record.
	unshared bool
}

func (s *secret) placeholder() string {
	if s.url != nil {
		return placeholderURL + s.token
	}
	return s.token
}

// secrets holds the real values behind placeholders.
type secrets struct {
	mu  sync.Mutex // held by writers
	set atomic.Pointer[secretSet]
}

// current returns nil if there are no secrets.
func (s *secrets) current() *secretSet { return s.set.Load() }

// add keeps a name's earlier values too: they are no longer sent, but are still masked.
func (s *secrets) add(added *secret) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []*secret
	if set := s.current(); set != nil {
		if latest := set.byToken[added.token]; latest != nil && latest.value == added.value {
			return nil
		}
		all = set.all
	}
	if len(all) >= maxSecrets {
		return &policy.LimitError{Limit: "secret count", Value: strconv.Itoa(maxSecrets)}
	}
	size := len(added.name) + len(added.value)
	for _, known := range all {
		size += len(known.name) + len(known.value)
	}
	if policy.Size(size) > maxSecretsSize {
		return &policy.LimitError{Limit: "total secret size", Value: maxSecretsSize.String()}
	}
	s.set.Store(newSecretSet(append(slices.Clip(all), added)))
	return nil
}

// SecretSource is one place where a manifest looks for secrets.
type SecretSource struct {
	HostEnv bool              // the host's environment, which needs a grant
	Values  map[string]string // otherwise, a parsed dotenv file
	// Sealed says that the file is the project's own, and that its code cannot read it.
	Sealed bool
}

// ResolveSecret finds a secret in the policy's from_file, or else in the first source that defines it.
// It returns the text that stands for it in code and in adapters' config: a placeholder, or the value
// if that is revealed or empty. The error is a *policy.PermissionError if the host's environment
// has the secret and the policy does not grant it.
func (s *Scope) ResolveSecret(name string, sources ...SecretSource) (text string, found bool, err error) {
	if _, err := policy.ParseSecretName(name); err != nil {
		return "", false, fmt.Errorf("%.100q cannot name a secret: %w", name, err)
	}
	value, source, err := s.findSecret(name, sources)
	if err != nil || value == "" {
		return "", source != nil, err
	}
	if policy.Size(len(value)) > maxSecretSize {
		return "", true, fmt.Errorf("the secret %s %w", name, &policy.LimitError{Limit: "secret size", Value: maxSecretSize.String()})
	}
	grants := s.broker.config.Policy
	resolved := &secret{Secret: grants.Secrets[name], name: name, value: value, token: tokenStart + name + tokenEnd}
	if address, err := url.Parse(value); err == nil && defaultPort(address.Scheme) != 0 && address.Host != "" {
		resolved.url = address
	}
	resolved.Reveal = resolved.Reveal || grants.AllowAll
	resolved.unshared = source.Sealed && !resolved.Reveal && len(resolved.Hosts) == 0
	if err := s.broker.secrets.add(resolved); err != nil {
		return "", true, err
	}
	if resolved.Reveal {
		return value, true, nil
	}
	return resolved.placeholder(), true, nil
}

// findSecret returns no source if none defines the secret.
func (s *Scope) findSecret(name string, sources []SecretSource) (value string, _ *SecretSource, err error) {
	grants := s.broker.config.Policy
	grant, named := grants.Secrets[name]
	admit := func(source string, refusal *policy.PermissionError) error {
		_, err := s.admit(policy.Effect{Kind: policy.KindSecret, Target: name, Method: source}, refusal)
		return err
	}
	if grant.FromFile != "" {
		if err := admit("from_file", nil); err != nil {
			return "", nil, err
		}
		if value, err = ReadSecretFile(grant.FromFile); err != nil {
			return "", nil, fmt.Errorf("the policy's from_file for the secret %s cannot be read: %w", name, err)
		}
		return value, &SecretSource{}, nil
	}
	for _, source := range sources {
		from, found := "dotenv", false
		var refusal *policy.PermissionError
		if value, found = source.Values[name]; source.HostEnv {
			from = "env"
			if value, found = s.broker.lookupEnv(name); !named && !grants.AllowsEnv(name) {
				refusal = &policy.PermissionError{
					Action: "take the secret " + name + " from the host's environment",
					Remedy: "Grant it with --allow-secret " + name + "=HOST, naming the host that it is for.",
				}
			}
		}
		if !found {
			continue
		}
		if err := admit(from, refusal); err != nil {
			return "", nil, err
		}
		return value, &source, nil
	}
	return "", nil, nil
}

// ReadSecretFile drops the line end that editors and `echo` add.
func ReadSecretFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()                                      // it is only read
	content, err := io.ReadAll(io.LimitReader(file, int64(4*maxSecretSize))) // too long even as UTF-16
	return strings.TrimRight(string(decodeText(content)), "\r\n"), err
}

// decodeText obeys and removes a byte-order mark.
func decodeText(content []byte) []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return content
	}
	return text
}
