//go:build unix

package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/palisade-dev/palisade/internal/testpostgres"
)

func TestWorkerLimits(t *testing.T) {
	cache := t.TempDir()
	for name, part := range map[string]func(*cluster){
		"a silent database": stopsWithoutDatabase, "the run time": continuesPastRunTime, "serve's backlog": serveRefusesBacklog,
		"runs that nobody takes": leftRunsAreBounded, "a deadly run": deadlyRunIsSetAside, "full slots": busyWorkerKeepsNoJob,
		"drain on another host": drainsFromACopy,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newHookShop(t, hookStep)
			w.cache = cache
			part(newCluster(w, testpostgres.Database(t)))
		})
	}
}

// sql returns how many rows a statement found or changed.
func (c *cluster) sql(statement string) int64 {
	conn, err := pgx.Connect(c.Context(), c.database)
	c.must(err)
	tag, err := conn.Exec(c.Context(), statement)
	c.must(err)
	c.must(conn.Close(c.Context()))
	return tag.RowsAffected()
}

// freezer passes bytes on until it is frozen, and then swallows them.
type freezer struct {
	io.Writer
	frozen *atomic.Bool
}

func (f freezer) Write(data []byte) (int, error) {
	if f.frozen.Load() {
		return len(data), nil
	}
	return f.Writer.Write(data)
}

// freezable puts a relay between later commands and the database.
func (c *cluster) freezable() *atomic.Bool {
	location, err := url.Parse(c.database)
	c.must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.must(err)
	c.Cleanup(func() { _ = listener.Close() })
	frozen, address := new(atomic.Bool), location.Host
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(freezer{to, frozen}, from)
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", address); err == nil {
				go relay(client, server)
				go relay(server, client)
			}
		}
	}()
	location.Host = listener.Addr().String()
	c.database = location.String()
	return frozen
}

func stopsWithoutDatabase(c *cluster) {
	frozen, pay := c.freezable(), c.hold("pay", "")
	front, worker := c.listen("--shutdown-timeout=100ms"), c.worker("a", c.folder, "--shutdown-timeout=100ms")
	front.accept(`"id":1`)
	worker.until("the step", c.allCaught)
	frozen.Store(true)
	pay.release()
	front.client.Timeout = time.Second
	if status, reply, _ := front.deliver(`"id":2`); status != 0 {
		c.Errorf("%d %s", status, reply)
	}
	began := time.Now()
	front.signal(syscall.SIGTERM)
	worker.stop()
	c.must(front.process.Wait())
	if took := time.Since(began); took > 45*time.Second { // an operation waits for 60 s
		c.Errorf("they waited %s for the database", took)
	}
}

func continuesPastRunTime(c *cluster) {
	folder := filepath.Dir(c.registerCounter("slow", `
  wait: { description: Wait., execution: auto, handler: wait }
  tidy: { description: Tidy., execution: finalizer, on_outcome: always, handler: count }`))
	worker := c.launch("a", folder, "--max-run-time=1s").ready()
	a, _ := c.remoteAssistant("--worker-wait", "20ms")
	for _, goOn := range []func(run string){
		func(run string) { a.call("advance_run", `{"run_id":%q}`, run) },
		func(run string) {
			c.must(os.RemoveAll(folder))
			c.succeed("run", "advance", run)
		},
	} {
		run := a.call("start_run", `{"workflow_id":"slow","params":{"ms":3000000}}`).at("run_id")
		worker.awaitLog(`needs an operator","run_id":"` + run)
		worker.until("the job's end", func() bool { return c.sql(`SELECT FROM realm.river_job WHERE finalized_at IS NULL`) == 0 })
		goOn(run)
		worker.awaitEnd(run)
	}
}

func serveRefusesBacklog(c *cluster) {
	c.registerCounter("counter", counterSteps)
	a, _ := c.remoteAssistant("--worker-wait", "1ms", "--max-queued", "1")
	const keyed = `{"workflow_id":"counter","idempotency_key":"k"}`
	run := a.call("start_run", keyed).at("run_id")
	a.call("advance_run", `{"run_id":%q}`, run).has("queued=true") // which adds no second job
	a.call("start_run_batch", `{"workflow_id":"counter","items":[{"params":{}},{"params":{}}]}`).has("started.length=1", "failed.0.error~--max-queued")
	a.call("start_run", `{"workflow_id":"counter"}`).has("status=error", "errors.0~--max-queued")
	a.call("start_run", keyed).has("deduped=true", "run_id="+run)
}

func leftRunsAreBounded(c *cluster) {
	const runs = 150
	c.writeHook("  ask: { description: Ask., execution: agent }\n", ledgerCode)
	front := c.listen(fmt.Sprint("--max-queued=", runs-1))
	front.flood(0, runs)()
	c.sql(`UPDATE realm.river_job SET created_at = now() - interval '1 hour'`)
	c.writeHook(lookStep, ledgerCode)
	worker := c.worker("modelless", c.folder)
	worker.awaitLog("more runs are left")
	worker.until("all to be left", func() bool { return c.sql(`SELECT FROM realm.river_job WHERE state = 'scheduled'`) == runs })
	if status, reply, _ := front.deliver(`"id":"more"`); status != http.StatusServiceUnavailable {
		c.Errorf("%d %s", status, reply)
	}
}

func deadlyRunIsSetAside(c *cluster) {
	runID := c.listen().accept(`"id":1`)
	c.sql(`UPDATE realm.river_job SET attempt = 4`) // as after four deaths
	c.hold("look", "a")
	a := c.worker("a", c.folder)
	a.until("the step", c.allCaught)
	a.kill()
	b := c.worker("b", c.folder)
	command := b.awaitLog(`5 workers died.*realm (run advance [\w-]+)`)[1]
	b.until("the job's end", func() bool { return c.sql(`SELECT FROM realm.river_job WHERE finalized_at IS NULL`) == 0 })
	c.expect(runID, "look", "a")
	if stuck, _ := c.command("run", "list", "--stuck").Output(); !strings.Contains(string(stuck), runID) {
		c.Errorf("it is not listed as stuck: %s", stuck)
	}
	c.succeed(strings.Fields(command)...)
	b.awaitEnd(runID)
}

func busyWorkerKeepsNoJob(c *cluster) {
	other := filepath.Dir(c.registerCounter("counter", counterSteps))
	c.hold("look", "busy")
	busy := c.worker("busy", c.folder, other, "--max-runs=1")
	c.listen().accept(`"id":1`)
	busy.until("the step", c.allCaught)
	a, _ := c.remoteAssistant("--worker-wait", "1ms")
	run := a.call("start_run", `{"workflow_id":"counter"}`).at("run_id")
	busy.until("it to take the job", func() bool { return c.sql(`SELECT FROM realm.river_job WHERE attempted_by IS NOT NULL`) == 2 })
	c.launch("idle", other).until("the first step", func() bool { return len(c.verified(run).Run.Completed) > 0 })
}

func drainsFromACopy(c *cluster) {
	c.writeHook(lookStep+"  tidy: { description: Tidy., execution: finalizer, on_outcome: always, handler: tidy }\n",
		strings.Replace(ledgerCode, "report:", "tidy: { execute: () => ({ data: {} }) }, report:", 1))
	c.hold("look", "")
	runID, own := c.listen().accept(`"id":1`), c.copyProject()
	c.must(os.RemoveAll(c.folder))
	worker := c.worker("a", own)
	worker.until("the step", c.allCaught)
	worker.kill()
	c.succeed("run", "abandon", runID)
	c.succeed("run", "drain", runID)
	c.succeed("run", "drain", runID, "--force", "--folder", own)
	if run := c.verified(runID).Run; !slices.Contains(run.Completed, "tidy") {
		c.Errorf("the finalizer did not run:\n%s", c.inspect(runID))
	}
}
