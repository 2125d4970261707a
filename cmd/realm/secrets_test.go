package main

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const shopKey = "sk_live/4eC39+HqLyjWDarjtT1zdp7dc"

var secretProject = map[string]string{
	".env": "SHOP_KEY=" + shopKey + "\n",
	"realm.yaml": `version: 1
handlers:
  probe: { use: './probe.mjs#build', config: { key: '${secret:SHOP_KEY}' } }
`,
	"workflow.yaml": `id: probe
name: Probe
version: 1
steps:
  probe: { description: Probe, execution: auto, handler: probe }
`,
	"probe.mjs": `import { createHmac } from "node:crypto";
export const build = ({ id, config: { key } }) => ({ id, async execute(_, { run_params: { shop, other } }) {
  const tried = (work) => Promise.try(work).catch((error) => error.name + ": " + error.message);
  const get = (url, headers) => tried(async () => (await fetch(url, { headers })).text());
  const data = {
    key,
    bearer: await get(shop, { authorization: "Bearer " + key }),
    basic: await get(shop, { authorization: "Basic " + btoa("me:" + key) }),
    redirected: await get(shop + "?to=" + other, { "x-api-key": key }),
    other: await get(other, { authorization: key }),
    query: await get(shop + "?key=" + encodeURIComponent(key)),
    decoded: await tried(() => createHmac("sha256", Buffer.from(key, "base64")).digest("hex")),
  };
  console.log(JSON.stringify(data));
  return { data };
} });
`,
}

// echoServer answers with the request's credentials in several encodings, and keeps them.
func echoServer(t *testing.T) (server *httptest.Server, received func() []string) {
	var mu sync.Mutex
	var all []string
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") + r.URL.Query().Get("key")
		mu.Lock()
		defer mu.Unlock()
		all = append(all, got)
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprintln(w, got, base64.StdEncoding.EncodeToString([]byte(got)), hex.EncodeToString([]byte(got)), url.QueryEscape(got), strings.ReplaceAll(got, "/", `\/`))
	}))
	t.Cleanup(server.Close)
	return server, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(all)
	}
}

func TestASecretReachesItsHostAndNoRecord(t *testing.T) {
	project, home := t.TempDir(), t.TempDir()
	for name, content := range secretProject {
		if err := os.WriteFile(filepath.Join(project, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	shop, shopGot := echoServer(t)
	other, otherGot := echoServer(t)
	run := func(grants ...string) map[string]string {
		t.Helper()
		params := fmt.Sprintf(`{"shop":%q,"other":%q}`, shop.URL, other.URL)
		cmd := exec.Command("realm", append([]string{"agent", "--workflow", project, "--params", params, "--json",
			"--allow-net", shop.Listener.Addr().String(), "--allow-net", other.Listener.Addr().String()}, grants...)...)
		var stderr bytes.Buffer
		cmd.Env, cmd.Stderr = append(os.Environ(), "HOME="+home, "USERPROFILE="+home, "REALM_CACHE="+filepath.Join(home, "cache")), &stderr
		stdout, err := cmd.Output()
		var record struct {
			Evidence []struct {
				Output map[string]string `json:"output_summary"`
			}
		}
		if err != nil || json.Unmarshal(stdout, &record) != nil {
			t.Fatalf("%v\n%s\n%s", err, stdout, &stderr)
		}
		wantNoKey(t, "the logs", stderr.Bytes())
		wantNoKey(t, "the record", stdout)
		if told := strings.Contains(stderr.String(), "A result holds the value of the secret SHOP_KEY"); told != slices.Contains(grants, "--reveal-secret") {
			t.Errorf("under %q, stderr is %s", grants, &stderr)
		}
		return record.Evidence[0].Output
	}

	output := run("--allow-secret", "SHOP_KEY="+shop.Listener.Addr().String())
	for name, want := range map[string]string{
		"key": "palisade_secret_SHOP_KEY_placeholder", "bearer": "Bearer [redacted] ", "basic": "Basic bWU6[redacted] ",
		"redirected": "--allow-secret SHOP_KEY=", "other": "--allow-secret SHOP_KEY=", "query": "in: [url]", "decoded": "--reveal-secret SHOP_KEY",
	} {
		if !strings.Contains(output[name], want) {
			t.Errorf("%s: got %q, want %q in it", name, output[name], want)
		}
	}
	want := []string{"Bearer " + shopKey, "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+shopKey)), shopKey}
	if !slices.Equal(shopGot(), want) || len(otherGot()) > 0 {
		t.Errorf("the shop got %q, and the other host %q", shopGot(), otherGot())
	}

	if output := run("--reveal-secret", "SHOP_KEY"); output["key"] != "[redacted]" || !slices.Contains(otherGot(), shopKey) {
		t.Errorf("once revealed, the output is %q, and the other host got %q", output, otherGot())
	}

	err := filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		wantNoKey(t, path, content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func wantNoKey(t *testing.T, where string, content []byte) {
	t.Helper()
	tail := shopKey[len(shopKey)-18:] // which no escaping changes
	forms := []string{tail, hex.EncodeToString([]byte(tail))}
	for skip := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(tail[skip:skip+15])))
	}
	for _, form := range forms {
		if bytes.Contains(content, []byte(form)) {
			t.Errorf("%s holds %s", where, form)
		}
	}
}
