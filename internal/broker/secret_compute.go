package broker

import (
	"bytes"
	"slices"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

// SigningKey returns the bytes to use as a key for signing: key itself, with any placeholder in it
// replaced by its value if the policy says `in: [sign]`. The result must never reach the guest.
func (s *Scope) SigningKey(key []byte) ([]byte, error) {
	if stage := s.broker.stage; stage != nil {
		stage.Compute(s.site(), key, true)
	}
	var used []*secret
	signingKey, refusal := s.broker.secrets.current().fill(key, "a signing key", verbatim, func(found *secret) *policy.PermissionError {
		if !slices.Contains(used, found) {
			used = append(used, found)
		}
		if !slices.Contains(found.In, policy.InSign) {
			return found.needsPlace(policy.InSign, "a signing key")
		}
		return nil
	})
	if refusal != nil {
		return nil, s.refuseSecret("sign", refusal)
	}
	for _, found := range used {
		if _, err := s.admit(policy.Effect{Kind: policy.KindSecret, Target: found.name, Method: "sign"}, nil); err != nil {
			return nil, err
		}
	}
	return signingKey, nil
}

// FindPlaceholder returns a short part of data that holds a placeholder, or nil. It stays fast
// on bulk data, in which it looks only for the plain form, and only at the first candidate.
func (b *Broker) FindPlaceholder(data []byte) []byte {
	const bulk = 4 << 10
	if b.stage != nil && b.stage.HoldsSecret(data) {
		return data
	}
	set := b.secrets.current()
	if set == nil || !set.anyOpaque {
		return nil
	}
	if len(data) > bulk {
		start := bytes.Index(data, []byte(tokenStart))
		if start < 0 {
			return nil
		}
		data = data[start:min(start+bulk, len(data))]
	}
	if set.placeholderIn(data) == nil {
		return nil
	}
	return data
}

// RefusePlaceholder refuses data that holds a placeholder, since computing with one would quietly give
// a wrong result. use completes "Not allowed to use the secret X in …", such as "a hash".
func (s *Scope) RefusePlaceholder(use string, data []byte) error {
	if stage := s.broker.stage; stage != nil {
		stage.Compute(s.site(), data, false)
	}
	if found := s.broker.secrets.current().placeholderIn(data); found != nil {
		return s.refuseSecret("compute", &secretRefusal{found, found.needsValue(use)})
	}
	return nil
}

func (s *Scope) refuseSecret(method string, refusal *secretRefusal) error {
	_, err := s.admit(policy.Effect{Kind: policy.KindSecret, Target: refusal.secret.name, Method: method}, refusal.PermissionError)
	return err
}
