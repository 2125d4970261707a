package broker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	methodImport = "import"
	methodLoad   = "load"
	methodRead   = "readFile"
)

// Import admits, once in a scope, a module that loading cannot vouch for: one
// with a computed name, which no pin covers, or one reached through a grant.
func (s *Scope) Import(path, sha256 string, computed bool) error {
	if _, known := s.imported.Load(path); known {
		return nil
	}
	var refusal *policy.PermissionError
	if computed && len(s.broker.config.Policy.Pin) > 0 {
		refusal = &policy.PermissionError{
			Action: "import '" + path + "'",
			Remedy: "The policy's pin covers only files that are imported by a literal name. No flag lifts it.",
		}
	}
	_, err := s.admit(policy.Effect{Kind: policy.KindRead, Target: path, Method: methodImport, Hash: "sha256:" + sha256}, refusal)
	if err == nil {
		s.imported.Store(path, true)
		s.Note(policy.Effect{Kind: policy.KindRead, Target: path, Method: methodImport, Outcome: policy.Allowed})
	}
	return err
}

// RefuseImport records an import that the check on files refused, and returns its refusal.
func (s *Scope) RefuseImport(refused *projectfs.RefusedError) error {
	return s.refuseFile(methodImport, refused)
}

func (s *Scope) refuseFile(method string, refused *projectfs.RefusedError) error {
	_, err := s.admitFile(fileUse{Target: projectfs.Target{Path: refused.Path}, method: method, need: projectfs.Read, err: refused})
	return err
}

// NoteRefused returns err. If that refuses a file which the project names, it
// also records it as an effect of loading, and adds the flag.
func (b *Broker) NoteRefused(err error) error {
	refused, ok := errors.AsType[*projectfs.RefusedError](err)
	if !ok {
		return err
	}
	s := b.Begin(context.Background(), Attempt{})
	defer s.End()
	if refusal, ok := errors.AsType[*policy.PermissionError](s.refuseFile(methodLoad, refused)); ok {
		return fmt.Errorf("%w. %s", err, strings.TrimSuffix(refusal.Remedy, "."))
	}
	return err
}

// ReadDeclared reads a file that the workflow names, such as a profile, as an
// effect of loading. Looking for one of the project's own that is absent is none.
func (b *Broker) ReadDeclared(path string, limit policy.Size) ([]byte, error) {
	found, err := b.disk().Stat(path)
	if err != nil {
		return nil, b.NoteRefused(err)
	}
	s := b.Begin(context.Background(), Attempt{})
	defer s.End()
	admitted, err := s.admit(policy.Effect{Kind: policy.KindRead, Target: found.Path, Method: methodLoad}, nil)
	if err != nil {
		return nil, err
	}
	data, err := b.disk().ReadFile(found.Path, limit)
	admitted.addBytes(0, len(data))
	return data, admitted.finish(err)
}

// ReadDotenv reads a manifest's dotenv file that is not the project's to offer.
func (s *Scope) ReadDotenv(path string) ([]byte, error) {
	grants := s.broker.config.Policy
	use := s.resolve(methodRead, path, projectfs.Read, follow)
	for _, granted := range grants.Dotenv {
		if resolved := s.broker.disk().GrantedPath(granted); granted == path || resolved == use.Path {
			return useFile(s, fileUse{Target: s.broker.disk().ForHost(resolved), method: methodRead, need: projectfs.Read}, s.broker.readTarget)
		}
	}
	use.flag = "--allow-dotenv"
	data, err := useFile(s, use, s.broker.readTarget)
	if !grants.AllowAll {
		// A grant to read was needed for the secrets, and must not show them to the code.
		s.broker.Protect(path)
	}
	return data, err
}

func (b *Broker) readTarget(target projectfs.Target) ([]byte, error) {
	return target.ReadAll(b.config.Limits.Memory)
}
