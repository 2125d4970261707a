package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// The built-in providers.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// Config is the operator's choice of a model. Keys come from the environment.
type Config struct {
	// Provider is empty to go by the keys that are set.
	Provider, Model string
	// BaseURL is a server that speaks OpenAI's protocol, and StrictBaseURL says that it enforces schemas.
	BaseURL       string
	StrictBaseURL bool
	// MaxReply limits the body of one reply.
	MaxReply policy.Size
}

const envFileHint = "A project's .env is not read for this; name a file with --env-file."

func variable(provider, suffix string) string { return strings.ToUpper(provider) + suffix }
func getenv(name string) string               { return strings.TrimSpace(os.Getenv(name)) }
func keyOf(provider string) string            { return getenv(variable(provider, "_API_KEY")) }

// New returns the provider that config names, or says what is missing. It sends nothing.
func New(config Config) (Provider, error) {
	config.Model = strings.TrimSpace(config.Model)
	name, err := config.choose()
	if err != nil {
		return nil, err
	}
	if config.BaseURL != "" && name != OpenAI {
		return nil, errors.New("--base-url is only supported with --provider openai and OPENAI_API_KEY; for Anthropic, set ANTHROPIC_BASE_URL.")
	}
	if config.Model == "" {
		return nil, errors.New("--model is required: realm has no default model. Name one that your provider offers.")
	}
	key := keyOf(name)
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, fmt.Errorf("%s holds a line break or another character that no key has.", variable(name, "_API_KEY"))
	}
	var speaks protocol = anthropic{model: config.Model}
	if name == OpenAI {
		speaks = openAI{model: config.Model, compatible: config.BaseURL != "", enforces: config.StrictBaseURL}
	}
	base, err := config.base(name, speaks.home(), key)
	if err != nil {
		return nil, err
	}
	return &hosted{name: name, protocol: speaks, client: &client{
		url: base.JoinPath(speaks.path()).String(), header: speaks.header(key), key: key, maxReply: config.MaxReply,
	}}, nil
}

func (c Config) choose() (string, error) {
	name := c.Provider
	// A prompt meant for Claude must not go to OpenAI just because its key is set.
	forClaude := strings.HasPrefix(c.Model, "claude") && c.BaseURL == "" && (keyOf(Anthropic) != "" || getenv("OPENAI_BASE_URL") == "")
	switch noKey := keyOf(OpenAI) == "" && keyOf(Anthropic) == ""; {
	case noKey && name == "":
		return "", errors.New("realm agent requires an LLM API key. Set OPENAI_API_KEY or ANTHROPIC_API_KEY. " + envFileHint)
	case noKey:
		return "", fmt.Errorf("realm agent requires an LLM API key. Set %s. %s", variable(name, "_API_KEY"), envFileHint)
	case name != "" && keyOf(name) == "":
		return "", fmt.Errorf("--provider %s was given, but %s is not set or is empty. %s", name, variable(name, "_API_KEY"), envFileHint)
	case name != "":
		return name, nil
	case forClaude && keyOf(Anthropic) == "":
		return "", fmt.Errorf("--model %s is one of Anthropic's, but ANTHROPIC_API_KEY is not set or is empty. %s", c.Model, envFileHint)
	case forClaude || keyOf(OpenAI) == "":
		return Anthropic, nil
	}
	return OpenAI, nil
}

// base returns the address that the key will be sent to. Its errors do not quote the address, which may hold a password.
func (c Config) base(provider, home, key string) (*url.URL, error) {
	source := variable(provider, "_BASE_URL")
	paired := getenv(source)
	if c.BaseURL != "" {
		source = "--base-url"
	}
	base, err := url.Parse(cmp.Or(c.BaseURL, paired, home))
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, fmt.Errorf("%s must be an http or https URL, such as http://127.0.0.1:8099/v1.", source)
	case base.User != nil:
		return nil, fmt.Errorf("%s must not hold a user name or a password.", source)
	case !issuedByProvider(key) || broker.IsLoopback(base.Hostname()):
		return base, nil
	case base.Scheme != "https":
		return nil, fmt.Errorf("%s would send %s to %s unencrypted. Use https, or a key of that server's own.",
			source, variable(provider, "_API_KEY"), base.Host)
	case c.BaseURL != "" && c.BaseURL != paired && !strings.HasSuffix(base.Hostname(), ".openai.com"):
		return nil, fmt.Errorf("--base-url would send the key that OpenAI issued to %s. Set OPENAI_API_KEY to that server's own key, "+
			"or, if it is your gateway to OpenAI, set OPENAI_BASE_URL to it.", base.Host)
	}
	return base, nil
}

// issuedByProvider tells a key of OpenAI or Anthropic from a placeholder, or another server's key.
func issuedByProvider(key string) bool {
	for _, prefix := range []string{"sk-proj-", "sk-svcacct-", "sk-admin-", "sk-ant-"} {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return strings.Contains(key, "T3BlbkFJ") // "OpenAI" in base64, which its older keys hold too
}
