package broker

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

// The methods of a run effect.
const (
	methodStart = "start"
	methodCall  = "call"
)

// ToolMask replaces a secret in what a tool server says. It is Realm's spelling.
const ToolMask = "[REDACTED]"

// Command is a tool server's program, as the workflow asks for it.
type Command struct {
	Words []string          // as written, which is what a grant must match
	Env   map[string]string // with ${NAME} unexpanded
	// Resolved is Words, with the project's files named by their real paths.
	Resolved []string
	// Unvouched, if not empty, says why a file of the project's may not be given to the program.
	Unvouched string
	// InProject reports whether the project could have put something at an absolute path.
	InProject func(path string) bool
	// Folders are where the program's empty folder may be made, the best first.
	Folders []string
}

// inherited are the variables that a server gets without naming them, if they are granted.
var inherited = []string{
	"HOME", "LOGNAME", "SHELL", "TERM", "USER",
	"APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PROCESSOR_ARCHITECTURE", "PROGRAMFILES", "SYSTEMDRIVE", "TEMP", "USERNAME", "USERPROFILE",
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{([^}]+)\}`) })

// Start starts a tool server. It outlives the scope, until its Stop.
func (s *Scope) Start(command Command) (*Process, error) {
	effect := policy.Effect{Kind: policy.KindRun, Target: policy.JoinCommand(command.Words), Method: methodStart}
	if refusal := s.broker.refuseCommand(command); refusal != nil {
		_, err := s.admit(effect, refusal)
		return nil, err
	}
	env, taken, err := s.environment(command.Env)
	if err != nil {
		return nil, err
	}
	admitted, err := s.admit(effect, nil)
	if err != nil {
		return nil, err
	}
	process, err := spawn(command, env)
	if err != nil {
		return nil, admitted.finish(err)
	}
	process.masks = s.broker.masksWith(taken)
	return process, nil
}

// refuseCommand names all that is missing at once, so that the operator need not find it flag by flag.
func (b *Broker) refuseCommand(command Command) *policy.PermissionError {
	grants, line := b.config.Policy, policy.JoinCommand(command.Words)
	var flags, remedies []string
	if !grants.AllowsRun(command.Words) {
		flags = append(flags, flagFor("--allow-run", line))
	}
	for _, name := range VariablesOf(command.Env) {
		if !grants.AllowsEnv(name) {
			flags = append(flags, flagFor("--allow-env", name))
		}
	}
	if command.Unvouched != "" {
		remedies = append(remedies, command.Unvouched)
	}
	if len(flags) > 0 {
		remedies = append(remedies, "A tool server is not sandboxed. Grant it with "+strings.Join(flags, " ")+".")
	}
	if len(remedies) == 0 {
		return nil
	}
	return &policy.PermissionError{Action: "run '" + line + "'", Remedy: strings.Join(remedies, " ")}
}

// VariablesOf returns the names that a tool server's env sets and those that it reads.
func VariablesOf(env map[string]string) (names []string) {
	for name, value := range env {
		names = append(names, name)
		for _, match := range reference().FindAllStringSubmatch(value, -1) {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// environment returns a server's variables, and the values of the host's that the workflow put in them.
func (s *Scope) environment(declared map[string]string) (env, taken []string, err error) {
	for _, name := range VariablesOf(declared) {
		if _, err := policy.ParseEnv(name); err != nil {
			return nil, nil, fmt.Errorf("'%s' is not the name of a variable", name)
		}
		if _, err := s.admit(policy.Effect{Kind: policy.KindEnv, Target: name}, nil); err != nil {
			return nil, nil, err
		}
	}
	for _, name := range inherited {
		if !s.broker.config.Policy.AllowsEnv(name) {
			continue
		}
		if value, found := s.Getenv(name); found {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		env = append(env, name+"="+reference().ReplaceAllStringFunc(declared[name], func(written string) string {
			from := written[len("${") : len(written)-len("}")]
			value, found := s.broker.lookupEnv(from)
			if _, hidden := os.LookupEnv(from); hidden && !found {
				err = fmt.Errorf("env var %s is realm's own or names a proxy, and no flag passes it on", from)
			} else if !found {
				err = fmt.Errorf("env var %s is not set", from)
			}
			taken = append(taken, value)
			return value
		}))
	}
	return env, taken, err
}

// masksWith returns what hides the manifest's secrets and these values.
func (b *Broker) masksWith(values []string) *scrubber {
	masks := newScrubber()
	if set := b.secrets.current(); set != nil {
		for _, s := range set.all {
			masks.addValue(s, ToolMask)
		}
	}
	for _, value := range values {
		// A log is masked line by line.
		for _, part := range append(strings.Split(value, "\n"), value) {
			if len(strings.TrimSpace(part)) > minSecretSize {
				masks.addValue(&secret{value: part}, ToolMask)
			}
		}
	}
	return masks
}

// CallTool admits a call of the tool with that ID, and then has call make it.
// The texts that call returns must hold no secret.
func (s *Scope) CallTool(id string, argumentSize int, call func() (string, error)) (string, error) {
	admitted, err := s.admit(policy.Effect{Kind: policy.KindRun, Target: id, Method: methodCall}, nil)
	if err != nil {
		return "", err
	}
	result, err := call()
	admitted.addBytes(argumentSize, len(result))
	return result, admitted.finish(err)
}
