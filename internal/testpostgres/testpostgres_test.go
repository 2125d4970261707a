package testpostgres

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func execute(t *testing.T, url, statement string) error {
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(t.Context(), statement)
	return errors.Join(err, conn.Close(t.Context()))
}

func TestDatabasesAreSeparateAndNeedThePassword(t *testing.T) {
	for range 2 {
		require(t, execute(t, Database(t), "CREATE TABLE kept ()"))
	}
	err := execute(t, strings.Replace(Database(t), Password, "wrong", 1), "SELECT")
	if err == nil || !strings.Contains(err.Error(), "password authentication failed") {
		t.Errorf("with a wrong password: %v", err)
	}
}

func TestServerKeepsDataUntilClosed(t *testing.T) {
	server, err := Launch(noSync)
	require(t, err)
	url, err := server.NewDatabase()
	require(t, err)
	require(t, execute(t, url, "CREATE TABLE kept ()"))
	for _, mode := range []Mode{Immediate, Fast} {
		require(t, server.Restart(mode))
		require(t, execute(t, url, "SELECT FROM kept"))
	}
	if got := strings.Count(server.Log(), "automatic recovery in progress"); got != 1 {
		t.Errorf("recovered %d times, want once:\n%s", got, server.Log())
	}
	require(t, server.Close())
	if _, err := os.Stat(server.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is left: %v", err)
	}
}
