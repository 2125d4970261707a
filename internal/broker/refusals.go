package broker

import (
	"errors"
	"fmt"
	"sync"

	"github.com/palisade-dev/palisade/internal/effectlog"
	"github.com/palisade-dev/palisade/internal/rules"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const maxShownRefusals = 100

func compileRules(sources []string) (compiled []rules.Rule, err error) {
	compiled = make([]rules.Rule, len(sources))
	for i, source := range sources {
		if compiled[i], err = rules.Compile(source); err != nil {
			return nil, fmt.Errorf("%q is invalid: %w", source, err)
		}
	}
	return compiled, nil
}

// applyRules returns the refusal of the first rule that does not hold.
func (b *Broker) applyRules(effect policy.Effect, step string) *policy.PermissionError {
	refuse := func(format string, args ...any) *policy.PermissionError {
		return &policy.PermissionError{Action: action(effect), Remedy: "The policy's rule " + fmt.Sprintf(format, args...) + ". No flag lifts a rule."}
	}
	compiled, err := b.rules()
	if err != nil {
		return refuse("%v", err)
	}
	for _, rule := range compiled {
		if holds, err := rule.Holds(effect, step); err != nil {
			return refuse("%q failed: %v", rule.Source, err)
		} else if !holds {
			return refuse("%q does not hold", rule.Source)
		}
	}
	return nil
}

// remedy words a flag so that it can be pasted into a shell.
func remedy(flag, value string) string { return "Grant it with " + flagFor(flag, value) + "." }

func flagFor(flag, value string) string { return flag + " " + safetext.ShellWord(value) }

// unlogged is the refusal of an effect that the log did not take.
func (b *Broker) unlogged(effect policy.Effect, err error) *policy.PermissionError {
	remedy := fmt.Sprintf("The effect log cannot be written: %v. Name a writable file with --effect-log.", err)
	if errors.Is(err, effectlog.ErrFull) {
		remedy = fmt.Sprintf("The effect log '%s' is full. Move it away, or raise --max-effect-log.", b.config.Log.Path())
	}
	return &policy.PermissionError{Action: action(effect), Remedy: remedy}
}

// shown holds the refusals that the operator has been told of.
type shown struct {
	mu      sync.Mutex
	reasons map[string]bool
	masked  sync.Map // the names of the secrets that were masked in a result
}

func (b *Broker) showRefusal(effect policy.Effect) {
	s := &b.shown
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.config.Notice == nil || s.reasons[effect.Reason] || len(s.reasons) > maxShownRefusals {
		return
	}
	s.reasons[effect.Reason] = true
	switch {
	case len(s.reasons) > maxShownRefusals:
		b.config.Notice("[realm] Further refusals are not shown. The record and the effect log have them.")
	case effect.Caller == "":
		b.config.Notice("[realm] Refused: " + effect.Reason)
	default:
		b.config.Notice("[realm] Refused at " + effect.Caller + ": " + effect.Reason)
	}
}

// ByPolicy returns the refusal or the limit behind err, if there is one.
func ByPolicy(err error) error {
	if refusal, ok := errors.AsType[*policy.PermissionError](err); ok {
		return refusal
	}
	if limit, ok := errors.AsType[*policy.LimitError](err); ok {
		return limit
	}
	return nil
}
