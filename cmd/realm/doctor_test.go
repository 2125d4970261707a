package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/testpostgres"
)

// expect runs a command, and requires its exit code and a match in its output.
func (w *workshop) expect(code int, pattern string, args ...string) string {
	w.Helper()
	command := w.command(args...)
	output, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code || !regexp.MustCompile(pattern).Match(output) {
		w.Fatalf("realm %s: want exit %d and %s, got %v:\n%s", args, code, pattern, command.ProcessState, output)
	}
	return string(output)
}

func TestDoctorOnPostgreSQL(t *testing.T) {
	database, err := testpostgres.Server(t).NewDatabase()
	w := &workshop{T: t, cache: t.TempDir(), scratch: t.TempDir(), database: database}
	w.must(err)
	doctor := []string{"doctor", "--effect-log", w.marksPath()}
	for range 2 {
		w.expect(0, "has no tables yet", doctor...)
	}
	w.succeed("run", "list")
	w.expect(0, `schema version \d`, doctor...)
	if !strings.Contains(database, "?") {
		database += "?application_name=realm"
	}
	w.database = database + "&default_transaction_read_only=on"
	w.expect(1, "takes no writes", doctor...)
	w.database = database + "&dbname=missing&password=qz-hidden"
	if output := w.expect(1, "✗ store +Cannot use the store", doctor...); strings.Contains(output, "qz-hidden") {
		t.Error(output)
	}
}
