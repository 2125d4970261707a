package broker

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

// secretSet is the secrets resolved so far. It never changes, and a nil one is empty.
type secretSet struct {
	all       []*secret
	byToken   map[string]*secret // each name's latest value
	anyOpaque bool

	forRecords   func() *scrubber
	forEffects   func() *scrubber
	placeholders func() *scrubber // finds them, in every encoding
	replies      sync.Map         // from the indexes of a host's secrets to their scrubber
}

func newSecretSet(all []*secret) *secretSet {
	set := &secretSet{all: all, byToken: map[string]*secret{}}
	for _, s := range all {
		set.byToken[s.token] = s
		set.anyOpaque = set.anyOpaque || !s.Reveal
	}
	masking := func(masked func(*secret) bool) func() *scrubber {
		return sync.OnceValue(func() *scrubber {
			scrubber := newScrubber()
			for _, s := range all {
				if masked(s) {
					scrubber.addValue(s, redacted)
				}
			}
			return scrubber
		})
	}
	set.forRecords = masking(func(*secret) bool { return true })
	set.forEffects = masking(func(s *secret) bool { return !s.unshared })
	set.placeholders = sync.OnceValue(func() *scrubber {
		scrubber := newScrubber()
		for _, s := range all {
			if !s.Reveal && set.byToken[s.token] == s {
				scrubber.addPlaceholder(s)
			}
		}
		return scrubber
	})
	return set
}

// forReplies returns what cleans a host's replies, or nil if no secret may go there.
//
// Other hosts' replies are left alone. They never got the value, and a server
// could learn it by sending guesses and having code report which were masked.
func (set *secretSet) forReplies(host string, port int) *scrubber {
	if set == nil {
		return nil
	}
	var indexes []byte
	for i, s := range set.all {
		if !s.Reveal && len(s.value) >= minSecretSize && policy.MatchHost(s.Hosts, host, port) {
			indexes = append(indexes, byte(i))
		}
	}
	if indexes == nil {
		return nil
	}
	if known, ok := set.replies.Load(string(indexes)); ok {
		return known.(*scrubber)
	}
	scrubber := newScrubber()
	for _, i := range indexes {
		s, mask := set.all[i], redacted
		if slices.Contains(s.In, policy.InURL) {
			mask = s.placeholder() // so that a redirect or a link to the next page still works
		}
		scrubber.addValue(s, mask)
		scrubber.addWireForms(s)
	}
	set.replies.Store(string(indexes), scrubber)
	return scrubber
}

// placeholderIn returns a secret whose placeholder is in data, plain or encoded.
func (set *secretSet) placeholderIn(data []byte) *secret {
	if set == nil || !set.anyOpaque {
		return nil
	}
	if matches := set.findPlaceholders(data); len(matches) > 0 {
		return matches[0].secret
	}
	return nil
}

// findPlaceholders undoes no escapes in bulk data, where that is slow. No usual writer escapes
// a placeholder's characters, and one that is missed only stays a placeholder.
func (set *secretSet) findPlaceholders(data []byte) []match {
	depth := escapeDepth
	if len(data) > pieceSize {
		depth = -1
	}
	return set.placeholders().search(data, true, depth).inOrder().matches
}

// secretRefusal is a refusal, and the secret that it is about.
type secretRefusal struct {
	secret *secret
	*policy.PermissionError
}

// maxPlacements bounds how much one text can grow.
const maxPlacements = 1000

// fill replaces the placeholders in text, which is in place, with their escaped values if check
// allows each. A placeholder that code has encoded or changed cannot be replaced, and is refused.
func (set *secretSet) fill(text []byte, place string, escape func(string) string, check func(*secret) *policy.PermissionError) ([]byte, *secretRefusal) {
	if set == nil || !set.anyOpaque {
		return text, nil
	}
	matches := set.findPlaceholders(text)
	if len(matches) == 0 {
		return text, nil
	}
	var filled []byte
	done := 0
	for i, m := range matches {
		s := m.secret
		if m.end <= done {
			continue
		}
		before, intact := text[done:max(done, m.start)], m.start >= done && string(text[m.start:m.end]) == s.token
		if s.url != nil && intact {
			before, intact = cutPlaceholderURL(before)
		}
		if !intact || i >= maxPlacements {
			return nil, &secretRefusal{s, s.needsValue(place + ", encoded or changed")}
		}
		if refusal := check(s); refusal != nil {
			return nil, &secretRefusal{s, refusal}
		}
		filled, done = append(append(filled, before...), escape(s.value)...), m.end
	}
	return append(filled, text[done:]...), nil
}

// cutPlaceholderURL removes what stands before the token in a URL's placeholder.
func cutPlaceholderURL(text []byte) ([]byte, bool) {
	for _, start := range []string{placeholderURL, escapeQuery(placeholderURL), strings.ReplaceAll(placeholderURL, "/", `\/`)} {
		if before, found := bytes.CutSuffix(text, []byte(start)); found {
			return before, true
		}
	}
	return text, false
}

func (s *secret) needsValue(use string) *policy.PermissionError {
	return &policy.PermissionError{
		Action: "use the secret " + s.name + " in " + use,
		Remedy: "Code has only a placeholder for it. Give it the value with --reveal-secret " + s.name + ".",
	}
}

func (s *secret) needsPlace(in, use string) *policy.PermissionError {
	return &policy.PermissionError{
		Action: "use the secret " + s.name + " in " + use,
		Remedy: "Grant it in a policy file with `secrets: {" + s.name + ": {in: [" + in + "]}}`, or give code the value with --reveal-secret " + s.name + ".",
	}
}
