package review

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/palisade-dev/palisade/internal/adapters"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/internal/yamldoc"
	"github.com/palisade-dev/palisade/loader/condition"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/manifest"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// declareWorkflow fills in what the workflow file says.
func (s *subject) declareWorkflow(r *facts.Report) {
	definition := s.Workflow
	document := s.writtenAt(s.path)
	at := func(path ...string) facts.Location {
		return facts.Location{File: r.Project.Path, Line: document.At(path...).Position.Line}
	}
	users := map[string][]string{}
	for _, step := range definition.Steps {
		r.Steps = append(r.Steps, describeStep(step, r.Project.Path))
		for _, tool := range step.Tools {
			server, _, _ := strings.Cut(tool, ":")
			users[server] = append(users[server], step.Name)
		}
	}
	d := &r.Declared
	for i, server := range definition.MCPServers {
		d.ToolServers = append(d.ToolServers, facts.ToolServer{
			Name: server.ID, Command: append([]string{server.Command}, server.Args...), Env: broker.VariablesOf(server.Env),
			Steps: sorted(users[server.ID]), Location: at("mcp_servers", strconv.Itoa(i)),
		})
	}
	for _, entry := range definition.Context {
		path, outside := s.place(entry.Path, document.At("workflow_context", entry.Name, "source", "path").Value.Text())
		d.ContextFiles = append(d.ContextFiles, facts.ContextFile{Name: entry.Name, Path: path, Outside: outside, Location: at("workflow_context", entry.Name)})
	}
	if hook := definition.Webhook; hook != nil {
		detail := hook.Path + ", auth " + hook.Auth.Mode
		if hook.Auth.SecretFrom != "" {
			detail += " from " + hook.Auth.SecretFrom
		}
		d.Triggers = append(d.Triggers, facts.Trigger{Type: "webhook", Detail: detail, Location: at("trigger")})
	}
}

// writtenAt returns a YAML file as it is written, for its lines and spellings. One that cannot be read again is empty.
func (s *subject) writtenAt(path string) yamldoc.Node {
	data, _ := s.files.ReadFile(path, yamldoc.MaxFileBytes)
	document, _ := yamldoc.Parse(data)
	return document
}

func describeStep(step *workflow.Step, file string) facts.Step {
	described := facts.Step{
		Name: step.Name, Execution: string(step.Execution), DependsOn: sorted(step.DependsOn), Tools: sorted(step.Tools),
		When: conditionTexts(step.When), Guards: conditionTexts(slices.Concat(step.AbortUnless, step.Preconditions)),
		Gate: step.Gate != nil, Location: facts.Location{File: file, Line: step.Line},
	}
	if step.Service != nil {
		described.Service, described.Adapter, described.Operation = step.Service.Name, step.Service.Adapter, step.Operation
	} else if step.Execution != workflow.Agent {
		described.Handler = step.Handler
	}
	if step.Gate != nil && step.Gate.OnExpiry == workflow.ExpirySettleDefault {
		described.GateDefault = step.Gate.DefaultChoice
	}
	if step.TriggerRule != workflow.AllSuccess {
		described.TriggerRule = string(step.TriggerRule)
	}
	return described
}

func conditionTexts(conditions []*condition.Condition) (texts []string) {
	for _, c := range conditions {
		texts = append(texts, c.String())
	}
	return texts
}

// declareManifest fills in the adapters and secrets. The steps must be there already.
func (s *subject) declareManifest(r *facts.Report) {
	users := map[string][]string{}
	for _, step := range r.Steps {
		users["adapter "+step.Adapter] = append(users["adapter "+step.Adapter], step.Name)
		users["handler "+step.Handler] = append(users["handler "+step.Handler], step.Name)
	}
	var entries []manifest.Entry
	if s.Manifest != nil {
		entries = s.Manifest.Entries
	}
	secrets := map[string]facts.Secret{}
	for _, entry := range entries {
		at, unit := facts.Location{File: s.relative(s.Manifest.Path), Line: entry.Line}, entry.Kind+" "+entry.Name
		hosts := hostsIn(entry.Config)
		if entry.File == "" {
			hosts = builtInHosts(entry)
		}
		names := manifest.Names(entry.References)
		r.Declared.Adapters = append(r.Declared.Adapters, facts.Adapter{
			Name: entry.Name, Kind: entry.Kind, Use: entry.Use, Hosts: sorted(hosts), Secrets: names, Steps: users[unit], Location: at,
		})
		delete(users, unit)
		for _, name := range names {
			known := secrets[name]
			secrets[name] = facts.Secret{Name: name, UsedBy: append(known.UsedBy, unit), Location: cmp.Or(known.Location, at)}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		r.Declared.Secrets = append(r.Declared.Secrets, secrets[name])
	}
	if len(secrets) > 0 {
		r.Declared.SecretSources = s.Manifest.Sources
		if slices.Contains(s.Manifest.Sources, manifest.SourceDotenv) && !s.OwnsDotenv() {
			r.Declared.Dotenv, _ = s.place(s.Manifest.Dotenv, s.writtenAt(s.Manifest.Path).At("secrets", "dotenv").Value.Text())
		}
	}
	// The rest are exported by the extension files, or need no entry.
	for _, step := range r.Steps {
		if unit := "adapter " + step.Adapter; step.Adapter != "" && users[unit] != nil {
			adapter := facts.Adapter{Name: step.Adapter, Kind: "adapter", Steps: users[unit], Location: step.Location}
			if step.Adapter == adapters.Filesystem {
				adapter.Use = adapters.Filesystem
			}
			r.Declared.Adapters = append(r.Declared.Adapters, adapter)
			delete(users, unit)
		}
	}
}

func builtInHosts(entry manifest.Entry) []string {
	endpoint := entry.Config.Get("base_url").Or(entry.Config.Get("webhook_url"))
	switch entry.Use {
	case "slack":
		if strings.HasPrefix(endpoint.Text(), "${secret:") {
			return []string{"hooks.slack.com"} // where Slack's webhooks are
		}
	case "github":
		endpoint = endpoint.Or(jsonv.String("https://api.github.com"))
	case "mock":
		return nil
	}
	return hostsIn(endpoint.Or(jsonv.Strings(adapters.Adapter{Catalog: entry.Use, Config: entry.Config}.Origins())))
}

// hostsIn returns the hosts of the web addresses in a config.
func hostsIn(config jsonv.Value) (hosts []string) {
	for _, item := range config.Items() {
		hosts = append(hosts, hostsIn(item)...)
	}
	for _, value := range config.All() {
		hosts = append(hosts, hostsIn(value)...)
	}
	address, err := url.Parse(strings.TrimSpace(config.Text()))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" {
		return hosts
	}
	if host, err := policy.CanonicalHost(address.Hostname()); err == nil {
		hosts = append(hosts, policy.HostGrant(host, policy.PortOf(address)))
	}
	return hosts
}

// isBuiltIn reports whether the adapter is one of ours, and so sends its secrets to its hosts.
func isBuiltIn(adapter facts.Adapter) bool {
	return adapter.Kind == "adapter" && adapter.Use != "" && filepath.Ext(adapter.Use) == "" && !strings.ContainsAny(adapter.Use, "/#")
}

// sorted returns texts in order, each once.
func sorted(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
