package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// maxGrowth is what ten times the input may cost, with room for noise and for the processor's caches. Quadratic work costs 100.
const maxGrowth = 20

// site is one size of input, and what the features so far have made of it.
type site struct {
	*bench
	size   int
	folder string
	store  string
	runID  string // of the latest run that `agent` started
	gateID string // at which it stopped
}

// cost counts computing time, since waits for the disk would hide work that grows.
type cost struct {
	wall, cpu elapsed
	memory    memory
}

func (c cost) String() string { return fmt.Sprintf("%s (CPU %s), %s", c.wall, c.cpu, c.memory) }

func costOf(process *os.ProcessState, start time.Time) cost {
	return cost{elapsed(time.Since(start)), elapsed(process.UserTime() + process.SystemTime()), peakMemory(process)}
}

// feature is something to measure. One without a name only prepares for those after it.
type feature struct {
	name string
	do   func(*site) cost
}

func given(prepare func(*site)) feature {
	return feature{do: func(s *site) cost { prepare(s); return cost{} }}
}

// thorough adds the rows that take minutes together.
var thorough = os.Getenv("ALL") != ""

func always(features ...feature) []feature { return features }

// slow features are left to a thorough run.
func slow(features ...feature) []feature {
	if thorough {
		return features
	}
	return nil
}

// scale takes an input of the usual size, and one of ten times that, through the features in order.
func (b *bench) scale(unit string, usual int, lists ...[]feature) {
	var sites [2]*site
	for i, size := range []int{usual, 10 * usual} {
		folder := must(os.MkdirTemp(b.scratch, "scale-"))
		defer func() { check(os.RemoveAll(folder)) }()
		sites[i] = &site{bench: b, size: size, folder: folder, store: filepath.Join(folder, "runs.bolt")}
		check(os.Mkdir(sites[i].project(), 0o700))
	}
	fmt.Fprintf(b.table, "%d %s\t\t\t\t\t\t\n", 10*usual, unit)
	for _, f := range slices.Concat(lists...) {
		var costs [2]cost
		for i, s := range sites {
			forgetPeak()
			costs[i] = f.do(s)
		}
		if f.name == "" {
			continue
		}
		cpu, peak, verdict := float64(costs[1].cpu)/float64(costs[0].cpu), float64(costs[1].memory)/float64(costs[0].memory), ""
		if cpu > maxGrowth || peak > maxGrowth {
			verdict = "MISSED"
			b.missed++
		}
		fmt.Fprintf(b.table, "  %s\t%s\t%s\ta tenth of it\tCPU %.1f×, memory %.1f×\t%d×\t%s\n", f.name, costs[1], costs[0], cpu, peak, maxGrowth, verdict)
	}
}

// forgetPeak keeps this process's peak memory out of its children's, on Linux.
func forgetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

func (s *site) project() string { return filepath.Join(s.folder, "project") }

// command splits a line at spaces, and fills in $PROJECT, $FOLDER, $STORE, $RUN, $GATE and $EMPTY.
func (s *site) command(line string) *exec.Cmd {
	fill := strings.NewReplacer("$PROJECT", s.project(), "$FOLDER", s.folder, "$STORE", s.store, "$RUN", s.runID, "$GATE", s.gateID, "$EMPTY", "")
	args := strings.Fields(line)
	for i := range args {
		args[i] = fill.Replace(args[i])
	}
	command := s.realmCommand(filepath.Join(s.scratch, "cache"), args)
	command.Env = append(command.Env, "REALM_STORE="+s.store)
	return command
}

// run measures a command, whose output must contain want.
func (s *site) run(command *exec.Cmd, want string) cost {
	start := time.Now()
	_, output := run(command, want)
	spent := costOf(command.ProcessState, start)
	if id := wordAfter(output, "Run ID: "); id != "" && command.Args[1] == "agent" {
		s.runID, s.gateID = id, wordAfter(output, "--gate ")
	}
	return spent
}

func wordAfter(text, label string) string {
	_, rest, _ := strings.Cut(text, label)
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}

// cli is a command line as a feature, named by its words that are no placeholder.
func cli(line, want string) feature {
	var words []string
	for word := range strings.FieldsSeq(line) {
		if !strings.Contains(word, "$") {
			words = append(words, word)
		}
	}
	return feature{strings.Join(words, " "), func(s *site) cost { return s.run(s.command(line), want) }}
}

func (f feature) as(name string) feature { return feature{name, f.do} }

// library runs the project in a process of this program's, which embeds the engine.
var library = feature{"Go library", func(s *site) cost {
	command := exec.Command(must(os.Executable()), libraryFlag, s.project(), s.store)
	command.Env = s.command("").Env
	return s.run(command, completed)
}}
