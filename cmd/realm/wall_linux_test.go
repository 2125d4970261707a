package main

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/testtree"
	"github.com/palisade-dev/palisade/internal/wall"
)

func init() { testCommands["realm-then-try"] = runThenTry }

// runThenTry runs a command, and then tries what $TRY lists, as code that had left the sandbox
// could. It does so on a thread that is older than the wall.
func runThenTry() {
	locked, ran, done := make(chan bool), make(chan bool), make(chan bool)
	go func() {
		runtime.LockOSThread()
		locked <- true
		<-ran
		for attempt := range strings.FieldsSeq(os.Getenv("TRY")) {
			if err := try(attempt); errors.Is(err, fs.ErrPermission) {
				fmt.Println("refused", attempt)
			} else {
				fmt.Println("allowed", attempt, err)
			}
		}
		close(done)
	}()
	<-locked
	code := run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)
	close(ran)
	<-done
	os.Exit(code)
}

func try(attempt string) (err error) {
	switch verb, target, _ := strings.Cut(attempt, "="); verb {
	case "read":
		_, err = os.ReadFile(target)
	case "write":
		err = os.WriteFile(target, nil, 0o600)
	case "start":
		err = exec.Command(target).Run()
	default:
		_, err = net.Dial(verb, target)
	}
	return err
}

const walledWorkflow = "id: w\nname: W\nversion: 1\nextensions: ./ext.ts\nsteps:\n  s: { description: S., execution: auto, handler: h }\n"

// walled is a folder that holds a project, with code to run as it loads, and a home.
type walled struct {
	*testing.T
	folder string
}

func newWalled(t *testing.T, code string) walled {
	if abi, err := wall.ABI(); abi < 4 {
		t.Skipf("Landlock with TCP rules is needed; ABI %d, %v", abi, err)
	}
	t.Parallel()
	w := walled{t, testtree.New(t, testtree.Files{
		"fixtures/a.yaml": "name: a\nexpected: { final_state: completed }\n",
		"private/key":     "key", "data/rates": "7", "home/note": "", "space/note": "", "tool": "#!/bin/sh\n",
	})}
	for _, project := range []string{"app", "old"} {
		testtree.Write(t, filepath.Join(w.folder, project), testtree.Files{
			"package.json": "{}", "workflow.yaml": walledWorkflow, "escape": "-> ../private",
			"node_modules/.pnpm/dep/index.js": "", "node_modules/dep": "-> .pnpm/dep",
			"ext.ts": "import fs from 'node:fs'; import 'dep';\n" + code + "\nexport default { handlers: { h: { async execute() { return { data: {} } } } } };",
		})
	}
	return w
}

func (w walled) run(program, args string, env ...string) string {
	w.Helper()
	command := exec.Command(program, strings.Fields(args)...)
	command.Dir = w.folder
	command.Env = append([]string{"HOME=" + w.folder + "/home", "REALM_CACHE=" + w.folder + "/cache", "REALM_WALL=required", "GORACE=atexit_sleep_ms=0"}, env...)
	output, err := command.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", args, err, output)
	}
	return string(output)
}

func (w walled) expect(args, allowed, refused string, env ...string) {
	w.Helper()
	output := w.run("realm-then-try", args, append(env, "TRY="+allowed+" "+refused)...)
	for format, attempts := range map[string]string{"allowed %s <nil>\n": allowed, "refused %s\n": refused} {
		for attempt := range strings.FieldsSeq(attempts) {
			if want := fmt.Sprintf(format, attempt); !strings.Contains(output, want) {
				w.Errorf("%s: want %sin:\n%s", args, want, output)
			}
		}
	}
}

func loopback(t *testing.T) string {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestTheKernelRefusesWhatWasNotGranted(t *testing.T) {
	w := newWalled(t, "process.env.HOME")
	granted, other := loopback(t), loopback(t)
	if err := os.Chmod(w.folder+"/tool", 0o700); err != nil {
		t.Fatal(err)
	}
	always := "read=private/key read=app/escape/key write=app/new write=new write=home/note write=cache/new write=cache/typescript/new start=./tool tcp=" + other
	if abi, _ := wall.ABI(); abi >= 10 {
		always += " udp=" + other
	}
	grants := " --allow-read data --allow-read app/escape --allow-net " + granted
	w.expect("workflow validate app --allow-write space/out"+grants, "read=app/ext.ts read=data/rates write=space/out tcp="+granted,
		always+" write=data/rates read=home/.realm/effects.jsonl write=home/.realm/effects.jsonl")
	w.expect("workflow test app -f fixtures --junit results.xml"+grants, "read=data/rates read=fixtures/a.yaml", always+" write=results.xml tcp="+granted)
	w.expect("review app --allow-env HOME --fail-on none --baseline old --out report.txt --write-policy policy.yaml"+grants, "read=old/ext.ts", always+" read=data/rates tcp="+granted)
	w.run("realm", "workflow register app")
	w.expect("workflow validate --registered w", "read=app/ext.ts", "read=home/.realm/runs.bolt write=home/.realm/runs.bolt read=private/key tcp="+other)
	w.expect("workflow validate app", "read=private/key tcp="+other, "", "REALM_WALL=off")
	for file, want := range map[string]string{"results.xml": "<testsuite", "report.txt": "PASS", "policy.yaml": "version: 1", "home/.realm/effects.jsonl": `"HOME"`} {
		if text, err := os.ReadFile(filepath.Join(w.folder, file)); !strings.Contains(string(text), want) {
			t.Errorf("%s holds %q, %v", file, text, err)
		}
	}
}

// A rule holds for a file and not for its name, so this is the one read that the sandbox allows and the kernel does not.
func TestTheWallStandsWhileCodeRuns(t *testing.T) {
	w := newWalled(t, "await fetch(process.env.URL); try { console.log('got', fs.readFileSync('late', 'utf8')) } catch (e) { console.log('got', e.code) }")
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { testtree.Write(t, w.folder, testtree.Files{"late": "text"}) }))
	defer server.Close()
	args := "workflow validate app --allow-read late --allow-env URL --allow-net " + server.Listener.Addr().String()
	if output := w.run("realm", args, "URL="+server.URL); !strings.Contains(output, "got EACCES") {
		t.Error(output)
	}
}

func TestResultsAreTheSameWithoutTheWall(t *testing.T) {
	w := newWalled(t, `
		fs.mkdirSync('space/a/out/sub', { recursive: true });
		fs.writeFileSync('space/a/out/one', fs.readFileSync('data/rates'));
		fs.renameSync('space/a/out/one', 'space/a/out/sub/two');
		fs.rmSync('space/a/out', { recursive: true });
		const replies = await Promise.all([process.env.URL, 'http://shop.example/'].map(async (url) => (await fetch(url)).status));
		console.log(replies.join(), new Date(0).getHours(), fs.readdirSync('data').join(), fs.existsSync('absent'));`)
	secure := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer secure.Close()
	testtree.Write(t, w.folder, testtree.Files{"private/ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))})
	args := "workflow validate app --allow-write space/a/out --allow-read data --allow-read absent --allow-env URL --allow-net shop.example --allow-net " + secure.Listener.Addr().String()
	env := []string{"URL=" + secure.URL, "NODE_EXTRA_CA_CERTS=private/ca.pem", "HTTP_PROXY=http://" + loopback(t), "TZ=Asia/Tokyo"}
	with, without := w.run("realm", args, env...), w.run("realm", args, append(env, "REALM_WALL=off")...)
	if with != without || !strings.Contains(with, "200,404 9 rates false") {
		t.Errorf("with the wall:\n%s\nwithout:\n%s", with, without)
	}
}

func TestAConfinedLoadIsCached(t *testing.T) {
	w := newWalled(t, "")
	w.run("realm", "workflow validate app")
	// Only a load that starts no engine leaves the rest of the cache within reach.
	w.expect("workflow validate app", "write=cache/new", "read=private/key read=home/note")
	if output := w.run("realm", "workflow test app -f fixtures --junit /dev/stdout"); !strings.Contains(output, "<testsuite") {
		t.Error(output)
	}
}
