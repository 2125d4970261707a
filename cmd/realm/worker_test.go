//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/testpostgres"
)

func TestWorker(t *testing.T) {
	cache := t.TempDir()
	for name, part := range map[string]func(*cluster){
		"hosts start at once": hostsStartAtOnce, "its own copy": workerUsesItsCopy, "its own policy": workerUsesItsPolicy,
		"pins": workerKeepsToItsPin, "gates": workerPassesGates, "SIGTERM": workerDrains, "a short grace": workerCutsOff,
		"a restart while idle": workerOutlivesRestart, "refusals": workerRefusals, "a second job": workerMeetsItsOwnClaim,
	} {
		t.Run(name, func(t *testing.T) {
			w := newHookShop(t, hookStep)
			w.cache = cache
			part(newCluster(w, testpostgres.Database(t)))
		})
	}
}

func hostsStartAtOnce(c *cluster) {
	var starting sync.WaitGroup
	for range 4 {
		starting.Go(func() {
			if output, err := c.command("run", "list").CombinedOutput(); err != nil {
				c.Errorf("%v: %s", err, output)
			}
		})
	}
	args := append(c.grants(), c.folder)
	a, b, front := c.launch("a", args...), c.launch("b", args...), c.listen()
	starting.Wait()
	a.ready()
	b.ready().stop()
	a.awaitEnd(front.accept(`"id":1`))
}

func workerUsesItsCopy(c *cluster) {
	c.writeHook(lookStep+payStep, strings.Replace(ledgerCode, "first", "second", 1))
	own := c.copyProject()
	c.writeHook(lookStep+payStep, "throw new Error('listen must load no code');")
	front := c.listen()
	runID := front.accept(`"id":1`)
	front.stop()
	c.must(os.RemoveAll(c.folder))

	stranger := c.TempDir()
	c.must(os.WriteFile(filepath.Join(stranger, "workflow.yaml"), []byte("id: other\nname: Other\nversion: 1\nsteps:\n  s: { description: S., execution: auto }\n"), 0o600))
	other := c.worker("other", stranger)
	c.worker("a", own).awaitEnd(runID)
	c.expectCompleted(c.verified(runID).Run)
	if run := c.inspect(runID); !strings.Contains(run, `"second"`) || strings.Contains(other.log(), runID) {
		c.Errorf("the run is:\n%s", run)
	}
}

func workerUsesItsPolicy(c *cluster) {
	// Listen is granted everything.
	runID := c.listen().accept(`"id":1`)
	strict := c.launch("strict", c.folder, "--allow-env=LEDGER", "--allow-env=WORKER")
	strict.awaitLog(runID + `.*--allow-net`)
	strict.awaitLog(runID + `","phase":"failed"`)
	strict.stop()

	granted := c.worker("granted", c.folder)
	c.succeed("run", "resume", runID, "--from", "look")
	granted.awaitLog(runID + `","phase":"completed"`)
	c.expect(runID, "look", "granted")
}

// pinned returns a copy of the project as it is now, and the flag for a policy that pins it.
func (c *cluster) pinned() (folder, flag string) {
	output, err := c.command("hash", c.folder).Output()
	c.must(err)
	path := filepath.Join(c.TempDir(), "policy.yaml")
	c.must(os.WriteFile(path, fmt.Appendf(nil, "version: 1\npin: [%s]\n", regexp.MustCompile(`sha256:\w+`).Find(output)), 0o600))
	return c.copyProject(), "--policy=" + path
}

func workerKeepsToItsPin(c *cluster) {
	oldCopy, oldPin := c.pinned()
	c.writeHook(lookStep+payStep, ledgerCode+"// altered")
	altered := c.copyProject()
	c.writeHook(lookStep+strings.Replace(payStep, "Pay.", "Pay at once.", 1), ledgerCode)
	newCopy, newPin := c.pinned()
	runID := c.listen().accept(`"id":1`)

	refused := c.launch("altered", append(c.grants(), altered, oldPin)...)
	refused.awaitLog(`left to other workers.*does not match the policy's pin`)
	if _ = refused.process.Wait(); refused.process.ProcessState.ExitCode() != exitFailed {
		c.Errorf("a worker with nothing to do ended with %s", refused.process.ProcessState)
	}
	c.worker("old", oldCopy, oldPin).awaitLog(`left to another worker.*` + runID + `.*does not match the policy's pin`)
	if run := c.verified(runID).Run; run.Version != 0 {
		c.Errorf("a worker that left the run has changed it:\n%s", c.inspect(runID))
	}
	c.worker("new", newCopy, newPin).awaitEnd(runID)
	c.expect(runID, "look", "new")
	c.expect(runID, "pay", "new")
}

func workerPassesGates(c *cluster) {
	gated := func(expiry string) string {
		return fmt.Sprintf(hookGate, expiry) + strings.Replace(payStep, "[look]", "[ask]", 1)
	}
	c.writeHook(gated(""), ledgerCode)
	front, first := c.listen(), c.worker("first", c.copyProject(), "--max-runs", "1")
	answered := front.accept(`"id":"answered"`)
	gate := first.awaitLog(`"gate_id":"([^"]+)"`)[1]

	// The one slot is free while a run waits, and the expiry does not need the worker that opened the gate.
	c.writeHook(gated(strings.Replace(hookExpiry, "1", "3", 1)), ledgerCode)
	front.signal(syscall.SIGHUP)
	front.awaitLog("listen: reloaded")
	expired := front.accept(`"id":"expired"`)
	first.awaitLog(`waits at a gate","run_id":"` + expired)
	first.stop()
	second := c.worker("second", c.copyProject())
	second.until("the expiry", func() bool { return c.verified(expired).Run.Phase == record.PhaseCompleted })
	c.expect(answered, "pay", "")

	c.succeed("run", "respond", answered, "--gate", gate, "--choice", "go")
	second.awaitEnd(answered)
	c.expect(answered, "pay", "second")
}

func workerDrains(c *cluster) {
	look := c.hold("look", "old")
	old := c.worker("old", c.folder, "--shutdown-timeout", "5m")
	front := c.listen()
	runID := front.accept(`"id":1`)
	old.until("the step", c.allCaught)
	old.signal(syscall.SIGTERM)
	old.awaitLog("worker: stopping")
	fresh := c.worker("new", c.folder)
	fresh.awaitEnd(front.accept(`"id":2`))
	look.release()
	c.must(old.process.Wait())
	fresh.awaitEnd(runID)
	c.expect(runID, "look", "old")
	c.expect(runID, "pay", "new")
}

func workerCutsOff(c *cluster) {
	pay, look := c.hold("pay", "old"), c.hold("look", "old")
	old := c.worker("old", c.folder, "--shutdown-timeout", "50ms")
	front := c.listen()
	front.flood(0, 2)()
	old.until("the steps", c.allCaught)
	old.stop()
	fresh := c.worker("new", c.folder)
	fresh.awaitEnd(look.run)
	fresh.awaitLog("realm run reclaim " + pay.run + " --step pay --force")
	c.expect(look.run, "look", "old new")
	c.expect(pay.run, "pay", "old")
}

// A reclaim gives the run a second job, which must not be told to free the step that the first one's drive then runs.
func workerMeetsItsOwnClaim(c *cluster) {
	look, worker, front := c.hold("look", "a"), c.worker("a", c.folder), c.listen()
	runID := front.accept(`"id":1`)
	worker.until("the step", c.allCaught)
	again := c.hold("look", "a")
	c.succeed("run", "reclaim", runID, "--step", "look", "--force")
	look.release()
	worker.awaitLog("a late result was refused")
	worker.until("the step again", c.allCaught)
	time.Sleep(2 * time.Second) // for the other job to be offered again
	again.release()
	worker.awaitEnd(runID)
	c.expectCompleted(c.verified(runID).Run)
	if strings.Contains(worker.log(), "needs an operator") {
		c.Error("a healthy step was reported")
	}
}

func workerOutlivesRestart(c *cluster) {
	server := testpostgres.Server(c)
	database, err := server.NewDatabase()
	c.must(err)
	c = newCluster(c.workshop, database)
	front, worker := c.listen(), c.worker("a", c.folder)
	for i, mode := range []testpostgres.Mode{testpostgres.Fast, testpostgres.Immediate} {
		c.must(server.Restart(mode))
		worker.awaitEnd(front.accept(fmt.Sprintf(`"id":%d`, i)))
	}
	c.must(server.Stop(testpostgres.Fast))
	worker.stop()
	front.stop()
	if strings.Contains(front.log(), testpostgres.Password) {
		c.Errorf("the password is shown:\n%s", front.log())
	}
}

func workerRefusals(c *cluster) {
	for want, args := range map[string][]string{
		"needs a PostgreSQL store":       {"--store", c.storePath()},
		"password authentication failed": {"--store", strings.Replace(c.database, "@", "x@", 1)},
		"does not exist":                 {"--store", strings.Replace(c.database, "?", "x?", 1)},
		"has the id 'marks' too":         {c.copyProject()},
		"Failed to read workflow":        {c.TempDir()},
	} {
		output, err := c.command(append([]string{"worker", c.folder}, args...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) || strings.Contains(string(output), testpostgres.Password) {
			c.Errorf("want %q, got %v:\n%s", want, err, output)
		}
	}
}
