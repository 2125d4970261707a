package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

const serviceToken = "tok-5f0c9a7e41d2"

// service is a loopback API, and a project whose manifest points at it.
type service struct {
	t                 *testing.T
	host, root, state string

	mu       sync.Mutex
	requests []string
}

// newService answers "METHOD /path?query" with "STATUS\nHeader: value\n\nbody".
// Status 0 drops the connection. $URL stands for the server's own.
func newService(t *testing.T, replies map[string]string) *service {
	t.Parallel()
	s := &service{t: t, root: t.TempDir(), state: t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		asked := r.Method + " " + r.RequestURI
		s.mu.Lock()
		s.requests = append(s.requests, strings.Join(strings.Fields(asked+" "+r.Header.Get("Authorization")+r.Header.Get("X-Auth-Token")+
			r.Header.Get("X-Shopify-Access-Token")+r.Header.Get("X-Parcelpanel-Api-Key")+" "+r.Header.Get("Notion-Version")+" "+string(body)), " "))
		s.mu.Unlock()
		reply, known := replies[asked]
		if !known {
			reply = "404"
		}
		head, content, _ := strings.Cut(strings.ReplaceAll(reply, "$URL", "http://"+r.Host), "\n\n")
		var status int
		if _, _ = fmt.Sscan(head, &status); status == 0 {
			panic(http.ErrAbortHandler)
		}
		for _, line := range strings.Split(head, "\n")[1:] {
			name, value, _ := strings.Cut(line, ": ")
			w.Header().Add(name, value)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, content)
	}))
	t.Cleanup(server.Close)
	s.host = server.Listener.Addr().String()
	s.write("package.json", "{}")
	s.write(".env", "TOKEN="+serviceToken+"\nHOOK=$URL/services/T0/B0/0123456789abcdef")
	s.write("workflow.yaml", "{id: w, name: w, version: 1, steps: {a: {description: a, execution: auto}}}")
	s.write("realm.yaml", `version: 1
adapters:
  api: {use: http, config: {base_url: '$URL/v1/', auth: {type: bearer, token: '${secret:TOKEN}'}}}
  basic: {use: http, config: {base_url: '$URL/v1', auth: {type: basic, token: 'me:${secret:TOKEN}'}}}
  custom: {use: http, config: {base_url: '$URL/v1', auth: {type: header, token: '${secret:TOKEN}'}}}
  github: {use: github, config: {base_url: '$URL', auth: {token: '${secret:TOKEN}'}}}
  slack: {use: slack, config: {webhook_url: '${secret:HOOK}'}}
  airtable: {use: airtable, config: {base_url: '$URL/dropped', base_id: appAAAAAAAAAAAAAA, api_key: '${secret:TOKEN}'}}
  gorgias: {use: gorgias, config: {base_url: '$URL/api', domain: shop, auth: {type: basic, token: 'me:${secret:TOKEN}'}}}
  notion: {use: notion, config: {base_url: '$URL', api_key: '${secret:TOKEN}'}}
  parcels: {use: parcelpanel, config: {base_url: '$URL', stores: {eu: '${secret:TOKEN}'}}}
  shopify: {use: shopify, config: {base_url: '$URL', stores: {eu: {shop_domain: eu.myshopify.com, access_token: '${secret:TOKEN}'}}}}
  mock: {use: mock}`)
	s.write("policy.yaml", "{version: 1, allow: {net: ['$HOST']}, secrets: {TOKEN: {hosts: ['$HOST']}, HOOK: {hosts: ['$HOST'], in: [url]}}}")
	return s
}

func (s *service) write(name, text string) {
	text = strings.NewReplacer("$URL", "http://"+s.host, "$HOST", s.host).Replace(text)
	path := filepath.Join(s.root, name)
	noError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	noError(s.t, os.WriteFile(path, []byte(text), 0o600))
}

func (s *service) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.root, name))
	noError(s.t, err)
	return string(data)
}

// expect runs realm in the project. Its output, compacted if it is JSON, must hold each wanted text and no secret.
func (s *service) expect(args []string, wants ...string) (output string) {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("realm", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.root, &stdout, &stderr
	cmd.Env = append(os.Environ(), "HOME="+s.state, "REALM_CACHE="+filepath.Join(s.state, "cache"), "WAREHOUSE_TOKEN="+serviceToken, "GORACE=atexit_sleep_ms=0")
	_ = cmd.Run() // the output tells
	got := stdout.String()
	if value, err := jsonv.Parse(got); err == nil {
		got = value.String()
	}
	got += stderr.String()
	for _, want := range wants {
		if !strings.Contains(got, want) || strings.Contains(got, serviceToken) {
			s.t.Errorf("realm %q\ngot  %s\nwant %s", args, got, want)
		}
	}
	return got
}

// call takes "ADAPTER METHOD OPERATION".
func (s *service) call(what, params string, wants ...string) {
	s.t.Helper()
	w := strings.Fields(what)
	s.expect([]string{"extension", "call", ".", "adapter", w[0], "--method", w[1], "--operation", w[2], "--input", params, "--policy", "policy.yaml"}, wants...)
}

// saw checks the requests since it was last called.
func (s *service) saw(want ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.requests, want) {
		s.t.Errorf("the server saw %q, want %q", s.requests, want)
	}
	s.requests = nil
}

const bearer = " Bearer " + serviceToken

func TestHTTPAdapter(t *testing.T) {
	s := newService(t, map[string]string{
		"GET /v1/items?q=a+%26+b&n=2&tags=x%2Cy": "200\n\n{\"ok\":true}",
		"GET /v1/me":                             "200\n\n{\"echo\":\"" + serviceToken + "\"}",
		"POST /v1/items":                         "204",
		"PATCH /v1/items/1":                      "200\n\nOK",
		"GET /v1/html":                           "200\n\n<p>",
		"GET /v1/list":                           "200\nLink: <$URL/v1/list?page=9>; rel=\"last\", </v1/list?page=2>; rel=\"next\"\n\n[1,2]",
		"GET /v1/list?page=2":                    "200\nLink: <list?page=3>; rel=next\n\n[3]",
		"GET /v1/list?page=3":                    "200\n\n[4]",
		"GET /v1/endless":                        "200\nLink: <endless>; rel=next\n\n[1]",
		"GET /v1/away":                           "200\nLink: <https://other.invalid/2>; rel=next\n\n[1]",
		"POST /v1/moved":                         "301\nLocation: /v1/me",
		"GET /v1/denied":                         "403\n\nno " + serviceToken,
	})
	s.call("api fetch items", `{"q":"a & b","gone":null,"n":2,"tags":["x","y"]}`, `{"status":200,"data":{"ok":true}}`)
	s.call("api create items", `{"a":1}`, `{"status":204,"data":null}`)
	s.call("api update items/1", `{"a":2}`, `{"status":200,"data":"OK"}`)
	s.call("basic fetch me", `{}`, `"echo"`)
	s.call("custom fetch me", `{}`, `"echo"`)
	s.saw("GET /v1/items?q=a+%26+b&n=2&tags=x%2Cy"+bearer, "POST /v1/items"+bearer+` {"a":1}`, "PATCH /v1/items/1"+bearer+` {"a":2}`,
		"GET /v1/me Basic bWU6dG9rLTVmMGM5YTdlNDFkMg==", "GET /v1/me "+serviceToken)

	s.call("api fetch items", `{"filter":{"a":1}}`, "filter param must be", "[ADAPTER_VALIDATION_FAILED]")
	s.call("api fetch a/%2e%2e/../admin", `{}`, "must be a path under base_url")
	s.call("api delete items", `{}`, "does not support service_method 'delete'")
	s.call("mock fetch x", `{}`, "MockAdapter: unknown operation: x")
	s.expect([]string{"extension", "call", ".", "adapter", "api"}, "Not allowed to", "--allow-net "+s.host)
	s.expect([]string{"extension", "call", ".", "adapter", "api", "--allow-net", s.host}, "--allow-secret TOKEN="+s.host)
	s.saw()

	s.call("api fetch list", `{}`, `"data":[1,2,3,4]`)
	s.call("api fetch list", `{"page":2}`, `"data":[3]`)
	s.call("api fetch endless", `{}`, "100 pages")
	s.call("api fetch away", `{}`, "the list was cut after 1 items")
	s.call("api fetch html", `{}`, "is not JSON [ENGINE_ADAPTER_FAILED]")
	s.call("api create moved", `{}`, "[SERVICE_UNEXPECTED_REDIRECT]")
	s.call("api fetch denied", `{}`, "HTTP 403: Forbidden [SERVICE_HTTP_4XX]")
	if started, _ := filepath.Glob(filepath.Join(s.state, "cache", "*")); len(started) > 0 {
		t.Errorf("built-in adapters alone left %v in the cache", started)
	}
}

func TestAdapterRetries(t *testing.T) {
	s := newService(t, map[string]string{
		"GET /v1/down": "500", "POST /v1/down": "500", "POST /v1/busy": "503", "POST /v1/drop": "0", "POST /v1/slow": "429\nRetry-After: 0",
	})
	for _, c := range []struct {
		step, want string
		requests   int
	}{
		{"operation: down", "HTTP 500: Internal Server Error", 2},
		{"operation: down, service_method: create", "may have taken effect", 1},
		{"operation: drop, service_method: create", "NETWORK_UNREACHABLE", 1},
		{"operation: drop, service_method: create, idempotent: true", "failed after 2 attempts", 2},
		{"operation: busy, service_method: create", "HTTP 503", 2},
		{"operation: slow, service_method: create", "SERVICE_RATE_LIMITED", 2},
	} {
		s.write("workflow.yaml", `{id: w, name: w, version: 1, services: {s: {adapter: api, trust: engine_delivered}},
  steps: {a: {description: a, execution: auto, uses_service: s, retry: {max_attempts: 2, backoff: fixed, base_delay_ms: 1}, `+c.step+`}}}`)
		s.expect([]string{"agent", "--workflow", ".", "--json", "--policy", "policy.yaml"}, c.want, `"kind":"net"`, `"secrets":["TOKEN"]`)
		s.mu.Lock()
		if len(s.requests) != c.requests {
			t.Errorf("%s: the server saw %q", c.step, s.requests)
		}
		s.requests = nil
		s.mu.Unlock()
	}
}

func TestGitHubAdapter(t *testing.T) {
	s := newService(t, map[string]string{
		"GET /repos/o/r/pulls/7/files?per_page=100": "200\nLink: <$URL/more>; rel=\"next\"\n\n" + `[{"filename":"a.go","patch":"@@"}]`,
		"GET /more":              "200\n\n" + `[{"filename":"b.png","changes":0}]`,
		"GET /repos/o/r/pulls/7": "200\n\n" + `{"title":"T","base":{"ref":"main"},"head":{"sha":"abc"},"changed_files":2}`,
		"GET /repos/o/r/pulls/8/files?per_page=100":       "200\n\n[]",
		"GET /repos/o/r/pulls/8":                          "200\n\n" + `{"changed_files":3001}`,
		"GET /repos/o/r/pulls/7/comments?per_page=100":    "200\n\n" + `[{"path":"a.go","line":null,"original_line":4,"user":{"login":"ada"},"body":"b"}]`,
		"GET /repos/o/r/issues/3":                         "200\n\n" + `{"number":3}`,
		"GET /repos/o/r/issues/4":                         "403\nX-RateLimit-Remaining: 0",
		"GET /repos/o/r/issues/3/comments?per_page=100":   "200\n\n" + `[{"user":null,"body":"b","created_at":"t","id":1}]`,
		"GET /repos/o/r/contents/a%20b/c%23.md?ref=x%2Fy": "200\n\n" + `{"encoding":"base64","content":"aMOp\nbGxv\n"}`,
		"POST /graphql":                                   "200\n\n" + `{"data":{"repository":{"pullRequest":{"closingIssuesReferences":{"nodes":[{"number":3,"repository":{"nameWithOwner":"o/r"}}]}}}}}`,
		"POST /repos/o/r/issues/7/comments":               "201\n\n" + `{"id":1}`,
		"POST /repos/o/r/issues/3/labels":                 "200\n\n[]",
		"PATCH /repos/o/r/pulls/7":                        "200\n\n" + `{"body":"new"}`,
	})
	s.call("github create post_comment", `{"repo":"o/r","pr_number":7,"body":"hi"}`, `{"status":201,"data":{"id":1}}`)
	s.call("github create apply_labels", `{"repo":"o/r","issue_number":"3","labels":["bug"]}`, `"data":[]`)
	s.call("github update set_pr_description", `{"repo":"o/r","pr_number":7,"body":"new"}`, `{"ok":true,"body":"new"}`)
	s.call("github fetch get_issue", `{"repo":"o/..","issue_number":3}`, "repo param must be")
	s.call("github fetch get_issue", `{"repo":"o/r","issue_number":"3/lock"}`, "issue_number param must be")
	s.call("github fetch get_file_contents", `{"repo":"o/r","path":"../../../user"}`, "path param must be")
	s.call("github fetch post_comment", `{}`, "GitHubAdapter: unknown operation: post_comment [ENGINE_ADAPTER_FAILED]")
	s.saw("POST /repos/o/r/issues/7/comments"+bearer+` {"body":"hi"}`, "POST /repos/o/r/issues/3/labels"+bearer+` {"labels":["bug"]}`,
		"PATCH /repos/o/r/pulls/7"+bearer+` {"body":"new"}`)

	const pull = `{"repo":"o/r","pr_number":7}`
	s.call("github fetch get_pr_diff", pull, `{"diff_text":"--- a.go\n@@\n\n--- b.png\n(binary file, not shown)",`+
		`"pr_title":"T","base_branch":"main","head_sha":"abc","files_changed":["a.go","b.png"],"repo":"o/r"}`)
	s.call("github fetch get_pr_diff", `{"repo":"o/r","pr_number":8}`, `"truncated":true`)
	s.call("github fetch get_linked_issues", pull, `"data":[{"number":3}]`)
	s.call("github fetch get_pr_review_comments", pull, `[{"file":"a.go","line":4,"author":"ada","body":"b"}]`)
	s.call("github fetch get_issue_comments", `{"repo":"o/r","issue_number":3}`, `[{"author":null,"body":"b","created_at":"t"}]`)
	s.call("github fetch get_file_contents", `{"repo":"o/r","path":"a b/c#.md","ref":"x/y"}`, `{"path":"a b/c#.md","content":"héllo"}`)
	s.call("github fetch get_file_contents", `{"repo":"o/r","path":"gone"}`, "HTTP 404: File not found.")
	s.call("github fetch get_issue", `{"repo":"o/r","issue_number":9}`, "HTTP 404: Resource not found.", "gh issue view 9 --repo o/r")
	s.call("github fetch get_issue", `{"repo":"o/r","issue_number":4}`, "[SERVICE_RATE_LIMITED]")
}

func TestSlackAdapter(t *testing.T) {
	const hook = "POST /services/T0/B0/0123456789abcdef"
	s := newService(t, map[string]string{hook: "200\n\nok", "POST /busy": "429\nRetry-After: 30"})
	s.call("slack create post_message", `{"text":"hi","blocks":[1],"other":2}`, `{"status":200,"data":{"ok":true}}`)
	s.call("slack create post_message", `{}`, "SlackAdapter: text is required for post_message")
	s.call("slack create post_message", `{"text":5}`, "param 'text' — expected string, found number")
	s.call("slack fetch x", `{}`, "SlackAdapter does not support fetch [ADAPTER_OP_UNSUPPORTED]")
	s.saw(hook + ` {"text":"hi","blocks":[1]}`)
	s.write(".env", "TOKEN=unused-token\nHOOK=$URL/gone")
	s.call("slack create post_message", `{"text":"hi"}`, "Slack webhook returned HTTP 404 [ADAPTER_REQUEST_FAILED]")
	s.write(".env", "TOKEN=unused-token\nHOOK=$URL/busy")
	s.call("slack create post_message", `{"text":"hi"}`, "Slack webhook returned HTTP 429 [SERVICE_RATE_LIMITED]")
}

func TestAdapterClasses(t *testing.T) {
	s := newService(t, map[string]string{"GET /crm/people?id=1": "200\n\n{\"name\":\"Ada\"}", "GET /crm/busy": "429\nRetry-After: 7",
		"DELETE /v1/blocks/b": "200\n\n{\"id\":\"b\"}"})
	s.write("realm.yaml", "{version: 1, handlers: {h: {use: ./h.mjs, config: {base_url: '$URL', auth: {type: bearer, token: '${secret:TOKEN}'}}}}}")
	s.write("h.mjs", `import { GenericHttpAdapter, MockAdapter, NotionAdapter, WorkflowError, createDefaultRegistry } from "@sensigo/realm";
class Crm extends GenericHttpAdapter {
  fetch(operation, ...rest) { return super.fetch("crm/" + operation, ...rest); }
}
const failure = (run) => Promise.try(run).catch((e) => [e instanceof WorkflowError ? e.code : e.name, e.retry_after ?? e.message.slice(0, 34)]);
export default ({ config }) => ({ async execute() {
  const crm = new Crm("crm", config), files = createDefaultRegistry().getAdapter("filesystem"), stop = new AbortController();
  return { data: {
    found: await crm.fetch("people", { id: 1, none: undefined }, {}),
    busy: await failure(() => crm.fetch("busy")),
    aborted: await failure(() => { const reply = crm.fetch("late", {}, {}, stop.signal); stop.abort(); return reply; }),
    mock: await new MockAdapter("m", { x: { status: 201, data: [1] } }).create("x"),
    own: (await files.fetch("read", { path: import.meta.dirname + "/package.json" })).data.content,
    hidden: (await failure(() => files.fetch("read", { path: import.meta.dirname + "/.env" })))[0],
    notion: await new NotionAdapter("n", { api_key: "k", base_url: config.base_url }).delete("delete_block", { block_id: "b" }),
  } };
} });`)
	s.expect([]string{"extension", "call", ".", "handler", "h", "--policy", "policy.yaml"},
		`{"found":{"status":200,"data":{"name":"Ada"}},"busy":["SERVICE_RATE_LIMITED",7],"aborted":["STEP_ABORTED","Adapter request aborted"],`+
			`"mock":{"status":201,"data":[1]},"own":"{}","hidden":"PermissionError","notion":{"status":200,"data":{"id":"b"}}}`)
}

func TestStockExample(t *testing.T) {
	s := newService(t, map[string]string{"GET /stock?sku=A-1": "200\n\n{\"on_hand\":8}"})
	for _, name := range []string{"workflow.yaml", "realm.yaml", "policy.yaml", "reorder.mjs"} {
		data, err := os.ReadFile(filepath.Join("../../examples/stock", name))
		if err != nil {
			t.Fatal(err)
		}
		s.write(name, strings.ReplaceAll(string(data), "localhost:8787", "$HOST"))
	}
	s.expect([]string{"agent", "--workflow", ".", "--params", `{"sku":"A-1"}`, "--policy", "policy.yaml", "--json"}, `{"order":12}`, `"run_phase":"completed"`)
	s.saw("GET /stock?sku=A-1" + bearer)
}
