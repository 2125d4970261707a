package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/testpostgres"
)

func TestAMistypedAddressIsNeverQuoted(t *testing.T) {
	server := testpostgres.Server(t)
	database, err := server.NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	address, _ := url.Parse(database)
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("REALM_STORE", "")
	fill := strings.NewReplacer("USER", address.User.Username(), "HOST", address.Host, "PORT", address.Port()).Replace
	fails := func(args ...string) {
		var output strings.Builder
		if code := run(t.Context(), args, &output, &output); code == exitOK || strings.Contains(output.String(), "qz") {
			t.Errorf("%q exits %d with:\n%s", args, code, &output)
		}
	}
	// Each part of each password holds "qz".
	locations := []string{
		"postgres://USER:qz@HOST/db", "postgresql://USER:qz%40qz@HOST/db?sslmode=disable", "postgres://USER:qz@HOST/db?sslmode=odd",
		"postgres://USER:qz@HOST/db?sslmode=verify-full&sslrootcert=none", "postgres://USER:qz@HOST:x/db", "postgres://USER:qz/db", "postgres://USER:qz",
		"postgres://USER:qz@qz@HOST/db", "postgres://USER:qz/qz@HOST/db", "postgres://USER:qz#qz@HOST/db", "postgres://USER:qz%qz@HOST/db",
		"postgres://USER:qz?qz@HOST/db", "postgres://USER:qz qz@HOST/db", "postgres://USER:qz:qz@HOST/db", "postgres://USER%3Aqz@HOST/db", "postgres://USER@127.0.0.1:qz/db",
		"postgres://USER@HOST/db?password=qz", "postgres://USER@HOST/db?PASSWORD=qz", "postgres://USER@HOST/db?pass%77ord=qz", "postgres://USER@HOST/db?pwd=qz",
		"postgres://USER@HOST/db?sslpassword=qz", "postgres://USER@HOST/db?password=qz&qz", "postgres://USER@HOST/db?password=qz@qz",
		"postgres://USER@HOST/db&password=qz", "postgres://USER@HOST/db?sslmode=disable?password=qz", "postgres://USER@HOST/db?sslmode=disable;password=qz",
		"postgres:/USER:qz@HOST", "postgres//USER:qz@HOST", "POSTGRES://USER:qz@HOST/db", " postgres://USER:qz@HOST/db", `"postgres://USER:qz@HOST/db"`,
		"jdbc:postgresql://HOST/db?password=qz", "USER:qz@HOST/db", "host=127.0.0.1 port=PORT password=qz", "port=PORT password = 'qz'",
	}
	for _, location := range locations {
		location = fill(location)
		fails("run", "list", "--store", location)
		fails("store", "check", "--store="+location)
		fails("store", "copy", location, "to.bolt")
		fails("store", "backup", location)
		fails("run", "list", location)
		fails(location)
	}
	good := fill("postgres://USER:qz@HOST/db")
	for _, line := range []string{
		"run inspect URL", "run verify URL", "run list -store=URL", "run list --stor URL", "run list --storeURL", "run list --limit URL",
		"run list --status=URL", "workflow validate URL", "agent --workflow URL", "help URL", "store copy a b URL", "store copy a b --store URL",
		"run list --store host=127.0.0.1 password=qz", "run inspect --store host=127.0.0.1 password=qz", "run list --store postgres://u:qz qz@HOST",
	} {
		fails(strings.Fields(strings.ReplaceAll(fill(line), "URL", good))...)
	}
	if err := server.Stop(testpostgres.Fast); err != nil {
		t.Fatal(err)
	}
	fails("run", "list", "--store", good)
	fails("store", "copy", good, "to.bolt")
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("an address became a file: %v", left)
	}
}

func TestThePasswordReachesNoOutputAndNoCode(t *testing.T) {
	server := testpostgres.Server(t)
	w := newWorkshop(t, "  look: { description: Look., execution: auto, handler: look, trust: human_confirmed }\n")
	database, err := server.NewDatabase()
	w.must(err)
	w.database = database
	home := t.TempDir()
	files := []string{filepath.Join(home, ".pgpass"), filepath.Join(home, "passwords"), filepath.Join(home, "notes")}
	for i, content := range []string{testpostgres.Password, testpostgres.Password, "plain"} {
		w.must(os.WriteFile(files[i], []byte("*:*:*:*:"+content), 0o600))
	}
	for name, value := range map[string]string{"HOME": home, "PGPASSFILE": files[1], "PGPASSWORD": testpostgres.Password, "PGP_KEY": "shown"} {
		t.Setenv(name, value)
	}
	w.must(os.WriteFile(filepath.Join(w.folder, "ext.mjs"), fmt.Appendf(nil, `import { readFileSync } from 'node:fs';
const read = (path) => { try { return readFileSync(path, 'utf8'); } catch (error) { return error.name; } };
export default { handlers: { look: { async execute() {
  console.log([%q, %q, %q].map(read).join(), process.env.PGP_KEY, process.env.PGPASSWORD, process.env.REALM_STORE);
  return { data: { env: { ...process.env }, argv: process.argv } };
} } } };`, files[0], files[1], files[2]), 0o600))

	found := w.prints(exitAtGate, `(?s)^Run ID: (\S+).*PermissionError,PermissionError,\*:\*:\*:\*:plain shown undefined undefined.*realm run respond [^\n]*--store '?postgres://`,
		"agent", "--workflow", w.folder, "--allow-all", "--allow-env", "PGPASSWORD", "--no-wait", "--store", database)
	w.prints(0, `gate_waiting`, "run", "inspect", found[0], "--json")
	w.prints(0, `Exported`, "run", "export", found[0], "--out", home)
	w.must(filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(testpostgres.Password)) && path != files[0] && path != files[1] {
			t.Errorf("%s holds the password", entry.Name())
		}
		return err
	}))

	w.must(os.WriteFile(filepath.Join(w.folder, "tools.yaml"), []byte(`{ id: tools, name: Tools, version: 1,
  mcp_servers: [{ id: kit, transport: stdio, command: tool-server, env: { KEY: '${PGPASSWORD}' } }],
  steps: { ask: { description: Ask., execution: agent, tools: ['kit:echo'], input_schema: { type: object } } } }`), 0o600))
	t.Setenv("ANTHROPIC_API_KEY", "unused")
	model := httptest.NewServer(http.NotFoundHandler())
	defer model.Close()
	t.Setenv("ANTHROPIC_BASE_URL", model.URL)
	w.prints(1, `PGPASSWORD is realm's own`, "agent", "--workflow", filepath.Join(w.folder, "tools.yaml"), "--allow-all", "--model", "m")

	w.database = strings.Replace(database, testpostgres.Password, testpostgres.Password+"-wrong", 1)
	for command, args := range map[string]string{"list_workflows": `{}`, "get_run_state": `{"run_id":"r"}`} {
		reply, _ := w.assistant(nil).text(command, "%s", args)
		if !strings.Contains(reply, "authentication failed") || strings.Contains(reply, testpostgres.Password) {
			t.Errorf("%s: %s", command, reply)
		}
	}
	w.writeHook(markStep("a", "", true, 0), hookCode)
	t.Setenv("HOOK", hookSecret)
	w.prints(1, `authentication failed`, "listen", w.folder, "--port", "0", "--allow-trigger-secret", "HOOK")
	w.prints(1, `authentication failed`, "worker", w.folder)
}
