package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

// workshop is a project whose every step adds its name to a file.
type workshop struct {
	*testing.T
	folder, cache string
	scratch       string // holds the store and that file
	database      string // the URL of a store to use in its place
}

func newWorkshop(t *testing.T, steps string) *workshop {
	w := &workshop{T: t, folder: t.TempDir(), cache: t.TempDir(), scratch: t.TempDir()}
	w.must(os.WriteFile(filepath.Join(w.folder, "workflow.yaml"), []byte("id: marks\nname: Marks\nversion: 1\nextensions: ./ext.mjs\nsteps:\n"+steps), 0o600))
	w.must(os.WriteFile(filepath.Join(w.folder, "ext.mjs"), []byte(`import { appendFileSync } from 'node:fs';
export default { handlers: { mark: { async execute(_, { config, run_params }) {
  appendFileSync(run_params.file, config.name + '\n');
  await new Promise((done) => setTimeout(done, config.ms));
  return { data: {} };
} } } };`), 0o600))
	w.succeed("workflow", "validate", w.folder)
	return w
}

func markStep(name, after string, idempotent bool, ms int) string {
	return fmt.Sprintf("  %s: { description: Mark., execution: auto, handler: mark, depends_on: [%s], idempotent: %t, config: { name: %[1]s, ms: %[4]d } }\n",
		name, after, idempotent, ms)
}

func (w *workshop) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workshop) storePath() string { return filepath.Join(w.scratch, "runs.bolt") }
func (w *workshop) marksPath() string { return filepath.Join(w.scratch, "marks") }

func (w *workshop) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(w.Context(), "realm", args...)
	command.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "REALM_CACHE="+w.cache, "REALM_STORE="+cmp.Or(w.database, w.storePath()))
	return command
}

func (w *workshop) succeed(args ...string) {
	w.Helper()
	if output, err := w.command(args...).CombinedOutput(); err != nil {
		w.Fatalf("realm %s: %v\n%s", args, err, output)
	}
}

// agent starts a run, or continues the one given.
func (w *workshop) agent(run *record.Run, more ...string) *exec.Cmd {
	which := []string{"--workflow", w.folder, "--params", fmt.Sprintf(`{"file":%q}`, w.marksPath())}
	if run != nil {
		which = []string{"--run-id", run.ID}
	}
	return w.command(slices.Concat([]string{"agent", "--allow-write", w.marksPath()}, which, more)...)
}

// stored returns the store's one run, or nil.
func (w *workshop) stored() *record.Run {
	runs := store.NewFile(w.storePath(), store.DefaultPatience)
	defer runs.Close()
	page, err := runs.List(w.Context(), store.Query{Limit: 2})
	w.must(err)
	if len(page.Runs) == 0 {
		return nil
	} else if len(page.Runs) > 1 {
		w.Fatal("the store holds a second run")
	}
	changes, err := runs.Changes(w.Context(), page.Runs[0].ID, 0)
	w.must(err)
	run, err := record.Fold(changes)
	w.must(err)
	return run
}

// marks counts how often each step's effect happened.
func (w *workshop) marks() map[string]int {
	content, err := os.ReadFile(w.marksPath())
	if !errors.Is(err, fs.ErrNotExist) {
		w.must(err)
	}
	counts := map[string]int{}
	for name := range strings.FieldsSeq(string(content)) {
		counts[name]++
	}
	return counts
}

func TestEightProcessesExecuteEachStepOnce(t *testing.T) {
	const width, depth = 8, 4
	steps := "  go: { description: Go., execution: agent, when: run.params.skip == null }\n"
	for lane := range width {
		after := "go"
		for level := range depth {
			name := fmt.Sprintf("s%d_%d", lane, level)
			steps, after = steps+markStep(name, after, level%2 == 0, 30), name
		}
	}
	w := newWorkshop(t, steps+"  end: { description: End., execution: agent, when: run.params.skip == null, depends_on: [s0_3] }\n")
	_ = w.agent(nil).Run() // it stops for want of an answer

	// None answers the last step, so that even a late starter finds the run open.
	run, outputs := w.stored(), make(chan string)
	for range width {
		go func() {
			output, _ := w.agent(run, "--answer", "go={}").CombinedOutput()
			outputs <- string(output)
		}()
	}
	for range width {
		if output := <-outputs; !strings.Contains(output, "Step 'end' is an agent step") {
			t.Errorf("a driver stopped for another reason:\n%s", output)
		}
	}
	w.must(w.agent(run, "--answer", "end={}").Run())
	marks := w.marks()
	for name, count := range marks {
		if count != 1 {
			t.Errorf("%s ran %d times", name, count)
		}
	}
	if entries := len(w.stored().Evidence); len(marks) != width*depth || entries != width*depth+2 {
		t.Errorf("%d steps ran, with %d entries of evidence", len(marks), entries)
	}
}

// killAtRandom reports whether the kill came before the command's own end.
func (w *workshop) killAtRandom(command *exec.Cmd, random *rand.Rand) (killed bool, stderr string) {
	var problems strings.Builder
	command.Stderr = &problems
	stdout, err := command.StdoutPipe()
	w.must(err)
	w.must(command.Start())
	// Counting lines spreads the moments over the steps, however slow the machine is.
	lines, count, delay := bufio.NewScanner(stdout), 3+random.IntN(20), random.IntN(3000)
	if random.IntN(5) == 0 {
		count, delay = 0, random.IntN(60_000)
	}
	for count > 0 && lines.Scan() {
		count--
	}
	time.Sleep(time.Duration(delay) * time.Microsecond)
	_ = command.Process.Kill()
	_ = command.Wait()
	return !command.ProcessState.Exited(), problems.String()
}

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	const kills, length = 200, 40
	steps, after := "", ""
	idempotent := map[string]bool{}
	for i := range length {
		name := fmt.Sprint("s", i)
		idempotent[name] = i%4 != 0
		steps, after = steps+markStep(name, after, idempotent[name], 0), name
	}
	w := newWorkshop(t, steps)
	random := rand.New(rand.NewPCG(4, 200))

	killed, reclaimed, rerun := 0, 0, 0
	for killed < kills {
		w.scratch = t.TempDir()
		var run *record.Run
		settled, repeats := map[string]int{}, map[string]int{} // marks when it settled; reruns that are in order
		for run == nil || !run.Terminal {
			before := run
			wasKilled, stderr := w.killAtRandom(w.agent(run), random)
			run = w.stored()
			if wasKilled {
				killed++
			}
			if run == nil && wasKilled && before == nil {
				continue
			} else if run == nil || before != nil && !slices.Equal(before.Completed, run.Completed[:min(len(before.Completed), len(run.Completed))]) {
				t.Fatalf("the run, or a settled step, is lost:\n%s", stderr)
			}
			marks := w.marks()
			for _, name := range run.Completed {
				if settled[name] == 0 {
					settled[name] = marks[name]
				}
				if marks[name] == 0 || marks[name] != settled[name] || marks[name] > 1+repeats[name] {
					t.Fatalf("%s ran %d times: %d before it settled, with %d reruns in order", name, marks[name], settled[name], repeats[name])
				}
			}
			for _, name := range run.InProgress {
				if idempotent[name] {
					repeats[name]++
					rerun++
				} else if _, printed, found := strings.Cut(stderr, "If it is safe to run it again: realm "); found {
					printed, _, _ = strings.Cut(printed, "\n")
					w.succeed(strings.Fields(printed)...)
					repeats[name]++
					reclaimed++
				} else if !wasKilled {
					t.Fatalf("no command was given for %s:\n%s", name, stderr)
				}
			}
			if !wasKilled && !run.Terminal && len(run.InProgress) == 0 {
				t.Fatalf("the drive gave up:\n%s", stderr)
			}
		}
		if run.Phase != record.PhaseCompleted || len(run.Completed) != length {
			t.Fatalf("the run is %s: %s", run.Phase, run.Reason)
		}
	}
	if t.Logf("%d kills; %d cut off an idempotent step, and %d another", killed, rerun, reclaimed); rerun == 0 || reclaimed == 0 {
		t.Error("the kills missed one kind of step")
	}
}
