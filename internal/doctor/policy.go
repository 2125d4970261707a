package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/english"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/wall"
)

const narrowIt = "'realm review PATH --write-policy FILE' writes the least that a project needs."

func (e *exam) policy() {
	p := e.Policy
	switch {
	case e.PolicyErr != nil:
		e.found(Problem, e.PolicyErr.Error(), "Correct the file, or name another with --policy or REALM_POLICY.")
		return
	case e.PolicyFile == "":
		e.ok("There is no policy file, so only flags grant anything.")
	default:
		e.ok("%s is valid, with %s and %s.", e.PolicyFile, english.Count(len(p.Require), "rule"), english.Count(len(p.Pin), "pin"))
		e.guarded(e.PolicyFile)
		if grants := len(p.Write) + len(p.Net) + len(p.Run) + len(p.Secrets); len(p.Pin) == 0 && (grants > 0 || p.AllowAll) {
			e.found(Warning, "No code is pinned, so any project that is run under it gets its grants.", "Add what 'realm hash PATH' prints under 'pin'.")
		}
	}
	if p.AllowAll {
		e.found(Warning, "Everything is granted, and secrets are revealed.", narrowIt)
	}
	if info, err := os.Stat(e.Root); e.Root != "" && (err != nil || !info.IsDir()) {
		e.found(Problem, "The root "+e.Root+" is not a folder.", "Correct 'root' or --root.")
	} else if e.Root != "" && projectfs.TooWide(e.Root) {
		e.found(Warning, "The root "+e.Root+" takes in the whole home folder.", "Name the project's own folder.")
	}
	for _, host := range p.Net {
		if strings.HasPrefix(host, "*.") {
			e.found(Warning, "The grant of "+host+" covers hosts that others may be able to set up.", "Name each host.")
		}
	}
	if len(p.Run) > 0 {
		e.found(Warning, "It allows "+english.Count(len(p.Run), "tool server")+", and those are not sandboxed.", "Run realm as a user that can reach only what they need.")
	}
	e.grantedPaths()
	e.secrets()
}

func (e *exam) grantedPaths() {
	p := e.Policy
	for _, path := range slices.Concat(p.Read, p.Dotenv) {
		willBeMade := slices.ContainsFunc(p.Write, func(granted string) bool { return holds(granted, path) })
		if err := readable(path); err != nil && !willBeMade {
			e.found(Problem, fmt.Sprintf("%s is granted, and cannot be read: %v.", path, err), "Correct the path or its permissions, or remove the grant.")
		}
	}
	for _, path := range p.Write {
		e.writable(Problem, path, "or remove the grant")
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Read, p.Write)))) {
		if projectfs.TooWide(path) {
			e.found(Warning, "The grant of "+path+" takes in the whole home folder.", narrowIt)
		}
	}
}

func (e *exam) secrets() {
	for _, name := range slices.Sorted(maps.Keys(e.Policy.Secrets)) {
		secret := e.Policy.Secrets[name]
		if secret.Reveal {
			e.found(Warning, "Code sees the value of the secret "+name+".", "Give the secret 'hosts' in place of 'reveal', if code only sends it.")
		}
		if secret.FromFile == "" {
			continue
		}
		// Reading a pipe would use it up.
		if info, err := os.Stat(secret.FromFile); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			continue
		}
		if value, err := broker.ReadSecretFile(secret.FromFile); err != nil {
			e.found(Problem, fmt.Sprintf("The file of the secret %s cannot be read: %v.", name, err), "Correct 'from_file', or the file's permissions.")
		} else if value == "" {
			e.found(Problem, fmt.Sprintf("The file of the secret %s, %s, is empty.", name, secret.FromFile), "Put the value in it.")
		} else {
			e.private(secret.FromFile)
		}
	}
}

// wallOpenings names the grants that cost the wall much more than they give.
func (e *exam) wallOpenings() {
	for _, granted := range e.Policy.Write {
		opening := wall.Opening((&projectfs.FS{}).GrantedPath(granted))
		if projectfs.TooWide(opening) || holds(opening, string(e.Cache)) || holds(opening, e.Log) || holds(opening, cmp.Or(e.PolicyFile, e.Log)) {
			e.found(Warning, fmt.Sprintf("To let %s be written, the wall leaves %s writable, which holds the home folder or realm's own files.", granted, opening),
				"Grant a path in a folder that holds nothing else.")
		}
	}
}

func holds(folder, path string) bool {
	_, ok := projectfs.Under(folder, path)
	return ok
}
