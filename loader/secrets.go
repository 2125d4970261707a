package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/manifest"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const maxDotenv = policy.MiB

// Config returns a manifest entry's config as its adapter or factory gets it.
// A secret is a placeholder there, unless the policy reveals it.
func (p *Project) Config(entry manifest.Entry) jsonv.Value { return entry.Fill(p.secrets) }

// Secrets returns, by name, the text that stands for each of the manifest's secrets.
func (p *Project) Secrets() map[string]string { return maps.Clone(p.secrets) }

// Redact masks secrets, and the texts that stand for them, in a factory's message.
func (p *Project) Redact(message string) string {
	const shortest = 4 // masking less would spoil ordinary words
	for _, text := range slices.SortedFunc(maps.Values(p.secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(text) >= shortest {
			message = strings.ReplaceAll(message, text, "[redacted]")
		}
	}
	return p.Broker.Redact(message)
}

// resolveSecrets finds the text for each secret that the manifest's entries refer to.
func (p *Project) resolveSecrets(ctx context.Context) error {
	if p.Manifest == nil || p.secrets != nil {
		return nil
	}
	references := p.Manifest.References()
	if len(references) == 0 {
		return nil
	}
	if p.offline {
		p.secrets = sentinelsFor(references)
		return nil
	}
	scope := p.Broker.Begin(ctx, broker.Attempt{}).From(func() string { return manifest.FileName })
	defer scope.End()
	texts, err := p.findSecrets(scope, references)
	if err != nil && p.sentinels {
		texts, p.SecretsErr, err = sentinelsFor(references), err, nil
	}
	p.secrets = texts
	return err
}

// UseSecrets gives, by name, the texts that stand for the secrets in a rehearsal. No code may be running.
func (p *Project) UseSecrets(texts map[string]string) { p.secrets = texts }

// HasSentinels reports whether sentinels stand in for the manifest's secrets.
func (p *Project) HasSentinels() bool { return p.SecretsErr != nil || p.offline && p.secrets != nil }

func sentinelsFor(references []manifest.Reference) map[string]string {
	texts := map[string]string{}
	for _, reference := range references {
		texts[reference.Name] = "<sentinel:" + reference.Name + ">"
	}
	return texts
}

func (p *Project) findSecrets(scope *broker.Scope, references []manifest.Reference) (map[string]string, error) {
	names := manifest.Names(references)
	var sources []broker.SecretSource
	var searched []string
	for _, source := range p.Manifest.Sources {
		if source == manifest.SourceEnv {
			sources, searched = append(sources, broker.SecretSource{HostEnv: true}), append(searched, "env (process.env)")
			continue
		}
		// Where the operator supplies every secret, the project's file need not exist.
		if !slices.ContainsFunc(names, func(name string) bool { return p.policy.Secrets[name].FromFile == "" }) {
			continue
		}
		text, err := p.readDotenv(scope)
		if err != nil {
			return nil, err
		}
		own := p.manifest.ownDotenv
		sealed := own != nil && p.files.AccessAt(own.Path, false)&projectfs.Read == 0
		values := manifest.ParseDotenv(text)
		// Elsewhere in the file, such as in a comment, bytes that are no text do no harm.
		if at := slices.IndexFunc(names, func(name string) bool { return strings.ContainsAny(values[name], "\ufffd\x00") }); at >= 0 {
			return nil, fmt.Errorf("Deployment manifest secrets: the value of %s in '%s' is not UTF-8 text; save the file as UTF-8", names[at], p.Manifest.Dotenv)
		}
		sources = append(sources, broker.SecretSource{Values: values, Sealed: sealed})
		searched = append(searched, "dotenv ("+p.Manifest.Dotenv+")")
	}

	texts := map[string]string{}
	var failures []error
	for _, name := range names {
		if text, found, err := scope.ResolveSecret(name, sources...); err != nil {
			failures = append(failures, err)
		} else if found {
			texts[name] = text
		}
	}
	if len(failures) > 0 {
		return nil, fmt.Errorf("Deployment manifest secrets: %w", errors.Join(failures...))
	}
	if len(texts) == len(names) {
		return texts, nil
	}
	var sites strings.Builder
	for _, reference := range references {
		if _, found := texts[reference.Name]; !found {
			fmt.Fprintf(&sites, "  %s\n", reference)
		}
	}
	return nil, fmt.Errorf("Deployment manifest secrets: %d unresolved secret reference(s):\n%sSearched sources (in precedence order): %s.\n"+
		"Fix: add the missing name(s) to your dotenv file, or declare 'env' in secrets.sources and export them in the daemon's environment.",
		len(names)-len(texts), &sites, strings.Join(searched, ", "))
}

// hideDotenv hides the manifest's dotenv file from the project, and returns it
// if reading it needs no grant. Of hidden files, only one that is named as a
// dotenv file is the project's to offer: .npmrc parses as one too.
func (p *Project) hideDotenv(path string) *projectfs.Target {
	_, err := p.own.Stat(path)
	wasVisible := err == nil || projectfs.IsMissing(err)
	target, err := p.own.HideSecrets(path)
	name := strings.ToLower(filepath.Base(target.Path))
	if err == nil && p.own.Contains(target.Path) && (wasVisible || strings.HasPrefix(name, ".env.") || filepath.Ext(name) == ".env") {
		return &target
	}
	return nil
}

// OwnsDotenv reports whether the manifest's dotenv file is read without a grant.
func (p *Project) OwnsDotenv() bool { return p.manifest.ownDotenv != nil }

func (p *Project) readDotenv(scope *broker.Scope) (string, error) {
	m := p.Manifest
	var data []byte
	var err error
	if own := p.manifest.ownDotenv; own != nil {
		data, err = own.ReadAll(maxTextFile)
	} else {
		data, err = scope.ReadDotenv(m.Dotenv)
	}
	if err == nil && policy.Size(len(data)) > maxDotenv {
		err = &policy.LimitError{Limit: "dotenv file size", Value: maxDotenv.String()}
	}
	subject := "dotenv file"
	if m.DotenvDeclared {
		subject = "declared dotenv file"
	}
	switch {
	case err == nil, projectfs.IsMissing(err) && !m.DotenvDeclared:
		return projectfs.DecodeText(data), nil
	case projectfs.IsMissing(err):
		err = fmt.Errorf("ENOENT: no such file or directory, open '%s'", m.Dotenv)
	}
	return "", fmt.Errorf("Deployment manifest secrets: %s '%s' cannot be read: %w", subject, m.Dotenv, err)
}
