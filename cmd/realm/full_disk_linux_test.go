package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/internal/testtree"
)

const (
	noSpace = "no space left on device"
	// The step calls the test, which may fill the disk just then. Its result needs new room in the store.
	bulkyStep = "  bulky: { description: B., execution: auto, handler: mark, idempotent: true }\n"
	bulkyCode = `import { writeFileSync } from 'node:fs';
export default { handlers: { mark: { async execute(_, { run_params: { id, file } }) {
  if (id?.startsWith('http')) await fetch(id);
  if (file) writeFileSync(file, 'x'.repeat(1e5));
  return { data: { bulk: 'x'.repeat(1.5e6) } };
} } } };`
)

// smallDisk is a workshop whose scratch folder, with the store, is a disk of its own.
type smallDisk struct{ *workshop }

func (d smallDisk) path(name string) string { return filepath.Join(d.scratch, name) }

func (d smallDisk) fill() {
	if err := os.WriteFile(d.path("ballast"), make([]byte, 25<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.Errorf("the disk did not fill: %v", err)
	}
}

func (d smallDisk) free() { d.must(os.Remove(d.path("ballast"))) }

// filler returns a URL whose first request fills the disk.
func (d smallDisk) filler() string {
	fill := sync.OnceFunc(d.fill)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fill() }))
	d.Cleanup(server.Close)
	return server.URL
}

func (d smallDisk) start(params string, more ...string) []string {
	return append([]string{"agent", "--allow-all", "--workflow", d.folder, "--params", params}, more...)
}

func (d smallDisk) lacks(patterns ...string) {
	d.Helper()
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(d.path(pattern)); len(found) > 0 {
			d.Errorf("left behind: %s", found)
		}
	}
}

func TestAFullDisk(t *testing.T) {
	const inside = "TEST_HAS_MOUNT_NAMESPACE"
	if os.Getenv(inside) == "" {
		t.Parallel()
		self, _ := os.Executable()
		again := exec.CommandContext(t.Context(), self, "-test.run=^TestAFullDisk$", "-test.v")
		again.Env = append(os.Environ(), inside+"=1")
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if output, err := again.CombinedOutput(); again.Process == nil || strings.Contains(string(output), "--- SKIP") {
			t.Skipf("no disk can be mounted here: %v\n%s", err, output)
		} else if err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return
	}
	cache := t.TempDir()
	for name, test := range map[string]func(smallDisk){
		"runs": smallDisk.testRuns, "files": smallDisk.testFiles, "listen": smallDisk.testListen, "serve": smallDisk.testServe,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := smallDisk{&workshop{T: t, folder: t.TempDir(), cache: cache, scratch: t.TempDir()}}
			if err := syscall.Mount("tmpfs", d.scratch, "tmpfs", 0, "size=24m,mode=700"); err != nil {
				t.Skip(err)
			}
			t.Cleanup(func() { _ = syscall.Unmount(d.scratch, syscall.MNT_DETACH) })
			d.writeHook(bulkyStep, bulkyCode)
			test(d)
		})
	}
}

// whenAgentWaits starts a run whose step fills the disk, and calls act once the agent says that it waits for room.
func (d smallDisk) whenAgentWaits(act func(agent *os.Process), more ...string) (output string, err error) {
	agent := d.command(d.start(fmt.Sprintf(`{"id":%q}`, d.filler()), more...)...)
	stderr, err := agent.StderrPipe()
	d.must(errors.Join(err, agent.Start()))
	waited := false
	for lines := bufio.NewScanner(stderr); lines.Scan(); output += lines.Text() + "\n" {
		if !waited && strings.Contains(lines.Text(), "waits up to a minute for room") {
			waited = true
			act(agent.Process)
		}
	}
	if !waited {
		d.Errorf("it did not wait:\n%s", output)
	}
	return output, agent.Wait()
}

func (d smallDisk) testRuns() {
	d.fill()
	d.expect(1, "Cannot use the store .*"+noSpace+".*Free some space", d.start("{}")...)
	d.lacks("runs.bolt", "runs.bolt.locks/compacted")
	d.expect(1, "✗ store +Its disk has 0 B free", "doctor")
	d.free()

	output, err := d.whenAgentWaits(func(agent *os.Process) { d.must(agent.Signal(os.Interrupt)) })
	id := d.stored().ID
	if err == nil || !strings.Contains(output, id) || !strings.Contains(output, noSpace) {
		d.Errorf("an interrupted wait ends with %v:\n%s", err, output)
	}
	d.expect(0, "is sound: 1 run", "store", "check")
	d.free()
	d.expect(0, "(?i)complete", "agent", "--allow-all", "--run-id", id)
	other := d.path("other.bolt")
	if output, err := d.whenAgentWaits(func(*os.Process) { d.free() }, "--store", other); err != nil {
		d.Errorf("with room again it ends with %v:\n%s", err, output)
	}
	d.must(os.Remove(other))

	d.fill()
	d.expect(1, "Cannot write the backup .*"+noSpace, "store", "backup", d.path("backup"))
	d.expect(1, "Cannot copy .*"+noSpace, "store", "copy", d.storePath(), d.path("copy"))
	d.expect(1, "Cannot write the export.*"+noSpace, "run", "export", id, "--out", d.path("export"))
	d.expect(1, noSpace, "run", "purge", "--older-than", "30d", "--force", "--compact")
	d.lacks("backup*", "copy", "*.locks/compacted", "export")
	d.expect(0, "is sound: 1 run", "store", "check")
	d.free()
	d.expect(0, "Copied", "store", "copy", d.storePath(), d.path("copy"))

	d.must(os.Truncate(d.storePath(), 20<<10))
	for _, args := range [][]string{{"run", "list"}, {"run", "inspect", id}, {"doctor"}, {"store", "backup", d.path("backup")}, d.start("{}")} {
		d.expect(1, "runs.bolt.* damaged", args...)
	}
	d.expect(0, "completed", "run", "inspect", id, "--store", d.path("copy"))
}

func (d smallDisk) testFiles() {
	testtree.Write(d, d.scratch, testtree.Files{"report": "earlier", "junit": "earlier"})
	d.fill()
	const example = "../../examples/refund"
	d.expect(1, noSpace, "workflow", "init", d.path("new"))
	d.expect(2, "The report cannot be written: .*"+noSpace, "review", example, "--out", d.path("report"))
	d.expect(2, "The policy cannot be written: .*"+noSpace, "review", example, "--write-policy", d.path("policy"))
	d.expect(1, "The JUnit report cannot be written: .*"+noSpace, "workflow", "test", example, "-f", example+"/fixtures", "--junit", d.path("junit"))
	d.lacks("new", "policy", ".realm-*")
	for _, name := range []string{"report", "junit"} {
		if text, _ := os.ReadFile(d.path(name)); string(text) != "earlier" {
			d.Errorf("%s holds %q", name, text)
		}
	}

	elsewhere := d.TempDir()
	write := func(file string, more ...string) []string {
		return d.start(fmt.Sprintf(`{"file":%q}`, file), append(more, "--store", elsewhere+"/runs.bolt")...)
	}
	d.expect(1, "ENOSPC: "+noSpace, write(d.path("guest"))...)
	d.expect(1, "The effect log cannot be written: .*"+noSpace, write(elsewhere+"/unlogged", "--effect-log", d.path("log"))...)
	if _, err := os.Stat(elsewhere + "/unlogged"); err == nil {
		d.Error("a write was made that the log lacks")
	}
	d.free()
	d.succeed(write(elsewhere+"/logged", "--effect-log", d.path("log"))...)
}

func (d smallDisk) testListen() {
	s := d.listen()
	d.fill()
	if status, reply, _ := s.deliver(`"id":"a"`); status < 500 {
		d.Errorf("%d %s", status, reply)
	}
	s.awaitLog(noSpace)
	d.free()
	s.awaitEnd(s.accept(`"id":"a"`))
	id := s.accept(fmt.Sprintf(`"id":%q`, d.filler()))
	s.awaitLog(id + ".*" + noSpace)
	d.free()
	s.awaitEnd(id)
	d.expect(0, "is sound: 2 runs", "store", "check")
}

func (d smallDisk) testServe() {
	d.succeed("workflow", "register", d.folder)
	s := d.startServe("--allow-all")
	replies := make(chan servedReply, 1)
	start := func(arguments string) { replies <- s.tool("start_run", arguments) }
	go start(fmt.Sprintf(`{"workflow_id":"marks","params":{"id":%q}}`, d.filler()))
	s.awaitLog(noSpace)
	d.free()
	if reply := <-replies; reply.Phase != "completed" {
		d.Errorf("%.2000s", reply.text)
	}

	// A wait for room does not hold up a stop.
	go start(fmt.Sprintf(`{"workflow_id":"marks","params":{"id":%q}}`, d.filler()))
	for strings.Count(s.log(), "waits for room") < 2 && len(replies) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	s.stop()
	if reply := <-replies; !strings.Contains(reply.text, noSpace) {
		d.Errorf("%.2000s", reply.text)
	}
	d.expect(0, "is sound: 2 runs", "store", "check")
}

func TestNoCommandSucceedsWithItsOutputLost(t *testing.T) {
	t.Parallel()
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close() //nolint:errcheck // it holds nothing
	w := &workshop{T: t, cache: t.TempDir(), scratch: t.TempDir()}
	for _, line := range []string{
		"--version", "--help", "doctor", "completion bash", "hash .", "workflow validate .", "workflow test . -f fixtures", "workflow graph .",
		"review .", `agent --workflow . --answer assess={"risk":"low","amount":20}`, "run list", "store check",
	} {
		command, stderr := w.command(strings.Fields(line)...), new(strings.Builder)
		command.Dir, command.Stdout, command.Stderr = "../../examples/refund", full, stderr
		if err := command.Run(); err == nil || !regexp.MustCompile("The output is incomplete: .*"+noSpace).MatchString(stderr.String()) {
			t.Errorf("%s: %v\n%s", line, err, stderr)
		}
	}
	if run := w.stored(); !run.Terminal {
		t.Errorf("the run is %s", run.Phase)
	}
}
