package main

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/palisade-dev/palisade/internal/testnode"
)

func TestServe(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send SIGTERM")
	}
	cache := t.TempDir() // shared, so that the engine is compiled once
	for name, test := range map[string]func(*testing.T, string){
		"refuses to start":      servedRefusesToStart,
		"checks requests":       servedChecksRequests,
		"dev over TLS":          servedDevOverTLS,
		"isolates runs":         servedIsolatesRuns,
		"stops a spinning run":  servedStopsASpinningRun,
		"shares the store":      servedSharesTheStore,
		"finishes work to stop": servedFinishesWorkToStop,
		"a second signal":       servedStopsAtASecondSignal,
		"official client":       servedToTheOfficialClient,
	} {
		t.Run(name, func(t *testing.T) { test(t, cache) })
	}
}

func servedRefusesToStart(t *testing.T, cache string) {
	w := newServedStore(t, cache)
	taken := httptest.NewServer(http.NotFoundHandler())
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Listener.Addr().String())
	for flags, want := range map[string]string{
		"":                             "Error: REALM_SERVE_TOKEN is not set.",
		"--dev --host 0.0.0.0":         "--dev listens on loopback only",
		"--dev --port " + port:         "EADDRINUSE",
		"--dev --port 70000":           "--port must be from 0 to 65535",
		"--dev --tls-cert missing.pem": "must be given together",
	} {
		command := w.command(strings.Fields("serve " + flags)...)
		command.Env = append(command.Env, "REALM_SERVE_TOKEN= ", "REALM_DEV=1")
		if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != exitFailed || !strings.Contains(string(output), want) {
			t.Errorf("serve %s: %v\n%s", flags, command.ProcessState, output)
		}
	}
}

const servedPing = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

func servedChecksRequests(t *testing.T, cache string) {
	s := newServedStore(t, cache, "probe").startServe("--allow-all", "--accept-host", "realm.example", "--accept-origin", "https://app.example")
	for _, c := range []struct {
		method, path, body string
		headers            []string
		status             int
		reply              string
	}{
		{"GET", "healthz", "", []string{"Authorization", ""}, 200, `{"status":"ok"}`},
		{"POST", "any/path", servedPing, nil, 200, `"result":{}`},
		{"POST", "", "\ufeff" + servedPing, nil, 200, `"result":{}`},
		{"POST", "", "[" + servedPing + "]", nil, 200, `"result":{}`},
		{"POST", "", servedPing, []string{"Host", "realm.example:443", "Origin", "https://app.example"}, 200, `"result":{}`},
		{"POST", "healthz", servedPing, []string{"Authorization", ""}, 401, `{"error":"Unauthorized"}`},
		{"POST", servedToken + "?token=" + servedToken, "{", []string{"Authorization", "Bearer " + servedToken + "s"}, 401, "Unauthorized"},
		{"POST", "", servedPing, []string{"Authorization", "Basic " + servedToken}, 401, "Unauthorized"},
		{"POST", "", servedPing, []string{"Host", "other.example"}, 403, "--accept-host"},
		{"POST", "", servedPing, []string{"Origin", "https://other.example"}, 403, "--accept-origin"},
		{"POST", "", servedPing, []string{"Origin", "null"}, 403, "--accept-origin"},
		{"POST", "", strings.Repeat(" ", 16<<20+1), nil, 413, "Request body too large"},
		{"POST", "", "", nil, 400, "Invalid JSON in request body"},
		{"POST", "", "[" + strings.Repeat(servedPing+",", 100) + servedPing + "]", nil, 400, "at most 100"},
		{"POST", "", servedPing, []string{"Accept", "application/json"}, 406, "Client must accept both"},
		{"POST", "", servedPing, []string{"Mcp-Session-Id", "gone"}, 404, "session not found"},
		{"GET", "", "", nil, 405, "Method Not Allowed"},
	} {
		if status, reply := s.send(c.method, c.path, c.body, c.headers...); status != c.status || !strings.Contains(reply, c.reply) {
			t.Errorf("%s /%s %q %.40q: %d %s", c.method, c.path, c.headers, c.body, status, reply)
		}
	}
	s.expect(s.probe(`{"act":"peek"}`), "completed", "")
	s.awaitLog("the token is undefined, the region north")
	s.awaitLog(`"msg":"request","method":"POST","status":401`)
	s.stop()
}

// certificate returns a file with a loopback certificate and its key, and a client that trusts it.
func (w *workshop) certificate() (path string, client *http.Client) {
	lender := httptest.NewTLSServer(http.NotFoundHandler())
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	w.must(err)
	both := filepath.Join(w.scratch, "both.pem")
	w.must(os.WriteFile(both, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	return both, lender.Client()
}

func servedDevOverTLS(t *testing.T, cache string) {
	w := newServedStore(t, cache)
	both, client := w.certificate()
	s := w.startServe("--dev", "--tls-cert", both, "--tls-key", both)
	s.client = client
	if status, reply := s.send("POST", "", servedPing, "Authorization", ""); status != http.StatusOK || !strings.HasPrefix(s.url, "https://") {
		t.Errorf("%s: %d %s", s.url, status, reply)
	}
	if status, reply := s.send("POST", "", servedPing, "Host", "other.example"); status != http.StatusForbidden {
		t.Errorf("another host: %d %s", status, reply)
	}
	s.awaitLog("Warning: Running in dev mode")
	s.stop()
}

// The spinning run's limit is out of reach, so it is known to spin for as long as the others take.
func servedIsolatesRuns(t *testing.T, cache string) {
	s := newServedStore(t, cache, "probe").startServe("--max-cpu", "1h", "--max-memory", "32MiB", "--shutdown-timeout", "0s")
	spun := make(chan servedReply, 1)
	go func() { spun <- s.probe(`{"act":"spin"}`) }()
	s.awaitLog("spinning")

	var clients sync.WaitGroup
	clients.Go(func() { s.expect(s.probe(`{"act":"hoard"}`), "failed", "--max-memory") })
	for client := range 3 {
		clients.Go(func() {
			for run := range 4 {
				s.expect(s.probe(fmt.Sprintf(`{"act":"remember","name":"%d.%d"}`, client, run)), "completed", "")
			}
		})
	}
	clients.Wait()
	s.expect(s.probe(`{"act":"remember","name":"last"}`), "completed", "")
	if len(spun) > 0 {
		t.Fatalf("the run stopped spinning: %s", (<-spun).text)
	}

	s.stop()
	if open, _ := s.command("run", "list", "--status", "running").CombinedOutput(); strings.Count(string(open), "probe v1") != 1 {
		t.Errorf("the interrupted run should be the only open one:\n%s", open)
	}
}

func servedStopsASpinningRun(t *testing.T, cache string) {
	s := newServedStore(t, cache, "probe").startServe("--max-cpu", "100ms")
	s.expect(s.probe(`{"act":"spin"}`), "failed", "--max-cpu")
	s.stop()
}

func servedSharesTheStore(t *testing.T, cache string) {
	s := newServedStore(t, cache, "probe", "gated").startServe()
	gated := s.tool("start_run", `{"workflow_id":"gated"}`)
	s.expect(gated, "gate_waiting", "")

	var load, warm sync.WaitGroup
	var enough atomic.Bool
	finish := func() { enough.Store(true); load.Wait() }
	defer finish()
	for range 4 {
		warm.Add(1)
		load.Go(func() {
			for started := sync.OnceFunc(warm.Done); !enough.Load(); started() {
				s.expect(s.probe(`{"act":"remember","name":"load"}`), "completed", "")
			}
		})
	}
	warm.Wait()
	if output, err := s.command("run", "inspect", gated.RunID).CombinedOutput(); err != nil || !strings.Contains(string(output), "Phase: gate_waiting") {
		t.Errorf("inspect: %v\n%s", err, output)
	}
	s.succeed("run", "respond", gated.RunID, "--gate", gated.Gate.ID, "--choice", "approve")
	finish()
	s.expect(s.tool("advance_run", fmt.Sprintf(`{"run_id":%q}`, gated.RunID)), "completed", "")
	s.stop()
}

// The timeout is out of reach, so the server must stop by itself, in spite of a silent connection.
func servedFinishesWorkToStop(t *testing.T, cache string) {
	arrived, release := make(chan struct{}, 2), make(chan struct{})
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		select {
		case <-release:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(service.Close)
	s := newServedStore(t, cache, "probe").startServe("--allow-net", service.Listener.Addr().String(), "--shutdown-timeout", "1h")
	address, err := url.Parse(s.url)
	s.must(err)
	silent, err := net.Dial("tcp", address.Host)
	s.must(err)
	defer func() { _ = silent.Close() }()

	replied := make(chan servedReply, 1)
	go func() { replied <- s.probe(fmt.Sprintf(`{"act":"wait","url":%q}`, service.URL)) }()
	select {
	case <-arrived:
	case reply := <-replied:
		t.Fatal(reply.text)
	}
	s.must(s.process.Process.Signal(syscall.SIGTERM))
	s.awaitLog(`"msg":"stopping"`)
	close(release)
	s.expect(<-replied, "completed", "")
	s.awaitExit()
}

func servedToTheOfficialClient(t *testing.T, cache string) {
	const packages = "../../testdata/packages"
	testnode.Require(t)
	testnode.RequireInstalled(t, packages+"/node_modules/@modelcontextprotocol")
	w := newServedStore(t, cache, "gated")
	w.succeed("workflow", "register", "../../examples/refund")
	drive := func(where string) string {
		client := exec.CommandContext(t.Context(), "node", packages+"/_mcp-client.mjs", where)
		client.Env = append(w.command().Environ(), "REALM_SERVE_TOKEN="+servedToken)
		output, err := client.CombinedOutput()
		if err != nil || !strings.Contains(string(output), "all driven") {
			t.Errorf("over %s: %v\n%s", where, err, output)
		}
		return string(output)
	}
	if stderr := drive("stdio"); !strings.Contains(stderr, "noise from log") {
		t.Errorf("the handler's log is missing from:\n%s", stderr)
	}
	s := w.startServe()
	drive(s.url)
	s.awaitLog("noise from log")
	s.stop()
}
