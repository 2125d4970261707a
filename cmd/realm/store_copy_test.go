package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/palisade-dev/palisade/internal/testpostgres"
	"github.com/palisade-dev/palisade/store/postgres"
)

// prints runs a command, requires its exit code, and returns the groups of a pattern in its output.
func (w *workshop) prints(code int, pattern string, args ...string) []string {
	w.Helper()
	command := w.command(args...)
	output, _ := command.CombinedOutput()
	match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(string(output))
	if command.ProcessState.ExitCode() != code || match == nil || bytes.Contains(output, []byte(testpostgres.Password)) {
		w.Fatalf("realm %s: want exit %d, %s and no password; got %s and:\n%s", args, code, pattern, command.ProcessState, output)
	}
	return match[1:]
}

func (w *workshop) refund(amount string, flags ...string) (runID string) {
	w.Helper()
	args := []string{"agent", "--workflow", "../../examples/refund", "--answer", `assess={"risk":"low","amount":` + amount + `}`}
	return w.prints(0, `^Run ID: (\S+)`, append(args, flags...)...)[0]
}

// timelessExport is an export without the two members that tell when it was made.
func (w *workshop) timelessExport(runID, location string) string {
	path := filepath.Join(w.TempDir(), "export.json")
	w.succeed("run", "export", runID, "--out", path, "--store", location)
	content, err := os.ReadFile(path)
	w.must(err)
	return regexp.MustCompile(`"(exported_at|export_hash)": "[^"]+"`).ReplaceAllString(string(content), "")
}

func (w *workshop) execute(database, statement string, args ...any) {
	conn, err := pgx.Connect(w.Context(), database)
	w.must(err)
	tag, err := conn.Exec(w.Context(), statement, args...)
	w.must(conn.Close(w.Context()))
	if w.must(err); tag.RowsAffected() == 0 {
		w.Fatalf("no row for %s", statement)
	}
}

func TestACopyToPostgreSQLAndBack(t *testing.T) {
	database := testpostgres.Database(t)
	w := newWorkshop(t, "  ask: { description: Ask., execution: auto, trust: human_confirmed }\n")
	file, back := w.storePath(), filepath.Join(w.scratch, "back.bolt")
	completed, keyed := w.refund("20"), w.refund("60", "--idempotency-key", "order 7")
	gated := w.prints(exitAtGate, `^Run ID: (\S+)`, "agent", "--workflow", w.folder, "--no-wait")[0]
	failed := w.prints(1, `^Run ID: (\S+)`, "agent", "--workflow", newWorkshop(t, markStep("a", "", false, 0)).folder)[0]
	w.prints(0, failed, "run", "list", "--status", "failed")
	replay := func() string {
		return w.prints(0, `^Saved replay: (\S+)`, "run", "replay", completed, "--with", "assess.risk=high", "--save")[0]
	}
	replays := []string{replay(), replay()}
	w.succeed("workflow", "register", w.folder)
	w.registerCounter("plain", "\n  go: { description: Go., execution: auto }")
	const start = `{"workflow_id":"plain","idempotency_key":"k"%s}`
	client := w.assistant(nil)
	first := client.call("start_run", start, "").at("run_id")
	rerun := client.call("start_run", start, `,"on_terminal_match":"rerun"`).has("rerun_of=" + first).at("run_id")

	w.prints(1, `There is no store at postgres://`, "store", "copy", database, back)
	const all = `: 6 runs, 2 registered workflows, 2 saved replays\.\nBoth stores now hold 1 unfinished run\.`
	w.prints(0, all, "store", "copy", file, database)
	w.prints(0, all, "store", "copy", database, back)
	w.prints(0, `^It already had 6 runs\.`, "store", "copy", back, database)
	w.prints(1, `pg_dump`, "store", "backup", back, "--store", database)
	w.prints(1, `the same store`, "store", "copy", database, strings.Replace(database, "postgres://", "postgresql://", 1))

	for _, runID := range []string{completed, keyed, gated, failed, first, rerun} {
		want, head := w.timelessExport(runID, file), w.prints(0, `^head: (\S+)`, "run", "verify", runID)[0]
		for _, location := range []string{database, back} {
			if got := w.timelessExport(runID, location); got != want {
				t.Errorf("the export\n%s\nbecame\n%s", want, got)
			}
			w.succeed("run", "verify", runID, "--head", head, "--store", location)
		}
	}
	for _, w.database = range []string{database, back} {
		w.prints(0, `is sound: 6 runs`, "store", "check")
		w.succeed("run", "diff", replays[0], replays[1])
		w.prints(0, `Matched existing run '`+keyed, "agent", "--workflow", "../../examples/refund", "--idempotency-key", "order 7")
		w.assistant(nil).call("start_run", start, "").has("run_id=" + rerun)
		gate := w.prints(0, `^Gate: \S+ \(gate (\S+),`, "run", "inspect", gated)[0]
		w.succeed("run", "respond", gated, "--gate", gate, "--choice", "approve")
	}
	w.prints(1, `the run '`+gated+`' differs between the two stores`, "store", "copy", back, database)
}

func TestAnAlteredRunStaysAlteredInCopiesAndBackups(t *testing.T) {
	database, w := testpostgres.Database(t), newWorkshop(t, markStep("a", "", false, 0))
	altered, intact := w.refund("20", "--store", database), w.refund("20", "--store", database)
	w.execute(database, `UPDATE realm.changes SET change = convert_to(replace(convert_from(change, 'UTF8'), 'receipt sent', 'receipt lost'), 'UTF8') WHERE run = $1`, altered)
	again := testpostgres.Database(t)
	w.succeed("store", "copy", database, w.storePath())
	w.succeed("store", "copy", w.storePath(), again)
	for _, location := range []string{w.storePath(), again} {
		w.prints(1, `NOT verified: change \d+ does not match its hash`, "run", "verify", altered, "--store", location)
		w.succeed("run", "verify", intact, "--store", location)
		w.prints(1, `^run `+altered+`: change \d+ does not match its hash.*\n✗ .* is damaged`, "store", "check", "--store", location)
	}
	backup := filepath.Join(w.scratch, "backup.bolt")
	w.succeed("run", "verify", intact, "--store", w.prints(1, `left as (.+)\. Run`, "store", "backup", backup)[0])
	if _, err := os.Stat(backup); err == nil {
		t.Error("a damaged copy has the backup's name")
	}
}

func TestACheckNamesARunWithAFlippedByte(t *testing.T) {
	w := newWorkshop(t, markStep("a", "", false, 0))
	w.refund("20")
	damaged := w.refund("20", "--params", `{"note":"needle"}`)
	content, err := os.ReadFile(w.storePath())
	w.must(err)
	w.must(os.WriteFile(w.storePath(), bytes.ReplaceAll(content, []byte("needle"), []byte("noodle")), 0o600))
	w.prints(1, `^run `+damaged+`: an entry does not match its checksum\n✗ .* is damaged.* 1 run\b`, "store", "check")
	w.prints(1, `it is damaged.*realm store check`, "store", "copy", w.storePath(), filepath.Join(w.scratch, "copy.bolt"))
}

func TestACopyWaitsForDriversAndQueuesWhatIsOwed(t *testing.T) {
	database, w := testpostgres.Database(t), newHookShop(t, markStep("a", "", true, 0))
	server := w.listen()
	server.awaitEnd(server.accept(`"id":"ended"`))
	hanging := server.accept(`"id":"hanging","hang":true`)
	server.until("the step to start", func() bool { return w.marks()["hanging"] == 1 })
	w.prints(1, `a live process is running step 'a' of run '`+hanging, "store", "copy", w.storePath(), database)
	w.prints(0, `2 runs verified`, "store", "backup", filepath.Join(w.scratch, "backup.bolt"))

	server.kill()
	target, err := postgres.New(database)
	w.must(err)
	defer target.Close()
	for range 2 {
		w.succeed("store", "copy", w.storePath(), database)
		if jobs, err := target.Backlog(t.Context(), "marks", 9); err != nil || jobs != 1 {
			t.Errorf("%d jobs, %v", jobs, err)
		}
	}
}
