package webhook

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/effectlog"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Secrets gives triggers the secrets that the operator granted. It takes each
// out of the process's environment, so that no grant shows it to code or to a tool server.
type Secrets struct {
	Policy policy.Policy
	// Granted names the variables that are for triggers alone.
	Granted []string
	// Log hears of each secret that is asked for, and never of its value.
	Log *effectlog.Log

	mu    sync.Mutex
	taken map[string]string
}

// Take returns a secret, or "" for no name. Its error continues a sentence that names the variable.
func (s *Secrets) Take(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	grant, named := s.Policy.Secrets[name]
	effect := policy.Effect{Kind: policy.KindSecret, Target: name, Method: "env", Outcome: policy.Allowed}
	if grant.FromFile != "" {
		effect.Method = "from_file"
	}
	if !named && !slices.Contains(s.Granted, name) && !s.Policy.AllowsEnv(name) {
		effect.Outcome, effect.Reason = policy.Denied, "Grant it with --allow-trigger-secret "+safetext.ShellWord(name)
	}
	logErr := s.Log.Append(effectlog.Line{At: time.Now().UTC(), Event: effectlog.Decided, ID: "trigger-" + rand.Text()[:12], PolicyHash: s.Policy.Hash(), Effect: effect})
	if effect.Outcome == policy.Denied {
		return "", errors.New("which is not granted. " + effect.Reason)
	} else if errors.Is(logErr, effectlog.ErrFull) { // like any read, it goes on if there can be no log
		return "", fmt.Errorf("which cannot be read, as the effect log %s refuses it: %w", s.Log.Path(), logErr)
	}
	value, err := s.hide(name)
	if err == nil && grant.FromFile != "" {
		value, err = broker.ReadSecretFile(grant.FromFile)
	}
	if err != nil {
		return "", fmt.Errorf("which cannot be read: %w", err)
	}
	if strings.TrimSpace(value) == "" {
		return "", errors.New("which is not set")
	}
	return value, nil
}

// HideGranted hides the granted variables that no trigger uses yet, since one may after a reload.
func (s *Secrets) HideGranted() error {
	for _, name := range s.Granted {
		if _, err := s.hide(name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Secrets) hide(name string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken == nil {
		s.taken = map[string]string{}
	}
	if _, taken := s.taken[name]; !taken {
		s.taken[name] = os.Getenv(name)
	}
	return s.taken[name], os.Unsetenv(name)
}

// RefuseShared fails if a manifest has resolved a trigger's secret, as it can from a file.
func (s *Secrets) RefuseShared(manifest map[string]string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(manifest)) {
		if _, taken := s.taken[name]; taken {
			return fmt.Errorf("the manifest uses the secret %s, which is a trigger's and never reaches code. Give one of them another name.", name)
		}
	}
	return nil
}
