package review

import (
	"os"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/review/facts"
)

func TestShellsAreToldFromServers(t *testing.T) {
	for line, want := range map[string]bool{
		"sh": true, "/bin/bash|-c|x": true, `C:\Program Files\PowerShell\pwsh.EXE`: true, "env|A=1|zsh": true, "env|-S|bash -c x": true,
		"sudo|-u|me|/bin/dash": true, "python3.12|-c|x": true, "node|--eval=x": true, "npx|-c|x": true, "busybox|sh": true, "bash5": true,
		"node|server.js": false, "node|server.js|-p|80": false, "npx|-y|@acme/server|-c|config.json": false, "python|-m|server": false,
		"mcp-docs|--language|bash": false, "uvx|mcp-server-git": false, "shop": false, "": false,
	} {
		if got := isShell(strings.Split(line, "|")); got != want {
			t.Errorf("isShell(%s) = %v", line, got)
		}
	}
}

func TestCredentialFilesAreToldFromData(t *testing.T) {
	for path, want := range map[string]bool{
		"~/.ssh/id_rsa": true, "~/.ssh": true, "/root/.aws/credentials": true, ".env": true, "../.env.production": true, "~/.NPMRC": true,
		"/proc/self/environ": true, "/etc/shadow": true, "/srv/tls/server.key": true, ".git/config": true, "/var/run/secrets/kubernetes.io/token": true,
		"/srv/rates.csv": false, "/etc/hosts": false, "/etc/ssl/certs/ca.pem": false, "../handbook/environment.md": false, ".prettierrc": false,
	} {
		if got := isCredentialFile(path); got != want {
			t.Errorf("isCredentialFile(%s) = %v", path, got)
		}
	}
}

func TestTheGuideListsEveryRule(t *testing.T) {
	guide, err := os.ReadFile("../../docs/review.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range facts.Rules() {
		if row := "| `" + rule.ID + "` | " + string(rule.Severity) + " | " + rule.Summary + " |"; !strings.Contains(string(guide), row) {
			t.Errorf("the guide lacks %s", row)
		}
	}
}
