package loader

import (
	"path/filepath"
	"slices"
)

// Confiner lets a program that handles one project confine itself to it. The loader confines nothing.
type Confiner interface {
	// BeforeReading is called before any of the project's files is read.
	BeforeReading(Reach) error
	// BeforeRunning is called before code runs, with the one folder of the cache that is needed from then on, or "".
	BeforeRunning(cache string) error
}

// Reach is the part of the disk that a project and its grants take in.
type Reach struct {
	TrustRoot   string
	Read, Write []string
	Cache       string
}

// reach takes the workflow's file, if there is one.
func (p *Project) reach(file string) Reach {
	r := Reach{TrustRoot: p.TrustRoot, Read: slices.Clone(p.own.Roots()), Cache: string(p.Cache)}
	// A path in the project needs no entry, and may be a link that leads out of it.
	outside := func(path string) (string, bool) {
		path, _ = filepath.Abs(path)
		path = p.own.GrantedPath(path)
		return path, !p.own.Contains(path)
	}
	for _, named := range slices.Concat([]string{file}, p.policy.Read, p.policy.Dotenv) {
		if path, ok := outside(named); ok && named != "" {
			r.Read = append(r.Read, path)
		}
	}
	if p.named != "" {
		// A hidden file of the project's may be named too, and so may one that a hidden link leads to.
		path, _ := filepath.Abs(p.named)
		if _, err := p.own.Stat(path); p.refusedByName(path, err) {
			r.Read = append(r.Read, p.namedRoot())
		}
	}
	for _, secret := range p.policy.Secrets {
		if secret.FromFile != "" && !p.offline {
			r.Read = append(r.Read, secret.FromFile)
		}
	}
	for _, granted := range p.policy.Write {
		r.Write = append(r.Write, p.own.GrantedPath(granted))
	}
	return r
}
