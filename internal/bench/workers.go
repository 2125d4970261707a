package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/internal/testpostgres"
)

const waitingExtension = `export default { handlers: { work: {
  async execute() { await new Promise((done) => setTimeout(done, 50)); return { data: {} }; },
} } };
`

// benchWorkers adds workers with few slots, where waiting sets the rate, and then with the default, where the cores do.
func benchWorkers(b *bench) {
	const fewSlots, defaultSlots, nearLinear = 8, 32, 0.85
	server := must(testpostgres.Launch())
	defer func() { check(server.Close()) }()
	folder := hooked(b.project(3, waitingExtension), "waiting")
	for _, slots := range []int{fewSlots, defaultSlots} {
		alone := elapsed(150 * time.Millisecond / time.Duration(slots))
		for _, workers := range []int{1, 2, 4} {
			perRun, cpu := b.cluster(server, folder, workers, slots)
			work := fmt.Sprintf("run on %d worker(s) of %d slots, at %.0f a second", workers, slots, float64(time.Second)/float64(perRun))
			switch {
			case workers == 1:
				report(b, work, perRun, alone, "its waits alone", 0)
				alone = perRun
			case slots == fewSlots:
				report(b, work, perRun, alone, "one worker", timesBetter(nearLinear*float64(workers)))
			default:
				report(b, work, perRun, alone, "one worker", 0)
			}
			if workers == 4 {
				b.reportCPU(cpu, perRun)
			}
		}
	}
}

// cpuUse is computing time by who used it.
type cpuUse [4]elapsed

var cpuUsers = [len(cpuUse{})]string{"the workers", "PostgreSQL", "listen", "the senders"}

func (b *bench) reportCPU(use cpuUse, perRun elapsed) {
	if runtime.GOOS != "linux" {
		return
	}
	for i, used := range use {
		fmt.Fprintf(b.table, "  CPU per run of %s\t%s\t\t\t%.0f%% of the cores\t\t\n", cpuUsers[i], used, 100*float64(used)/float64(perRun)/float64(runtime.NumCPU()))
	}
}

// cluster returns the time and the computing per run, on a new database, with twice as many runs open as there are slots.
func (b *bench) cluster(server *testpostgres.Instance, folder string, workers, slots int) (perRun elapsed, cpu cpuUse) {
	database := must(server.NewDatabase())
	front := b.listen("--store", database, folder)
	defer front.stop()
	var pids []int
	for range workers {
		worker := b.worker(front, "--store", database, "--max-runs", strconv.Itoa(slots), folder)
		defer func() {
			check(worker.Process.Signal(os.Interrupt))
			check(worker.Wait())
		}()
		pids = append(pids, worker.Process.Pid)
	}
	used := func() cpuUse {
		return cpuUse{cpuTime(pids...), cpuTime(family(must(server.PID()))...), cpuTime(front.command.Process.Pid), cpuTime(os.Getpid())}
	}
	senders, runs := 2*workers*slots, 40*workers*slots
	front.load("waiting", completed, senders, senders)
	before := used()
	_, took := front.load("waiting", completed, runs, senders)
	for i, after := range used() {
		cpu[i] = (after - before[i]) / elapsed(runs)
	}
	return elapsed(took) / elapsed(runs), cpu
}

// worker starts a realm worker, whose log tells front's senders of their runs' ends.
func (b *bench) worker(front *listener, args ...string) *exec.Cmd {
	command := b.realmCommand(filepath.Join(b.scratch, "cache"), append([]string{"worker", "--effect-log", filepath.Join(b.scratch, "effects.jsonl")}, args...))
	lines, said := bufio.NewScanner(must(command.StdoutPipe())), ""
	command.Stderr = command.Stdout
	check(command.Start())
	for !strings.HasPrefix(lines.Text(), "realm worker") {
		if !lines.Scan() {
			front.fail("its worker did not start:\n%s", said)
		}
		said += lines.Text() + "\n"
	}
	front.workers = append(front.workers, command.Process)
	go front.follow(lines)
	return command
}

// family returns a process and its children.
func family(pid int) []int {
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	pids := []int{pid}
	for child := range strings.FieldsSeq(string(children)) {
		pids = append(pids, must(strconv.Atoi(child)))
	}
	return pids
}

// cpuTime is what Linux has counted for some processes, and for their children that have ended.
func cpuTime(pids ...int) (total elapsed) {
	const tick, firstTime, times = 10 * time.Millisecond, 11, 4
	for _, pid := range pids {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			continue // it has ended, and is in its parent's count
		}
		_, afterName, _ := strings.Cut(string(stat), ") ")
		for _, ticks := range strings.Fields(afterName)[firstTime:][:times] {
			total += elapsed(tick) * elapsed(must(strconv.Atoi(ticks)))
		}
	}
	return total
}
