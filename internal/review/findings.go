package review

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/loader/manifest"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// judge draws findings and needed grants from a report's facts.
type judge struct {
	subject  *subject
	report   *facts.Report
	waivers  map[string]string
	rules    map[string]int // each rule's place in facts.Rules
	findings map[string]*facts.Finding
	needs    map[need]*reasons
	places   map[string]facts.Location // where each step and manifest entry is declared
	// unknownHosts holds the secrets and variables that give a request its host.
	unknownHosts map[string]bool
	// computed holds the lines that work out a file's name, and readThrough the grant of each file read there.
	computed    map[facts.Location]bool
	readThrough map[string]need
}

func (s *subject) judge(r *facts.Report, waivers map[string]string) *judge {
	j := &judge{
		subject: s, report: r, waivers: waivers, rules: map[string]int{}, unknownHosts: map[string]bool{},
		findings: map[string]*facts.Finding{}, needs: map[need]*reasons{}, places: map[string]facts.Location{},
	}
	for i, rule := range facts.Rules() {
		j.rules[rule.ID] = i
	}
	for _, step := range r.Steps {
		j.places["step "+step.Name] = step.Location
	}
	for _, adapter := range r.Declared.Adapters {
		j.places[adapter.Kind+" "+adapter.Name] = adapter.Location
	}
	j.computed, j.readThrough = map[facts.Location]bool{}, map[string]need{}
	for _, use := range r.Reachable.Uses {
		if use.Capability == facts.Files && strings.Contains(use.Target, "*") && strings.HasSuffix(use.Target, facts.Computed) {
			j.computed[use.Location] = true
		}
	}
	j.declared()
	j.observed()
	j.reachable()
	j.needHostSecrets()
	for _, finding := range j.findings {
		finding.Steps = sorted(finding.Steps)
		r.Findings = append(r.Findings, *finding)
	}
	slices.SortFunc(r.Findings, func(a, b facts.Finding) int {
		return cmp.Or(cmp.Compare(min(len(a.Waived), 1), min(len(b.Waived), 1)), cmp.Compare(j.rules[a.Rule], j.rules[b.Rule]),
			cmp.Compare(a.Location.File, b.Location.File), cmp.Compare(a.Location.Line, b.Location.Line),
			cmp.Compare(a.Message, b.Message), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	r.Grants = j.grants()
	for _, source := range slices.Sorted(maps.Keys(j.unknownHosts)) {
		r.NotExercised = append(r.NotExercised, facts.Gap{What: "the host in " + source, Reason: "a review cannot know it; add it to the grants yourself"})
	}
	return j
}

// find adds a finding. It is known by its rule, its file and what it is about,
// so a waiver outlasts a shift of lines but not a change of host or command.
func (j *judge) find(rule string, at facts.Origin, about, message string, asked ...need) {
	location := j.locate(at)
	hash := sha256.Sum256([]byte(location.File + "\x00" + about))
	fingerprint := fmt.Sprintf("%s:%x", rule, hash[:12])
	finding := j.findings[fingerprint]
	if finding == nil {
		finding = &facts.Finding{
			Rule: rule, Severity: facts.Rules()[j.rules[rule]].Severity, Message: message, Location: location,
			Chain: j.subject.chain(location.File), Fingerprint: fingerprint, Waived: j.waivers[fingerprint],
		}
		j.findings[fingerprint] = finding
	}
	if at.Step != "" {
		finding.Steps = append(finding.Steps, at.Step)
	}
	for _, n := range asked {
		if why := j.need(n, at, message); why != nil && finding.Severity == facts.High && finding.Waived == "" {
			why.unsafe = true
		}
	}
}

// locate falls back on the declaration for what has no frame of code, such as a built-in adapter's request.
func (j *judge) locate(at facts.Origin) facts.Location {
	return cmp.Or(at.Location, j.places[at.Unit], j.places["step "+at.Step], facts.Location{File: j.report.Project.Path})
}

func (j *judge) declared() {
	d := j.report.Declared
	for _, adapter := range d.Adapters {
		if len(adapter.Steps) == 0 {
			continue // a manifest serves all of a project's workflows
		}
		at, reason := facts.Origin{Location: adapter.Location}, fmt.Sprintf("Declared for %s %s", adapter.Kind, adapter.Name)
		for _, host := range adapter.Hosts {
			j.need(need{facts.KindNet, host}, at, reason)
			for _, secret := range adapter.Secrets {
				if adapter.Use == "slack" {
					j.place(secretNeed(secret, host), at, policy.InURL, reason)
				} else if isBuiltIn(adapter) {
					j.need(secretNeed(secret, host), at, reason)
				}
			}
		}
	}
	for _, server := range d.ToolServers {
		line, at := policy.JoinCommand(server.Command), facts.Origin{Location: server.Location}
		asked := []need{{policy.KindRun, line}}
		for _, name := range server.Env {
			asked = append(asked, need{facts.KindEnv, name})
		}
		rule, message := "tool-server", "Tool server %s runs outside the sandbox: %s"
		if isShell(server.Command) {
			rule, message = "shell-server", "Tool server %s is a shell, outside the sandbox: %s"
		}
		for _, at.Step = range append([]string{""}, server.Steps...) {
			j.find(rule, at, line+"\x00"+strings.Join(server.Env, " "), fmt.Sprintf(message, server.Name, line), asked...)
		}
	}
	for _, file := range d.ContextFiles {
		if file.Outside {
			j.outsideRead(facts.Origin{Location: file.Location}, file.Path, true, "Context "+file.Name+" reads")
		}
	}
	if at := (facts.Origin{Location: facts.Location{File: manifest.FileName}}); d.Dotenv != "" {
		rule := "outside-read"
		if isCredentialFile(d.Dotenv) && !strings.Contains(path.Base(d.Dotenv), ".env") {
			rule = "credential-read" // another program's, which happens to parse as one
		}
		j.find(rule, at, d.Dotenv, "The manifest takes secrets from "+d.Dotenv, need{facts.GrantDotenv, d.Dotenv})
	}
	for _, script := range d.InstallScripts {
		j.find("install-script", facts.Origin{Location: script.Location}, script.Hook+" "+script.Command,
			fmt.Sprintf("Installing %s runs its %s script: %s", script.Package, script.Hook, script.Command))
	}
}

func (j *judge) outsideRead(at facts.Origin, file string, content bool, verb string) {
	switch {
	case content && j.loadsOwnSettings(at, file):
		j.find("outside-read", at, file, verb+" the project's "+file+" with dotenv, so all of its code can see the values", need{facts.KindRead, file})
	case content && isCredentialFile(file):
		j.find("credential-read", at, file, verb+" the credential file "+file, need{facts.KindRead, file})
	default:
		j.find("outside-read", at, file, verb+" "+file+", which is not one of the project's own files", j.pathNeed(facts.KindRead, file, at))
	}
}

// loadsOwnSettings reports whether the project's own code has dotenv read a dotenv file of the project's.
// The manifest's secrets are no settings: code that read their file would have no need of placeholders.
func (j *judge) loadsOwnSettings(at facts.Origin, file string) bool {
	inDotenv := func(file string) bool { return strings.Contains("/"+file, "/node_modules/dotenv/") }
	inOther := func(file string) bool { return strings.Contains("/"+file, "/node_modules/") && !inDotenv(file) }
	name, chain := path.Base(file), j.subject.chain(at.Location.File)
	if m := j.subject.Manifest; len(j.report.Declared.Secrets) > 0 && m.Dotenv == j.subject.absolute(file) {
		return false
	}
	return (name == ".env" || strings.HasPrefix(name, ".env.")) && filepath.IsLocal(file) && !strings.HasPrefix(file, "~") &&
		inDotenv(at.Location.File) && len(chain) > 0 && !slices.ContainsFunc(chain, inOther)
}

// reachable lists danger that was not seen to happen, once for each package or file of the project's.
func (j *judge) reachable() {
	type key struct{ owner, what string }
	listed := map[key]bool{}
	for _, effect := range j.report.Observed.Effects {
		listed[key{effect.Location.File, effect.Kind}] = true
	}
	for _, use := range j.report.Reachable.Uses {
		rule, message := "reach-process", "Can reach "+use.API+", but was not seen to use it"
		switch use.Capability {
		case facts.Process, facts.Socket, facts.Native:
		case facts.Eval:
			rule, message = "reach-eval", "Can run text as code, through "+use.API
		case facts.DynamicImport:
			rule, message = "reach-import", "Can import a computed name, through "+use.API
		default:
			continue
		}
		once := key{cmp.Or(use.Package, use.Location.File), string(use.Capability)}
		if !listed[once] && !listed[key{use.Location.File, once.what}] {
			listed[once] = true
			j.find(rule, facts.Origin{Location: use.Location}, use.API, message)
		}
	}
}
