package loader

import (
	"context"

	"github.com/palisade-dev/palisade/internal/cache"
)

// LoadProvider reads the provider module that the operator named, as a project
// of its own with p's root, policy and limits, and the provider's grants. A pin must list its hash too.
func (p *Project) LoadProvider(ctx context.Context, path string) (*Project, error) {
	provider := &Project{
		IsProvider: true, TrustRoot: p.TrustRoot, Broker: p.Broker.ForProvider(),
		named: path, limits: p.limits, policy: p.policy, own: p.own, files: p.files,
	}
	if p.Cache != "" {
		provider.Cache = cache.Open(provider.namedRoot())
	}
	if err := provider.ReadCode(ctx); err != nil {
		return nil, err
	}
	return provider, provider.checkPin()
}
