//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/history"
	"github.com/palisade-dev/palisade/internal/testpostgres"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/postgres"
)

const (
	// Each execution of a step reports to the ledger, and outputs the number that it is given.
	ledgerCode = `export default { handlers: { report: { async execute(_, { run_id, config }) {
  const reply = await fetch([process.env.LEDGER, run_id, config.step, process.env.WORKER].join('/'));
  return { data: { execution: await reply.json(), edition: 'first' } };
} } } };`
	lookStep = "  look: { description: Look., execution: auto, handler: report, idempotent: true, config: { step: look } }\n"
	payStep  = "  pay: { description: Pay., execution: auto, handler: report, depends_on: [look], config: { step: pay } }\n"
)

type stepOf struct{ run, step string }

// hold keeps one execution of a step waiting for its reply.
type hold struct {
	step, worker string // any worker, if empty
	run          string // known once it is caught
	release      func()
	released     chan struct{}
}

// cluster is a workshop on PostgreSQL, with a ledger of who executed each step.
type cluster struct {
	*workshop
	runs    *postgres.Store
	ledger  *httptest.Server
	workers map[string]*daemon

	mu         sync.Mutex
	executions map[stepOf][]string
	holds      []*hold // that have caught nothing yet
}

func newCluster(w *workshop, database string) *cluster {
	c := &cluster{workshop: w, workers: map[string]*daemon{}, executions: map[stepOf][]string{}}
	var err error
	w.database = database
	c.runs, err = postgres.New(database)
	w.must(err)
	w.Cleanup(c.runs.Close)
	routes := http.NewServeMux()
	routes.HandleFunc("/{run}/{step}/{worker}", c.record)
	c.ledger = httptest.NewServer(routes)
	w.Cleanup(c.ledger.Close)
	w.writeHook(lookStep+payStep, ledgerCode)
	return c
}

func (c *cluster) record(reply http.ResponseWriter, request *http.Request) {
	key, worker := stepOf{request.PathValue("run"), request.PathValue("step")}, request.PathValue("worker")
	var caught *hold
	c.mu.Lock()
	c.executions[key] = append(c.executions[key], worker)
	number := len(c.executions[key])
	if i := slices.IndexFunc(c.holds, func(h *hold) bool { return h.step == key.step && (h.worker == "" || h.worker == worker) }); i >= 0 {
		caught = c.holds[i]
		caught.run, caught.worker = key.run, worker
		c.holds = slices.Delete(c.holds, i, i+1)
	}
	c.mu.Unlock()
	if caught != nil {
		select {
		case <-caught.released:
		case <-request.Context().Done():
		}
	}
	fmt.Fprint(reply, number)
}

func (c *cluster) hold(step, worker string) *hold {
	h := &hold{step: step, worker: worker, released: make(chan struct{})}
	h.release = func() { close(h.released) }
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holds = append(c.holds, h)
	return h
}

func (c *cluster) allCaught() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.holds) == 0
}

// executors names the workers that executed a step, in order.
func (c *cluster) executors(runID, step string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(c.executions[stepOf{runID, step}], " ")
}

func (c *cluster) expect(runID, step, executors string) {
	c.Helper()
	if got := c.executors(runID, step); got != executors {
		c.Errorf("%s of %s was executed by %q, want %q", step, runID, got, executors)
	}
}

// copyProject returns a copy of the project as it is now, for another host.
func (c *cluster) copyProject() string {
	folder := filepath.Join(c.TempDir(), "copie déployée")
	c.must(os.CopyFS(folder, os.DirFS(c.folder)))
	return folder
}

func (c *cluster) grants() []string {
	return []string{"--allow-env=LEDGER", "--allow-env=WORKER", "--allow-net=" + c.ledger.Listener.Addr().String()}
}

// launch starts a worker with a home of its own, and with no grant that is not among args.
func (c *cluster) launch(name string, args ...string) *daemon {
	command := c.command(append([]string{"worker"}, args...)...)
	command.Env = append(command.Env, "HOME="+c.TempDir(), "WORKER="+name, "LEDGER="+c.ledger.URL)
	worker := c.background(command)
	c.workers[name] = worker
	c.Cleanup(func() {
		if log := worker.log(); strings.Contains(log, testpostgres.Password) || strings.Contains(log, "DATA RACE") || c.Failed() {
			c.Errorf("the log of %s ends:\n%s", name, log[max(0, len(log)-4000):])
		}
	})
	return worker
}

func (c *cluster) worker(name, folder string, flags ...string) *daemon {
	return c.launch(name, slices.Concat([]string{folder}, c.grants(), flags)...).ready()
}

func (s *daemon) ready() *daemon {
	s.awaitLog(`(?m)^realm worker `)
	return s
}

func (s *daemon) signal(signal syscall.Signal) { s.must(s.process.Process.Signal(signal)) }

func (s *daemon) stop() {
	s.signal(syscall.SIGTERM)
	s.must(s.process.Wait())
}

func (c *cluster) list(query store.Query) []record.Summary {
	query.Limit = 5000
	page, err := c.runs.List(c.Context(), query)
	c.must(err)
	return page.Runs
}

// verified is what realm run verify checks.
func (c *cluster) verified(runID string) *history.Verified {
	verified, err := history.NewReader(c.runs).Verify(c.Context(), runID)
	c.must(err)
	return verified
}

// expectCompleted requires one result for each step, which is that of its last execution.
func (c *cluster) expectCompleted(run *record.Run) {
	c.Helper()
	var got, want []string
	for _, entry := range run.Evidence {
		if number := entry.Output.Lookup("execution").String(); number != "null" { // a reclaim has an entry too
			got = append(got, entry.Step+"="+number)
		}
	}
	for _, step := range []string{"look", "pay"} {
		want = append(want, fmt.Sprint(step, "=", len(strings.Fields(c.executors(run.ID, step)))))
	}
	if run.Phase != record.PhaseCompleted || !slices.Equal(got, want) {
		c.Errorf("%s is %s with the results %v, want %v. %s", run.ID, run.Phase, got, want, run.Reason)
	}
}
