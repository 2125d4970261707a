package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/palisade-dev/palisade/internal/testpostgres"
	"github.com/palisade-dev/palisade/internal/testtools"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// testCommands are on the PATH of every test.
var testCommands = map[string]func(){"realm": main, "tool-server": testtools.Main}

func TestMain(m *testing.M) { testscript.Main(m, testCommands) }

func TestScripts(t *testing.T) { runScripts(t, "*", nil) }

func TestScriptsOnPostgreSQL(t *testing.T) {
	runScripts(t, "run_* agent_gate model_drivers policy_finalizers policy_pin refund store_shared text_stays_text workflow_run", testpostgres.Server(t))
}

// runScripts runs the scripts of testdata/script that a list of patterns names. Each has a
// home folder of its own, outside $WORK, and $EXAMPLES names the repository's examples. With a server,
// each has a database for its store, and the condition [postgres] holds.
func runScripts(t *testing.T, patterns string, server *testpostgres.Instance) {
	var files []string
	for pattern := range strings.FieldsSeq(patterns) {
		found, _ := filepath.Glob("../../testdata/script/" + pattern + ".txtar")
		if files = append(files, found...); len(found) == 0 {
			t.Fatalf("no script is named %s", pattern)
		}
	}
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	shared := t.TempDir()
	common := []string{
		"EXAMPLES=" + examples,
		"REALM_CACHE=" + filepath.Join(shared, "cache"),
		"GORACE=atexit_sleep_ms=0",
	}

	testscript.Run(t, testscript.Params{
		Files:               files,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			home, err := os.MkdirTemp(shared, "home")
			env.Vars = append(env.Vars, common...)
			env.Vars = append(env.Vars, "HOME="+home, "USERPROFILE="+home)
			if err != nil || server == nil {
				return err
			}
			database, err := server.NewDatabase()
			env.Setenv("REALM_STORE", database)
			return err
		},
		Condition: func(name string) (bool, error) {
			if name != "postgres" {
				return false, errors.New("unknown condition " + name)
			}
			return server != nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"model": serveModel, "exits": exits,
			"await": await, "capture": capture, "expand": expand, "json": jsonEquals, "serve": serve, "terminate": terminate,
		},
	})
}

// exits runs a command, and requires its exit code.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	need(ts, negated, len(args) > 1, "exits CODE COMMAND...")
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

func need(ts *testscript.TestScript, negated, enough bool, usage string) {
	if negated || !enough {
		ts.Fatalf("usage: %s", usage)
	}
}

func pattern(ts *testscript.TestScript, text string) *regexp.Regexp {
	re, err := regexp.Compile("(?m)" + text)
	ts.Check(err)
	return re
}

// await repeats a command until its stdout matches.
func await(ts *testscript.TestScript, negated bool, args []string) {
	need(ts, negated, len(args) >= 2, "await PATTERN COMMAND...")
	re := pattern(ts, args[0])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if ts.Exec(args[1], args[2:]...) == nil && re.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("no match for %s", re)
}

// capture sets a variable to a pattern's first group in a file, or in stdout or stderr.
func capture(ts *testscript.TestScript, negated bool, args []string) {
	need(ts, negated, len(args) == 3, "capture VARIABLE FILE PATTERN")
	match := pattern(ts, args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if len(match) < 2 {
		ts.Fatalf("no match for %s in %s", args[2], args[1])
	}
	ts.Setenv(args[0], match[1])
}

// expand replaces the variables in a file.
func expand(ts *testscript.TestScript, negated bool, args []string) {
	need(ts, negated, len(args) == 1, "expand FILE")
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
}

// jsonEquals checks that a file is one JSON document with a value at a dotted
// path. The path "." is the whole, and the value "missing" is none.
func jsonEquals(ts *testscript.TestScript, negated bool, args []string) {
	need(ts, negated, len(args) == 3, "json FILE PATH VALUE")
	document, err := jsonv.Parse(ts.ReadFile(args[0]))
	ts.Check(err)
	got := document.Lookup(strings.FieldsFunc(args[1], func(r rune) bool { return r == '.' })...)
	var want jsonv.Value
	if args[2] != "missing" {
		want, err = jsonv.Parse(args[2])
		ts.Check(err)
	}
	if got.Kind() != want.Kind() || got.String() != want.String() {
		ts.Fatalf("%s is %s (%s), want %s", args[1], got, got.Kind(), args[2])
	}
}

// terminate sends SIGTERM to the commands in the background.
func terminate(ts *testscript.TestScript, negated bool, args []string) {
	need(ts, negated, len(args) == 0, "terminate")
	for _, cmd := range ts.BackgroundCmds() {
		ts.Check(cmd.Process.Signal(syscall.SIGTERM))
	}
}
