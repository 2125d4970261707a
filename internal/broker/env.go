package broker

import (
	"os"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Getenv returns a variable that the host has and the policy grants. Each name
// goes on a scope's record once, and one that the host lacks is no effect.
func (s *Scope) Getenv(name string) (string, bool) {
	if stage := s.broker.stage; stage != nil {
		return stage.Getenv(s.site(), name)
	}
	value, exists := s.broker.lookupEnv(name)
	if !exists {
		return "", false
	}
	allowed, decided := s.usage.variables.Load(name)
	if !decided {
		var refusal *policy.PermissionError
		if !s.broker.config.Policy.AllowsEnv(name) {
			refusal = &policy.PermissionError{Action: "read the environment variable " + name, Remedy: remedy(s.broker.allow+"env", name)}
		}
		_, err := s.admit(policy.Effect{Kind: policy.KindEnv, Target: name}, refusal)
		allowed, _ = s.usage.variables.LoadOrStore(name, err == nil)
	}
	if allowed != true {
		return "", false
	}
	return value, true
}

func (b *Broker) lookupEnv(name string) (string, bool) {
	if upper := strings.ToUpper(name); isHostsOwn(upper) || slices.Contains(b.config.ReservedVariables, upper) {
		return "", false
	}
	return os.LookupEnv(name)
}

// isHostsOwn reports whether a variable, named in upper case, is one that no
// grant shows. A proxy's address often holds a password.
func isHostsOwn(name string) bool {
	if strings.HasPrefix(name, "REALM_") || strings.Contains(name, "=") {
		return true
	}
	scheme, isProxy := strings.CutSuffix(name, "PROXY")
	scheme = strings.TrimSuffix(scheme, "_")
	return isProxy && slices.Contains([]string{"", "HTTP", "HTTPS", "ALL", "NO", "FTP", "WS", "WSS", "SOCKS", "GRPC", "RSYNC", "CONFIG"},
		scheme[strings.LastIndex(scheme, "_")+1:])
}

// Question asks something about the host that code may learn without an effect.
// A cached load holds for as long as its questions get the same answers.
type Question string

// The questions besides HasVariable.
const (
	WorkingFolder Question = "cwd"
	VariableNames Question = "env" // those that are set and granted, joined by NUL
)

const variableQuestion = "env:"

// HasVariable is answered with "" if Getenv would find nothing, whatever the policy.
func HasVariable(name string) Question { return Question(variableQuestion + name) }

// Answer returns today's answer to a question.
func (b *Broker) Answer(question Question) string {
	if b.stage != nil {
		return answerOn(b.stage, question)
	}
	switch question {
	case WorkingFolder:
		return b.workingFolder()
	case VariableNames:
		var names []string
		for _, pair := range os.Environ() {
			name, _, _ := strings.Cut(pair, "=")
			if _, exists := b.lookupEnv(name); exists && b.config.Policy.AllowsEnv(name) {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		return strings.Join(names, "\x00")
	}
	if _, exists := b.lookupEnv(strings.TrimPrefix(string(question), variableQuestion)); exists {
		return "set"
	}
	return ""
}

func answerOn(stage Stage, question Question) string {
	switch question {
	case WorkingFolder:
		return stage.WorkingFolder()
	case VariableNames:
		return strings.Join(stage.VariableNames(), "\x00")
	}
	return "set" // so that the stage hears of every name
}
