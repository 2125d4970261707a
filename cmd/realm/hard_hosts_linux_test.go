package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

const (
	exitNoSuchHost = 77
	refundExample  = "../../examples/refund"
)

func init() { testCommands["on-host"] = onHost }

// onHost makes its process a hard place to live, and then becomes realm.
func onHost() {
	var err error
	switch home := os.Getenv("HOME"); os.Args[1] {
	case "no-executable-memory":
		err = unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0)
	case "read-only-home":
		err = unix.Mount("tmpfs", home, "tmpfs", unix.MS_RDONLY, "")
	case "small-home":
		err = unix.Mount("tmpfs", home, "tmpfs", 0, "size=16k")
	}
	if err != nil {
		log.Print(err)
		os.Exit(exitNoSuchHost)
	}
	realm, _ := exec.LookPath("realm")
	log.Fatal(syscall.Exec(realm, append([]string{realm}, os.Args[2:]...), os.Environ()))
}

// host is a machine on which realm has only the given home.
type host struct{ kind, home string }

func (h host) realm(t *testing.T, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	command := exec.Command("on-host", append([]string{h.kind}, args...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "TMPDIR=" + filepath.Join(t.TempDir(), "absent")}
	if h.home != "" {
		command.Env = append(command.Env, "HOME="+h.home)
	}
	if strings.HasSuffix(h.kind, "-home") {
		command.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
	}
	var errorOutput strings.Builder
	command.Stderr = &errorOutput
	output, err := command.Output()
	if command.ProcessState == nil || command.ProcessState.ExitCode() == exitNoSuchHost {
		t.Skipf("this system cannot imitate %s: %v %s", h.kind, err, &errorOutput)
	}
	return string(output), errorOutput.String(), err
}

// runsRefund runs the example into a store of its own, and returns stderr.
func (h host) runsRefund(t *testing.T) string {
	t.Helper()
	stdout, stderr, err := h.realm(t, "agent", "--json", "--workflow", refundExample,
		"--answer", `assess={"risk":"low","amount":20}`, "--store", filepath.Join(t.TempDir(), "runs.bolt"))
	if run, _ := jsonv.Parse(stdout); err != nil || run.Get("run_phase").Text() != "completed" {
		t.Fatalf("%v\n%s\n%s", err, stdout, stderr)
	}
	return stderr
}

func TestAHomeThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	for name, h := range map[string]host{"read-only": {"read-only-home", t.TempDir()}, "unset": {"plain", ""}, "missing": {"plain", filepath.Join(os.DevNull, "home")}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, args := range [][]string{{"workflow", "validate"}, {"workflow", "test", "-f", refundExample + "/fixtures"}, {"review"}} {
				if stdout, stderr, err := h.realm(t, append(args, refundExample)...); err != nil || strings.Contains(stderr, "cache") {
					t.Errorf("%s: %v\n%s\n%s", args, err, stdout, stderr)
				}
			}
			h.runsRefund(t)
			// Only a run needs a place to write, and it says so before any step starts.
			stdout, stderr, err := h.realm(t, "agent", "--workflow", refundExample, "--answer", `assess={"risk":"low","amount":20}`)
			if err == nil || !strings.Contains(stderr, "--store") {
				t.Errorf("%v\n%s\n%s", err, stdout, stderr)
			}
		})
	}
}

func TestAFullDiskUnderTheCache(t *testing.T) {
	t.Parallel()
	stderr := host{"small-home", t.TempDir()}.runsRefund(t)
	if strings.Count(stderr, "cannot be written (no space left on device)") != 1 {
		t.Error(stderr)
	}
}

func TestEveryDamagedCacheFileIsMadeAgain(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(data, another []byte) []byte{
		"empty":         func(_, _ []byte) []byte { return nil },
		"cut short":     func(data, _ []byte) []byte { return data[:len(data)/2] },
		"four zeroes":   func(_, _ []byte) []byte { return make([]byte, 4) },
		"one bit":       func(data, _ []byte) []byte { data[len(data)/2] ^= 1; return data },
		"another entry": func(_, another []byte) []byte { return another },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := host{"plain", t.TempDir()}
			h.runsRefund(t)
			var files []string
			_ = filepath.WalkDir(h.home, func(path string, entry fs.DirEntry, _ error) error {
				if entry.Type().IsRegular() {
					files = append(files, path)
				}
				return nil
			})
			if len(files) < 3 {
				t.Fatalf("the cache holds only %v", files)
			}
			for i, file := range files {
				data, _ := os.ReadFile(file)
				another, _ := os.ReadFile(files[(i+1)%len(files)])
				damaged := damage(data, another)
				if err := os.WriteFile(file, damaged, 0o600); err != nil {
					t.Fatal(err)
				}
				if stderr := h.runsRefund(t); strings.Count(stderr, fmt.Sprintf("The cache file '%s' is damaged", file)) != 1 {
					t.Errorf("%s:\n%s", file, stderr)
				}
				if now, _ := os.ReadFile(file); len(now) == 0 || bytes.Equal(now, damaged) {
					t.Errorf("%s was not made again", file)
				}
			}
		})
	}
}

func TestAHostThatForbidsExecutableMemory(t *testing.T) {
	t.Parallel()
	const notice = "interpreted, and so many times slower, because this host forbids executable memory"
	h := host{"no-executable-memory", t.TempDir()}
	// The heap that machine code leaves in the cache suits the interpreter too.
	for _, project := range []string{refundExample, runawayProject} {
		if _, stderr, err := (host{"plain", h.home}).realm(t, "workflow", "validate", project); err != nil || strings.Contains(stderr, notice) {
			t.Fatal(err, stderr)
		}
	}
	t.Run("a run", func(t *testing.T) {
		t.Parallel()
		if stderr := h.runsRefund(t); strings.Count(stderr, notice) != 1 {
			t.Error(stderr)
		}
	})
	t.Run("a review", func(t *testing.T) {
		t.Parallel()
		want, _, _ := host{"plain", h.home}.realm(t, "review", refundExample)
		if got, stderr, err := h.realm(t, "review", refundExample); err != nil || got != want || strings.Count(stderr, notice) != 1 {
			t.Errorf("%v\n%s\n%s", err, got, stderr)
		}
	})
	for way, limit := range map[string]string{
		"loop":     "exceeded the computing time limit of 200ms (--max-cpu)",
		"builtin":  "exceeded the computing time limit of 200ms (--max-cpu)",
		"doubling": "exceeded the memory limit of 4MiB (--max-memory)",
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			timeLimit := map[bool]string{true: "200ms", false: "1m"}[runaways[way] == ""]
			stdout, stderr, err := h.realm(t, "agent", "--json", "--workflow", runawayProject, "--store", filepath.Join(t.TempDir(), "runs.bolt"),
				"--max-cpu", timeLimit, "--max-memory", "4MiB", "--max-load-time", "1m", "--params", fmt.Sprintf(`{"way":%q,"place":"handler"}`, way))
			run, _ := jsonv.Parse(stdout)
			if !strings.Contains(run.Lookup("evidence", "0", "error").Text(), limit) || strings.Count(stderr, notice) != 1 {
				t.Errorf("%v\n%s\n%s", err, stdout, stderr)
			}
		})
	}
	t.Run("recursion", func(t *testing.T) {
		t.Parallel()
		project := t.TempDir()
		const source = `let depth = 0; const down = () => { depth++; down(); };
			try { down(); } catch (error) { console.log(error.name, "at", depth); }
			export default { handlers: {} };`
		if os.CopyFS(project, os.DirFS(runawayProject)) != nil || os.WriteFile(filepath.Join(project, "registry.mjs"), []byte(source), 0o600) != nil {
			t.Fatal("cannot write the project")
		}
		_, compiled, _ := host{"plain", t.TempDir()}.realm(t, "workflow", "validate", project)
		_, interpreted, _ := h.realm(t, "workflow", "validate", project, "--max-load-time", "1m")
		if line, _, _ := strings.Cut(compiled, "\n"); !strings.Contains(line, "RangeError at ") || !strings.Contains(interpreted, line+"\n") {
			t.Errorf("compiled:\n%s\ninterpreted:\n%s", compiled, interpreted)
		}
	})
}
