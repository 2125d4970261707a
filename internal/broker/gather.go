package broker

import (
	"context"
	"slices"
	"sync"
)

// Gathered sums the summaries of several scopes.
type Gathered struct {
	mu     sync.Mutex
	sum    Summary
	places map[likeness]int
}

type gatherKey struct{}

// Gather returns a context whose scopes add their summaries to the result when they end.
func Gather(ctx context.Context) (context.Context, *Gathered) {
	gathered := &Gathered{}
	return context.WithValue(ctx, gatherKey{}, gathered), gathered
}

func (g *Gathered) add(summary Summary) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.places == nil {
		g.places = map[likeness]int{}
	}
	for _, effect := range summary.Effects {
		if at, known := g.places[likenessOf(effect)]; known && !changesWorld(effect) {
			sum := &g.sum.Effects[at]
			sum.Count, sum.BytesReceived = max(sum.Count, 1)+max(effect.Count, 1), sum.BytesReceived+effect.BytesReceived
		} else if len(g.sum.Effects) < maxRows {
			g.places[likenessOf(effect)], g.sum.Effects = len(g.sum.Effects), append(g.sum.Effects, effect)
		} else if g.sum.Failure == nil {
			g.sum.Failure = tooManyEffects()
		}
	}
	if g.sum.Failure == nil {
		g.sum.Failure = summary.Failure
	}
}

// Summary returns the sum so far.
func (g *Gathered) Summary() Summary {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Summary{slices.Clone(g.sum.Effects), g.sum.Failure}
}
