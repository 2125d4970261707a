package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const checkout = "../.."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

// shell runs scripts in a folder, with no variables but its own.
type shell struct {
	t      *testing.T
	folder string
	env    []string
}

// newcomer returns the shell of someone with an empty home and nothing on PATH.
func newcomer(t *testing.T, folder string) *shell {
	if _, err := os.Stat("/bin/sh"); err != nil {
		t.Skip("there is no /bin/sh")
	}
	return &shell{t, folder, []string{"HOME=" + t.TempDir(), "PATH=" + t.TempDir()}}
}

// builder is a newcomer with Go, make and the usual tools, and no Node. Its builds have
// a release's flags and this machine's caches, so that few packages are compiled.
func builder(t *testing.T, folder string) *shell {
	sh, tools := newcomer(t, folder), t.TempDir()
	for _, name := range []string{"go", "make", "sed", "tar", "gzip", "sha256sum"} {
		path, err := exec.LookPath(name)
		if err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		}
		must(0, os.Symlink(path, filepath.Join(tools, name)))
	}
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		sh.set(name, strings.TrimSpace(string(must(exec.Command("go", "env", name).Output()))))
	}
	sh.env = append(sh.env, "PATH="+tools, "GOBIN="+tools, "GOFLAGS=-trimpath", "CGO_ENABLED=0", "GOPROXY=off")
	sh.run("go telemetry off") // or a process stays behind, and writes to the home folder
	return sh
}

func (sh *shell) set(name, value string) { sh.env = append(sh.env, name+"="+value) }

// run returns both streams of a script that must succeed.
func (sh *shell) run(script string) string {
	sh.t.Helper()
	cmd := exec.CommandContext(sh.t.Context(), "/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = sh.folder, sh.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		sh.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (sh *shell) expect(script, want string) {
	sh.t.Helper()
	if output := sh.run(script); !strings.Contains(output, want) {
		sh.t.Errorf("%s printed no %q:\n%s", script, want, output)
	}
}

// clone returns a folder with what a clone would hold, once the checkout's changes are committed.
func clone(t *testing.T) string {
	listed, err := exec.Command("git", "-C", checkout, "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	if err != nil {
		t.Skipf("this is no Git checkout: %v", err)
	}
	folder := t.TempDir()
	for name := range strings.SplitSeq(strings.TrimSuffix(string(listed), "\x00"), "\x00") {
		data, err := os.ReadFile(filepath.Join(checkout, name))
		if os.IsNotExist(err) {
			continue
		}
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		must(0, os.WriteFile(filepath.Join(folder, name), must(data, err), 0o600))
	}
	return folder
}

// example returns a copy of an example, outside the checkout.
func example(t *testing.T, name string) string {
	folder := t.TempDir()
	must(0, os.CopyFS(folder, os.DirFS(filepath.Join(checkout, "examples", name))))
	return folder
}

// doesTheMainJob has a binary check and run a TypeScript project, with nothing else to lean on.
func doesTheMainJob(t *testing.T, binary string) {
	sh := newcomer(t, example(t, "refund"))
	sh.set("REALM", binary)
	sh.expect(`"$REALM" workflow validate .`, "Valid: refund v1")
	sh.expect(`"$REALM" agent --workflow . --answer 'assess={"risk":"low","amount":20}' --json`, `"paid": 20`)
	sh.expect(`"$REALM" run list`, "refund v1  completed")
}
