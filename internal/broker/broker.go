// Package broker is the one place where a project touches the world. It
// decides, records and performs every effect, whether JavaScript or a workflow
// field asks for it.
package broker

import (
	"sync"

	"github.com/palisade-dev/palisade/internal/effectlog"
	"github.com/palisade-dev/palisade/internal/rules"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Config is what a Broker decides by.
type Config struct {
	Policy policy.Policy
	Limits policy.Limits
	// Log hears of every effect. Project names the project in it.
	Log     *effectlog.Log
	Project string
	// Notice receives a line for the operator about each different refusal, from any goroutine.
	Notice func(text string)
	// Network replaces the resolver and the dialler.
	Network Network
	// Offline has every request answered by the StandIn of its scope's context.
	// Nothing is looked up or dialled, so no host needs a grant. Rules still apply.
	Offline bool
	// ReservedVariables, in upper case, read as missing whatever is granted.
	ReservedVariables []string
}

// Broker serves one project. It is safe for concurrent use.
type Broker struct {
	config  Config
	files   *files
	network network
	secrets *secrets
	stage   Stage // nil unless it rehearses

	rules      func() ([]rules.Rule, error)
	policyHash func() string
	shown      shown
	loaded     *Gathered
	// allow starts the flags that refusals name for a host or a variable.
	allow string
}

// New returns a broker. It opens nothing until an effect needs it.
func New(config Config) *Broker {
	config.Limits = config.Limits.Or(policy.DefaultLimits())
	return &Broker{
		files: &files{}, secrets: &secrets{}, loaded: &Gathered{}, allow: "--allow-",
		config: config, shown: shown{reasons: map[string]bool{}}, policyHash: sync.OnceValue(config.Policy.Hash),
		rules: sync.OnceValues(func() ([]rules.Rule, error) { return compileRules(config.Policy.Require) }),
	}
}

// ForProvider returns the broker of a provider module: it has the provider's grants too, and its
// own connections. The files, the secrets and the record of loads are b's.
func (b *Broker) ForProvider() *Broker {
	config, own := b.config, b.config.Policy.Provider
	config.Policy = config.Policy.With(policy.Policy{Net: own.Net, Env: own.Env})
	provider := New(config)
	provider.files, provider.secrets, provider.loaded, provider.allow = b.files, b.secrets, b.loaded, "--provider-allow-"
	return provider
}

// PolicyHash identifies the policy that the broker decides by.
func (b *Broker) PolicyHash() string { return b.policyHash() }

// Loaded sums the scopes that have ended and belong to no step.
func (b *Broker) Loaded() Summary { return b.loaded.Summary() }
