//go:build unix

package main

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/testpostgres"
	"github.com/palisade-dev/palisade/store"
)

func TestWorkersLoseAndRepeatNothing(t *testing.T) {
	const runs = 2000
	server, w := testpostgres.Server(t), newHookShop(t, hookStep)
	database, err := server.NewDatabase()
	w.must(err)
	c := newCluster(w, database)
	front := c.listen()
	for _, name := range []string{"a", "b", "victim"} {
		c.worker(name, c.copyProject(), "--max-runs", "8")
	}
	a, b := c.workers["a"], c.workers["b"]
	completed := func(least int) func() bool {
		return func() bool { return strings.Count(a.log()+b.log()+c.workers["victim"].log(), "run ended") >= least }
	}

	// The kill finds one step of each kind in flight for certain, and the other slots wherever they are.
	front.flood(0, 600)()
	a.until("the first runs", completed(300))
	cutLook, cutPay := c.hold("look", "victim"), c.hold("pay", "victim")
	flooded := front.flood(600, 1000)
	a.until("the victim's steps", c.allCaught)
	c.workers["victim"].kill()
	heads := map[string]string{}
	for _, run := range c.list(store.Query{}) {
		_, heads[run.ID], err = c.runs.Chain(t.Context(), run.ID)
		w.must(err)
	}
	flooded()

	// These steps return while the database is down, and deliveries go on.
	across := []*hold{c.hold("look", "a"), c.hold("pay", "a"), c.hold("look", "b"), c.hold("pay", "b")}
	flooded = front.flood(1000, runs-1)
	a.until("the survivors' steps", c.allCaught)
	w.must(server.Stop(testpostgres.Immediate))
	for _, held := range across {
		held.release()
	}
	w.must(server.Start())
	flooded()

	advice := regexp.MustCompile(`run needs an operator.*realm (run reclaim (\S+) --step pay --force)`)
	reclaims := map[string]string{}
	a.until("each run to end or to name a step to reclaim", func() bool {
		for _, match := range advice.FindAllStringSubmatch(grep(a.log()+b.log(), "needs an operator"), -1) {
			reclaims[match[2]] = match[1]
		}
		page, err := c.runs.List(t.Context(), store.Query{Unfinished: true, Limit: len(reclaims) + 1})
		w.must(err)
		return len(page.Runs) == len(reclaims)
	})
	if reclaims[cutPay.run] == "" {
		t.Errorf("nobody was told of %s", cutPay.run)
	}
	for runID, command := range reclaims {
		if executors := c.executors(runID, "pay"); executors != "victim" && executors != "" {
			t.Errorf("%s must be reclaimed, though it was paid by %q", runID, executors)
		}
		w.succeed(strings.Fields(command)...)
	}
	a.until("the reclaimed runs", func() bool { return len(c.list(store.Query{Unfinished: true})) == 0 })

	late := c.replaceWorker(front)

	all := c.list(store.Query{})
	if len(all) != runs || !strings.HasPrefix(c.executors(cutLook.run, "look"), "victim ") {
		t.Errorf("there are %d runs, and the step that was cut off ran on %q", len(all), c.executors(cutLook.run, "look"))
	}
	repeated := 0
	for _, run := range all {
		verified := c.verified(run.ID)
		c.expectCompleted(verified.Run)
		if head, kept := heads[run.ID]; kept && verified.VersionOf(head) < 0 {
			t.Errorf("%s has lost what it held at the kill", run.ID)
		}
		for _, step := range []string{"look", "pay"} {
			executors := strings.Fields(c.executors(run.ID, step))
			if len(executors) < 2 || run.ID == late {
				continue
			}
			if repeated++; len(executors) > 2 || executors[0] != "victim" || step == "pay" && reclaims[run.ID] == "" {
				t.Errorf("%s of %s was executed by %v", step, run.ID, executors)
			}
		}
	}
	if t.Logf("the kill cut off %d steps, and %d runs needed a reclaim", repeated, len(reclaims)); repeated > 8 {
		t.Error("more steps were repeated than the victim had slots")
	}
	if drift := grep(a.log()+b.log(), "the code has changed"); drift != "" {
		t.Errorf("equal copies at other paths count as changed:\n%s", drift)
	}
	w.succeed("run", "verify", cutPay.run)
}

// replaceWorker makes a run whose worker freezes in a step, and wakes with a result after another has replaced it.
func (c *cluster) replaceWorker(front *hookServer) (runID string) {
	late := c.hold("pay", "")
	runID = front.accept(`"id":"late"`)
	front.until("the step", c.allCaught)
	other := map[string]string{"a": "b", "b": "a"}[late.worker]
	frozen := c.workers[late.worker]
	frozen.signal(syscall.SIGSTOP)
	late.release()

	// The replacement is still in the step, so only the claim can tell the two results apart.
	replacement := c.hold("pay", other)
	c.succeed("run", "reclaim", runID, "--step", "pay", "--force")
	c.workers[other].until("the replacement", c.allCaught)
	before := c.verified(runID).Head()
	frozen.signal(syscall.SIGCONT)
	frozen.awaitLog(runID + `.*this result was discarded`)
	if after := c.verified(runID); after.Head() != before || after.Run.Phase != record.PhaseRunning {
		c.Errorf("the late result changed the run:\n%s", c.inspect(runID))
	}
	replacement.release()
	c.workers[other].awaitEnd(runID)
	c.expect(runID, "pay", late.worker+" "+other)
	return runID
}

// flood delivers events in the background, and returns a function that waits until all are acknowledged.
func (s *hookServer) flood(from, to int) (wait func()) {
	const senders = 8
	var sending sync.WaitGroup
	for first := range senders {
		sending.Go(func() {
			for event := from + first; event < to; event += senders {
				if status, reply, _ := s.deliver(fmt.Sprintf(`"id":%d`, event)); status != http.StatusAccepted {
					s.Errorf("event %d: %d %s", event, status, reply)
					return
				}
			}
		})
	}
	s.Cleanup(sending.Wait)
	return sending.Wait
}

func grep(text, word string) string {
	var found strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, word) {
			found.WriteString(line)
		}
	}
	return found.String()
}
