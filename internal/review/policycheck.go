package review

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/internal/rules"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// checkPolicy lists what the policy would refuse of all that was declared and observed.
func (j *judge) checkPolicy(p policy.Policy) (*facts.PolicyCheck, error) {
	check, listed := &facts.PolicyCheck{}, map[string]bool{}
	lacks := func(what, reason string, at facts.Location) {
		if !listed[what] {
			listed[what], check.Missing = true, append(check.Missing, facts.Shortfall{Need: what, Reason: reason, Location: at})
		}
	}
	r := j.report
	if pin := r.Project.Pin; len(p.Pin) > 0 && !slices.Contains(p.Pin, pin) {
		lacks("pin "+cmp.Or(pin, "unknown"), "the policy pins other code, or the hash cannot be taken without a grant", facts.Location{File: r.Project.Path})
	}
	granted := j.subject.files.Granting(p)
	for _, grant := range r.Grants {
		at := j.needs[need{grant.Kind, grant.Value}].first
		if !j.covers(p, granted, grant) {
			lacks(grant.Flag(), "not granted", at)
		}
		name, _, _ := strings.Cut(grant.Value, "=")
		for _, place := range grant.In {
			if secret := p.Secrets[name]; !p.AllowAll && !secret.Reveal && !slices.Contains(secret.In, place) {
				lacks(fmt.Sprintf("secrets.%s.in: [%s]", name, place), "not granted", at)
			}
		}
	}
	for _, server := range j.subject.pinnedServers() {
		if len(p.Pin) == 0 && !p.AllowAll {
			lacks("a pin", "tool server "+server+" names a file of the project's", facts.Location{File: r.Project.Path})
		}
	}
	effects := j.effectsForRules()
	for _, effect := range effects {
		if slices.Contains([]string{facts.KindProcess, facts.KindSocket, facts.KindNative, facts.KindAPI}, effect.Kind) {
			lacks(effect.Kind+" "+effect.Target, "no policy allows it", j.locate(effect.Origin))
		}
	}
	for _, source := range p.Require {
		rule, err := rules.Compile(source)
		if err != nil {
			return nil, err
		}
		for _, effect := range effects {
			if !j.passes(rule, effect) {
				what := cmp.Or(effect.Method, effect.Kind) + " " + effect.Target
				if effect.Step != "" {
					what += " in step " + effect.Step
				}
				lacks(what, "refused by the rule: "+source, j.locate(effect.Origin))
			}
		}
	}
	for _, fingerprint := range slices.Sorted(maps.Keys(j.waivers)) {
		if j.findings[fingerprint] == nil {
			check.UnusedWaivers = append(check.UnusedWaivers, fingerprint)
		}
	}
	return check, nil
}

func (j *judge) covers(p policy.Policy, files *projectfs.FS, grant facts.Grant) bool {
	switch grant.Kind {
	case facts.KindNet:
		return reaches(grant.Value, p.AllowsHost)
	case facts.KindEnv:
		return p.AllowsEnv(grant.Value)
	case facts.KindRead, facts.KindWrite:
		access := map[string]projectfs.Access{facts.KindRead: projectfs.Read, facts.KindWrite: projectfs.Write}[grant.Kind]
		_, err := files.Resolve(j.subject.absolute(grant.Value), access, true)
		return err == nil || projectfs.IsMissing(err)
	case facts.GrantDotenv:
		return slices.Contains(p.Dotenv, j.subject.absolute(grant.Value)) || j.covers(p, files, facts.Grant{Kind: facts.KindRead, Value: grant.Value})
	case facts.GrantReveal:
		return p.AllowAll || p.Secrets[grant.Value].Reveal
	case facts.KindSecret:
		name, host, _ := strings.Cut(grant.Value, "=")
		secret, named := p.Secrets[name]
		return p.AllowAll || secret.Reveal || host == "" && named || reaches(host, func(host string, port int) bool { return policy.MatchHost(secret.Hosts, host, port) })
	}
	return slices.ContainsFunc(j.report.Declared.ToolServers, func(server facts.ToolServer) bool {
		return policy.JoinCommand(server.Command) == grant.Value && p.AllowsRun(server.Command)
	})
}

// reaches asks about a host as --allow-net takes it.
func reaches(grant string, allows func(host string, port int) bool) bool {
	host, port, err := net.SplitHostPort(grant)
	if err != nil {
		return allows(grant, 443) || allows(grant, 80)
	}
	number, _ := strconv.Atoi(port)
	return allows(host, number)
}

// pinnedServers names the tool servers that start only under a pin.
func (s *subject) pinnedServers() (names []string) {
	if s.Workflow == nil {
		return nil
	}
	for _, server := range s.Workflow.MCPServers {
		if s.ServerCommand(server).Unvouched != "" {
			names = append(names, server.ID)
		}
	}
	return names
}

// effectsForRules returns what was observed, and what the workflow's own fields would do.
func (j *judge) effectsForRules() []facts.Effect {
	r := j.report
	effects := slices.DeleteFunc(slices.Clone(r.Observed.Effects), func(e facts.Effect) bool { return e.Probed || e.Unused || e.HostFrom != "" })
	for _, server := range r.Declared.ToolServers {
		for _, step := range server.Steps {
			at := facts.Origin{Step: step, Location: server.Location}
			effects = append(effects, facts.Effect{Kind: policy.KindRun, Method: "start", Target: policy.JoinCommand(server.Command), Origin: at})
		}
	}
	for _, step := range r.Steps {
		for _, tool := range step.Tools {
			effects = append(effects, facts.Effect{Kind: policy.KindRun, Method: "call", Target: tool, Origin: facts.Origin{Step: step.Name}})
		}
	}
	return effects
}

func (j *judge) passes(rule rules.Rule, e facts.Effect) bool {
	effect := policy.Effect{Kind: e.Kind, Target: e.Target, Method: e.Method, Secrets: e.Secrets}
	switch e.Kind {
	case facts.KindProcess, facts.KindSocket, facts.KindNative, facts.KindAPI:
		return true // refused before any rule is asked
	case facts.KindRead, facts.KindWrite:
		effect.Target = j.subject.absolute(e.Target)
	}
	holds, err := rule.Holds(effect, e.Step)
	return holds && err == nil
}
