package broker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/palisade-dev/palisade/internal/effectlog"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Attempt says on whose behalf effects are made. A load has no step.
type Attempt struct {
	RunID string
	Step  string
}

// Scope makes the effects of one attempt or one load. It is safe for concurrent use.
type Scope struct {
	broker *Broker
	*ledger
	// caller is asked only when an effect is recorded, since finding it costs a stack trace.
	caller func() string
	at     Site
}

// Begin opens a scope. When ctx ends, requests in flight are cancelled and new effects are refused.
func (b *Broker) Begin(ctx context.Context, attempt Attempt) *Scope {
	return &Scope{broker: b, ledger: &ledger{owner: b, ctx: ctx, attempt: attempt, usage: usage{slots: make(chan struct{}, maxRequestsInFlight)}}}
}

// From returns a view of the scope whose effects name caller's file and line.
func (s *Scope) From(caller func() string) *Scope {
	return &Scope{broker: s.broker, ledger: s.ledger, caller: caller}
}

// Summary is what a scope's owner puts on the record.
type Summary struct {
	Effects []policy.Effect
	// Failure, if not nil, fails the attempt whatever its code returned.
	Failure error
}

// End closes the scope.
func (s *Scope) End() Summary {
	summary, wasOpen := s.close()
	if gathered, ok := s.ctx.Value(gatherKey{}).(*Gathered); wasOpen && ok {
		gathered.add(summary)
	} else if wasOpen && s.attempt.Step == "" {
		s.broker.loaded.add(summary)
	}
	return summary
}

// admit is the one gate. refusal is nil if the policy's grants cover the effect.
// The effect is on the record either way, and may be made only if admit returns no error.
func (s *Scope) admit(effect policy.Effect, refusal *policy.PermissionError) (*entry, error) {
	if s.caller != nil {
		effect.Caller = s.caller()
	}
	if s.ctx.Err() != nil {
		effect.Outcome, effect.Reason = policy.Denied, "The attempt had ended."
		_, _ = s.enter(effect) // it is refused whatever the record says
		return nil, context.Cause(s.ctx)
	}
	if refusal == nil {
		refusal = s.broker.applyRules(effect, s.attempt.Step)
	}
	if refusal != nil {
		effect.Outcome = policy.Denied
		s.Note(effect)
		return nil, s.deny(effect, refusal)
	}
	effect.Outcome = policy.Allowed
	entry, err := s.enter(effect)
	if entry == nil {
		return nil, err
	}
	if err == nil && changesWorld(effect) {
		started := time.Now()
		if err = s.broker.config.Log.Sync(); effect.Kind == policy.KindWrite {
			s.usage.waited.Add(int64(time.Since(started)))
		}
	}
	// Reading goes on without a log, so that a read-only host can check a project.
	if err == nil || !changesWorld(effect) && !errors.Is(err, effectlog.ErrFull) {
		return entry, nil
	}
	refusal = s.broker.unlogged(effect, err)
	entry.update(func(e *policy.Effect) { e.Outcome, e.Reason, e.Secrets = policy.Denied, refusal.Error(), nil })
	return nil, refusal
}

// Waited returns how long writes have waited for the effect log to reach the disk.
// Code stands still meanwhile, as it does not for a request.
func (s *Scope) Waited() time.Duration { return time.Duration(s.usage.waited.Load()) }

func (s *Scope) deny(effect policy.Effect, refusal *policy.PermissionError) error {
	effect.Outcome, effect.Reason, effect.Secrets = policy.Denied, refusal.Error(), nil
	entry, err := s.enter(effect)
	if entry == nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteRefusal(entry.effect)
	return refusal
}

// noteRefusal needs l.mu.
func (l *ledger) noteRefusal(effect policy.Effect) {
	l.owner.showRefusal(effect)
	if l.owner.config.Policy.FailOnDenied && l.failure == nil {
		l.failure = &policy.DeniedError{Reason: effect.Reason}
	}
}

// Forbid records a try at something that no policy allows, and returns its refusal.
func (s *Scope) Forbid(api string) error {
	_, err := s.admit(policy.Effect{Kind: policy.KindAPI, Target: api}, &policy.PermissionError{
		Action: "use " + api, Remedy: "No flag allows processes, sockets, links or native add-ons in the sandbox.",
	})
	return err
}

func action(effect policy.Effect) string {
	switch effect.Kind {
	case policy.KindNet:
		return fmt.Sprintf("send %s %s", effect.Method, effect.Target)
	case policy.KindEnv:
		return fmt.Sprintf("read the variable '%s'", effect.Target)
	case policy.KindSecret:
		return fmt.Sprintf("use the secret '%s'", effect.Target)
	}
	return fmt.Sprintf("%s '%s'", effect.Kind, effect.Target)
}
