// Package testpostgres starts private PostgreSQL servers for tests and benchmarks.
package testpostgres

import (
	"errors"
	"os"
	"sync"
	"testing"
)

// A test may crash a server but not the machine, so nothing is lost without fsync.
const noSync = "fsync=off"

var shared = sync.OnceValues(func() (*Instance, error) { return Launch(noSync) })

// Database returns the URL of a new, empty database on a server that the tests of this process share.
// Without PostgreSQL it skips the test, or in CI fails it.
func Database(t testing.TB) string {
	t.Helper()
	server, err := shared()
	require(t, err)
	url, err := server.NewDatabase()
	require(t, err)
	return url
}

// Server returns a running server that is the test's own, and ends with it. It skips as Database does.
func Server(t testing.TB) *Instance {
	t.Helper()
	server, err := Launch(noSync)
	require(t, err)
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server
}

func require(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrNotInstalled) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
