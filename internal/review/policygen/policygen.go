// Package policygen writes the smallest policy that covers a review. Every name
// in a report may be hostile, so none reaches the file unquoted or unchecked.
package policygen

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/internal/yamldoc"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const highFinding = "A high finding asked for this. Read the review before you grant it."

// Write writes the policy for a file in folder, where its relative paths start.
func Write(w io.Writer, report *facts.Report, folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	g := generator{report: report, folder: folder, top: &entry{}}
	for _, grant := range report.Grants {
		if err := g.add(grant); err != nil {
			g.top.explain(fmt.Sprintf("The grant %s %s is left out. %v", grant.Kind, grant.Value, err))
		}
	}
	addRules(g.top, report)
	if report.Project.Pin != "" {
		g.top.key("pin").item(report.Project.Pin).explain("The project as it was reviewed. Any other is refused.")
	} else {
		g.top.explain("There is no pin, since the review could not read all that one covers. Add what 'realm hash' prints under this policy.")
	}

	var out strings.Builder
	out.WriteString(comment("What 'realm review' found that " + report.Project.Name + " needs. Relative paths start at this file's folder."))
	out.WriteString(comment(facts.LowerBound))
	for _, note := range g.top.comments {
		out.WriteString(comment(note))
	}
	out.WriteString("version: 1\n")
	for _, section := range g.top.children {
		out.WriteString("\n")
		section.write(&out, "")
	}
	if out.Len() > yamldoc.MaxFileBytes {
		return fmt.Errorf("the project needs more grants than fit in a policy of %d MiB", yamldoc.MaxFileBytes>>20)
	}
	_, err = io.WriteString(w, out.String())
	return err
}

type generator struct {
	report *facts.Report
	folder string
	top    *entry
}

func (g generator) add(grant facts.Grant) error {
	if !utf8.ValidString(grant.Value) {
		return errors.New("It is not valid text.")
	}
	if grant.Kind == facts.KindSecret || grant.Kind == facts.GrantReveal {
		return g.addSecret(grant)
	}
	parse := map[string]func(string) (string, error){
		facts.KindNet: parseHost, facts.KindEnv: policy.ParseEnv, policy.KindRun: policy.ParseCommand,
		facts.KindRead: g.parsePath, facts.KindWrite: g.parsePath, facts.GrantDotenv: g.parsePath,
	}[grant.Kind]
	if parse == nil {
		return errors.New("No policy can grant it.")
	}
	value, err := parse(grant.Value)
	if err == nil {
		justify(g.top.key("allow").key(grant.Kind).item(value), grant)
	}
	return err
}

func (g generator) addSecret(grant facts.Grant) error {
	name, host, sent := strings.Cut(grant.Value, "=")
	_, err := policy.ParseSecretName(name)
	if err == nil && sent {
		host, err = parseHost(host)
	}
	if err != nil {
		return err
	}
	secret := g.top.key("secrets").key(`"` + name + `"`)
	if grant.Kind == facts.GrantReveal {
		justify(secret.child("reveal: true"), grant)
		return nil
	}
	if sent {
		justify(secret.key("hosts").item(host), grant)
	}
	for _, place := range grant.In {
		justify(secret.key("in").item(place), grant)
	}
	if len(secret.children) == 0 {
		justify(secret.child("hosts: []"), grant)
	}
	return nil
}

func justify(e *entry, grant facts.Grant) {
	if grant.Unsafe {
		e.explain(highFinding).withheld = true
	}
	e.explain(grant.Reasons...)
}

// parseHost refuses a URL's host that a policy would take for a pattern.
func parseHost(host string) (string, error) {
	if strings.Contains(host, "*") {
		return "", errors.New("It would stand for many hosts.")
	}
	return policy.ParseHost(host)
}

// parsePath turns a report's path into a policy's.
func (g generator) parsePath(path string) (_ string, err error) {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(path) {
		if path, err = filepath.Rel(g.folder, filepath.Join(g.report.Project.Dir, path)); err != nil {
			return "", err
		}
	}
	_, err = policy.ParsePath(path, g.folder)
	return filepath.ToSlash(path), err
}
