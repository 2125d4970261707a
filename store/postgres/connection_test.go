package postgres_test

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/testpostgres"
	"github.com/palisade-dev/palisade/store/postgres"
)

func connectTo(t *testing.T, location string) *postgres.Store {
	s, err := postgres.New(location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// cutter stands before a server. Once armed, it hangs up in place of the next reply that holds a text.
type cutter struct {
	text atomic.Pointer[string]
	url  string
}

func newCutter(t *testing.T, location string) *cutter {
	parsed, _ := url.Parse(location)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	server := parsed.Host
	parsed.Host = listener.Addr().String()
	c := &cutter{url: parsed.String()}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go c.relay(client, server)
		}
	}()
	return c
}

func (c *cutter) relay(client net.Conn, address string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	for buffer := make([]byte, 1<<16); ; {
		n, err := server.Read(buffer)
		if text := c.text.Load(); err != nil || text != nil && bytes.Contains(buffer[:n], []byte(*text)) && c.text.CompareAndSwap(text, nil) {
			return
		}
		_, _ = client.Write(buffer[:n])
	}
}

func TestACommitWhoseReplyIsLostIsMadeOnce(t *testing.T) {
	c := newCutter(t, testpostgres.Database(t))
	s := connectTo(t, c.url)
	if _, err := s.DriverID(t.Context()); err != nil {
		t.Fatal(err)
	}
	origin := record.Origin{ID: "r", WorkflowID: "w", DefinitionHash: "h", IdempotencyKey: "k", Trigger: record.TriggerWebhook}
	summary := record.Summary{ID: "r", WorkflowID: "w", Trigger: origin.Trigger, Phase: record.PhaseRunning}
	check := func(err error) {
		t.Helper()
		if err != nil || c.text.Load() != nil {
			t.Fatalf("error %v; the reply was cut: %v", err, c.text.Load() == nil)
		}
	}
	c.text.Store(new("COMMIT"))
	check(s.Create(t.Context(), record.Creation{Origin: origin, Definition: []byte("{}"), Summary: summary}))
	summary.Version++
	c.text.Store(new("COMMIT"))
	check(s.Append(t.Context(), record.Change{}, summary))
	summary.Version, summary.Phase = 2, record.PhaseCompleted
	c.text.Store(new("INSERT 0 1"))
	check(s.Append(t.Context(), record.Change{}, summary))

	links, _, err := s.Chain(t.Context(), "r")
	jobs, _ := s.Backlog(t.Context(), "w", 10)
	if err != nil || len(links) != 3 || jobs != 2 {
		t.Fatalf("%d changes, %d jobs, error %v", len(links), jobs, err)
	}
}

func execute(t *testing.T, location, sql string) {
	conn, err := pgx.Connect(t.Context(), location)
	if err == nil {
		_, err = conn.Exec(t.Context(), sql)
		_ = conn.Close(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestARunIsNotStoredWithoutItsJob(t *testing.T) {
	location := testpostgres.Database(t)
	s := connectTo(t, location)
	if _, err := s.DriverID(t.Context()); err != nil {
		t.Fatal(err)
	}
	execute(t, location, `ALTER TABLE realm.river_job ADD CONSTRAINT refuses_all CHECK (false)`)
	err := s.Create(t.Context(), record.Creation{
		Origin: record.Origin{ID: "r", WorkflowID: "w", IdempotencyKey: "k"}, Definition: []byte("{}"),
		Summary: record.Summary{ID: "r", WorkflowID: "w", Trigger: record.TriggerWebhook, Phase: record.PhaseRunning},
	})
	if err == nil || !strings.Contains(err.Error(), "refuses_all") {
		t.Fatalf("Create gave %v", err)
	}
	links, _, _ := s.Chain(t.Context(), "r")
	if owner, _ := s.KeyOwner(t.Context(), "w", "k"); owner != "" || links != nil {
		t.Fatalf("the key's owner is %q, and %d changes are stored", owner, len(links))
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	location := testpostgres.Database(t)
	if _, err := connectTo(t, location).AllRegistered(t.Context()); err != nil {
		t.Fatal(err)
	}
	execute(t, location, `INSERT INTO realm.migrations (version) VALUES (999)`)
	if _, err := connectTo(t, location).AllRegistered(t.Context()); err == nil || !strings.Contains(err.Error(), "schema has version 999") {
		t.Fatalf("got %v", err)
	}
}
