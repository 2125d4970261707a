// Package manifest reads realm.yaml, which says how a project's adapters,
// handlers and processors are built and where its secrets come from. It opens
// no file and sees no secret's value.
package manifest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/yamldoc"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// FileName is the manifest's name in the trust root.
const FileName = "realm.yaml"

// The sources of secrets.
const (
	SourceDotenv = "dotenv"
	SourceEnv    = "env"
)

// Manifest is a checked realm.yaml.
type Manifest struct {
	Path string
	Hash string // SHA-256 of its bytes, in hex

	Sources        []string // of secrets; the first that has a name wins
	Dotenv         string   // the dotenv file's absolute path
	DotenvDeclared bool

	// Entries are in the order of building: adapters, handlers, processors.
	Entries []Entry
	// SlackGate says that a Slack notifier is declared.
	SlackGate bool

	notifierReferences []Reference
}

// Entry says how one adapter, handler or processor is built.
type Entry struct {
	Kind string // adapter, handler or processor
	Name string
	Use  string // as written
	// File and Export name the factory. If File is empty, Use is a built-in adapter.
	File, Export string
	Config       jsonv.Value // with its references unfilled; missing if none is given
	References   []Reference
	Line         int
}

// Site names the entry in messages, as in "handlers.late_fee".
func (e Entry) Site() string { return e.Kind + "s." + e.Name }

var kinds = []string{"adapter", "handler", "processor"}

// Parse checks the manifest that was read from path. Its errors are in Realm's words.
func Parse(path string, data []byte) (*Manifest, error) {
	root, err := yamldoc.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("Deployment manifest '%s' is not valid YAML: %w", path, err)
	}
	m := &Manifest{Path: path, Hash: fmt.Sprintf("%x", sha256.Sum256(data))}
	var c checker
	c.checkShape(root)
	if len(c.problems) == 0 {
		m.readSecrets(&c, root.Get("secrets"))
		m.readEntries(&c, root)
		m.readNotifier(&c, root.At("notifiers", "slack_gate"))
	}
	if len(c.problems) > 0 {
		return nil, fmt.Errorf("Deployment manifest '%s' is invalid:\n  %s", path, strings.Join(c.problems, "\n  "))
	}
	for _, entry := range m.Entries {
		if problem := entry.unbuildable(); problem != "" {
			return nil, m.Errorf(entry, "%s %s", entry.Site(), problem)
		}
	}
	return m, nil
}

// Errorf returns an error about an entry, with the manifest's path and the entry's line.
func (m *Manifest) Errorf(entry Entry, format string, args ...any) error {
	return fmt.Errorf("Deployment manifest '%s': %s%s", m.Path, fmt.Sprintf(format, args...), atLine(entry.Line))
}

// Resolve returns the absolute form of a path that the manifest gives.
func (m *Manifest) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(m.Path), path)
}

func (m *Manifest) readSecrets(c *checker, secrets yamldoc.Node) {
	for _, source := range secrets.Get("sources").Value.Items() {
		if !slices.Contains(m.Sources, source.Text()) {
			m.Sources = append(m.Sources, source.Text())
		}
	}
	if m.Sources == nil {
		m.Sources = []string{SourceDotenv}
	}
	declared := c.plainText(secrets.Get("dotenv"), "secrets.dotenv")
	m.Dotenv, m.DotenvDeclared = m.Resolve(cmp.Or(declared, ".env")), declared != ""
}

func (m *Manifest) readEntries(c *checker, root yamldoc.Node) {
	for _, kind := range kinds {
		for _, node := range root.Get(kind + "s").Entries() {
			e := Entry{Kind: kind, Name: node.Key, Config: node.Value.Get("config"), Line: node.Position.Line}
			e.Use = c.plainText(node.Get("use"), e.Site()+".use")
			e.References = c.references(node.Get("config"), e.Site()+".config")
			if file, export, _ := strings.Cut(e.Use, "#"); strings.Contains(file, "/") || modules.IsCode(file) {
				e.File, e.Export = file, cmp.Or(export, "default")
			}
			m.Entries = append(m.Entries, e)
		}
	}
}

func (m *Manifest) readNotifier(c *checker, gate yamldoc.Node) {
	m.SlackGate = gate.Present()
	config := gate.Get("config")
	m.notifierReferences = c.references(config, "notifiers.slack_gate.config")
	has := func(key string) bool { return config.Get(key).Present() }
	refuseIf := func(broken bool, problem string) {
		if broken {
			c.report(gate, "notifiers.slack_gate", problem)
		}
	}
	refuseIf(has("app_token") && !has("bot_token"),
		"'app_token' (Socket Mode) requires 'bot_token' — Socket Mode replies are posted via the bot token.")
	refuseIf(has("signing_secret") && !has("events_port"),
		"'signing_secret' (Events API) requires 'events_port' — the events listener needs a port to bind.")
	refuseIf(has("events_port") && !has("signing_secret"),
		"'events_port' requires 'signing_secret' — an events listener without request verification is not allowed.")
	refuseIf(has("app_token") && has("signing_secret"),
		"'app_token' and 'signing_secret' are mutually exclusive — Socket Mode and the Events API are alternative reply channels; configure one.")
}

// unbuildable says why nothing can be built from the entry, if that is so.
func (e Entry) unbuildable() string {
	const ownAdapter = "For a custom adapter use a module reference './path.js#ExportName'."
	switch {
	case e.File != "":
		return ""
	case e.Use == "":
		return "needs 'use:' — a catalog name (adapters) or a module reference './path.js#Export'."
	case e.Kind != "adapter":
		return fmt.Sprintf("— there is no built-in catalog for %ss; use a module reference './path.js#ExportName'.", e.Kind)
	}
	switch e.Use {
	case "github", "slack", "http", "airtable", "gorgias", "shopify", "notion", "parcelpanel":
		return ""
	case "filesystem", "mock":
		if e.Config.IsZero() {
			return ""
		}
		return fmt.Sprintf("— catalog adapter '%s' takes no config; remove the 'config:' block.", e.Use)
	}
	return fmt.Sprintf("— unknown catalog adapter '%s'. Valid catalog names (realm v0.46.0): "+
		"github, slack, http, airtable, gorgias, shopify, notion, parcelpanel, filesystem, mock. %s", e.Use, ownAdapter)
}
