package main

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

const (
	hookSecret  = "kiln-7-glaze"
	hookTrigger = `trigger:
  type: webhook
  auth: { mode: shared_secret, header: X-Token, secret_from: HOOK }
  filter: { path: body.kind, value: lost }
  dedup: { id_from: body.id, on_missing_id: reject }
  params_map: { id: body.id, hang: body.hang, headers: headers }
params_schema: { type: object, properties: { hang: { type: boolean } } }
`
	hookCode = `import { appendFileSync } from 'node:fs';
export default { handlers: { mark: { async execute(_, { run_params }) {
  appendFileSync(process.env.MARKS, run_params.id + '\n');
  if (run_params.hang) await new Promise((done) => setTimeout(done, 3_600_000));
  return { data: { edition: 'first', saw: process.env.HOOK ?? 'nothing' } };
} } } };`
)

// daemon is a command in the background, whose output goes to a file.
type daemon struct {
	*workshop
	process *exec.Cmd
	logPath string
}

// hookServer is realm listen on a workshop's project.
type hookServer struct {
	*daemon
	url    string
	client *http.Client
}

func newHookShop(t *testing.T, steps string) *workshop {
	w := &workshop{T: t, folder: t.TempDir(), cache: t.TempDir(), scratch: t.TempDir()}
	w.writeHook(steps, hookCode)
	return w
}

func (w *workshop) writeHook(steps, code string) {
	w.must(os.WriteFile(filepath.Join(w.folder, "workflow.yaml"), []byte("id: marks\nname: Marks\nversion: 1\nextensions: ./ext.mjs\n"+hookTrigger+"steps:\n"+steps), 0o600))
	w.must(os.WriteFile(filepath.Join(w.folder, "ext.mjs"), []byte(code), 0o600))
}

func (w *workshop) listenCommand(flags ...string) *exec.Cmd {
	command := w.command(slices.Concat([]string{"listen", w.folder, "--port", "0"}, flags)...)
	command.Env = append(command.Env, "HOOK="+hookSecret, "MARKS="+w.marksPath())
	return command
}

// listen grants everything, since not even that shows code the secret.
func (w *workshop) listen(flags ...string) *hookServer {
	s := &hookServer{daemon: w.background(w.listenCommand(append(flags, "--allow-all")...))}
	s.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}
	w.Cleanup(s.client.CloseIdleConnections)
	s.url = "http://" + s.awaitLog(`realm listen on (\S+) `)[1]
	return s
}

func (w *workshop) background(command *exec.Cmd) *daemon {
	log, err := os.CreateTemp(w.TempDir(), "log")
	w.must(err)
	s := &daemon{workshop: w, process: command, logPath: log.Name()}
	s.process.Stdout, s.process.Stderr = log, log
	w.must(s.process.Start())
	w.must(log.Close())
	w.Cleanup(s.kill)
	return s
}

func (s *daemon) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

func (s *daemon) log() string {
	text, err := os.ReadFile(s.logPath)
	s.must(err)
	return string(text)
}

func (s *daemon) until(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			log := s.log()
			s.Fatalf("still waiting for %s:\n%s", what, log[max(0, len(log)-4000):])
		}
	}
}

func (s *daemon) awaitLog(pattern string) (match []string) {
	s.Helper()
	s.until(pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(s.log())
		return match != nil
	})
	return match
}

// send gives status 0 if no whole reply came.
func (s *hookServer) send(method, path, contentType, token, body string) (status int, reply string, header http.Header) {
	request, err := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error(), nil
	}
	request.Header = http.Header{"Content-Type": {contentType}, "X-Token": {token}}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, err.Error(), nil
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error(), nil
	}
	return response.StatusCode, string(text), response.Header
}

func (s *hookServer) deliver(fields string) (status int, reply string, header http.Header) {
	return s.send(http.MethodPost, "/marks", "application/json", hookSecret, `{"kind":"lost",`+fields+`}`)
}

func (s *hookServer) accept(fields string) (runID string) {
	s.Helper()
	status, reply, _ := s.deliver(fields)
	if status != http.StatusAccepted {
		s.Fatalf("%s: %d %s", fields, status, reply)
	}
	return strings.Split(reply, `"`)[3]
}

func (s *daemon) awaitEnd(runID string) { s.awaitLog(`run ended","run_id":"` + runID) }

func (w *workshop) summaries(unfinished bool) []record.Summary {
	runs := store.NewFile(w.storePath(), time.Minute)
	defer runs.Close()
	page, err := runs.List(w.Context(), store.Query{Unfinished: unfinished, Limit: 5000})
	w.must(err)
	return page.Runs
}

func (w *workshop) inspect(runID string) string {
	output, err := w.command("run", "inspect", runID, "--json").Output()
	w.must(err)
	return string(output)
}
