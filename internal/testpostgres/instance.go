package testpostgres

import (
	"bufio"
	"context"
	_ "embed" // for the keeper's script
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
)

// Password is in every URL, and is easy to look for in output.
const Password = "quokka-7d41-never-printed"

// ErrNotInstalled means that this machine cannot start a server.
var ErrNotInstalled = errors.New("needs PostgreSQL's initdb and pg_ctl, on PATH or from Debian's postgresql package")

// Mode is how a server stops.
type Mode string

const (
	// Fast ends all sessions and writes a checkpoint.
	Fast Mode = "fast"
	// Immediate is a crash: the next start recovers from the log.
	Immediate Mode = "immediate"
)

//go:embed keeper.sh
var keeperScript string

// Instance is a server on a loopback port. It stops, and its files go, when this process ends in any way.
type Instance struct {
	dir       string
	address   string
	databases atomic.Int64

	mu      sync.Mutex
	keeper  *exec.Cmd
	orders  io.WriteCloser
	replies *bufio.Reader
}

// Launch makes a server and starts it. Settings are lines of postgresql.conf.
func Launch(settings ...string) (*Instance, error) {
	programs, err := findPrograms()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "testpostgres")
	if err != nil {
		return nil, err
	}
	s := &Instance{dir: dir}
	if err := s.startKeeper(programs); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := s.setUp(settings); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func findPrograms() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		return filepath.Dir(path), err
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		return "", ErrNotInstalled
	}
	return filepath.Dir(found[len(found)-1]), nil
}

func (s *Instance) startKeeper(programs string) (err error) {
	s.keeper = exec.Command("sh", "-c", keeperScript, "keeper", programs, s.dir)
	s.keeper.Dir = s.dir
	s.keeper.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "PASSWORD=" + Password}
	if err := detach(s.keeper); err != nil {
		return err
	}
	if s.orders, err = s.keeper.StdinPipe(); err != nil {
		return err
	}
	replies, err := s.keeper.StdoutPipe()
	if err != nil {
		return err
	}
	s.replies = bufio.NewReader(replies)
	return s.keeper.Start()
}

func (s *Instance) setUp(settings []string) error {
	if err := s.order("init"); err != nil {
		return err
	}
	var err error
	for range 5 {
		// Below the ports that the system gives to clients, so that none takes it while the server is down.
		port := strconv.Itoa(20000 + rand.IntN(12000))
		s.address = net.JoinHostPort("127.0.0.1", port)
		lines := append([]string{
			"listen_addresses='127.0.0.1'", "port=" + port, "unix_socket_directories=''",
			"max_connections=400", "dynamic_shared_memory_type=mmap", "",
		}, settings...)
		if err = os.WriteFile(filepath.Join(s.dir, "data", "postgresql.auto.conf"), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
			return err
		}
		// It fails if the port is taken.
		if err = s.Start(); err == nil {
			break
		}
	}
	return err
}

func (s *Instance) order(words string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := fmt.Fprintln(s.orders, words); err != nil {
		return fmt.Errorf("PostgreSQL %s: %w", words, err)
	}
	if status, _ := s.replies.ReadString('\n'); status != "0\n" {
		return fmt.Errorf("PostgreSQL %s failed:\n%s", words, s.Log())
	}
	return nil
}

// Start starts a stopped server on the same port, and returns once it takes connections.
func (s *Instance) Start() error { return s.order("start") }

// Stop returns once the server is down.
func (s *Instance) Stop(mode Mode) error { return s.order("stop " + string(mode)) }

// Restart is Stop, then Start.
func (s *Instance) Restart(mode Mode) error {
	if err := s.Stop(mode); err != nil {
		return err
	}
	return s.Start()
}

// Close stops the server and removes its files.
func (s *Instance) Close() error {
	return errors.Join(s.orders.Close(), s.keeper.Wait())
}

// Log is what the server and its programs have printed.
func (s *Instance) Log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(text)
}

// PID is the process of which all the server's others are children.
func (s *Instance) PID() (int, error) {
	text, err := os.ReadFile(filepath.Join(s.dir, "data", "postmaster.pid"))
	if err != nil {
		return 0, err
	}
	line, _, _ := strings.Cut(string(text), "\n")
	return strconv.Atoi(line)
}

// NewDatabase makes an empty database and returns its URL.
func (s *Instance) NewDatabase() (string, error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("realm%d", s.databases.Add(1))
	_, err = conn.Exec(ctx, "CREATE DATABASE "+name)
	return s.url(name), errors.Join(err, conn.Close(ctx))
}

func (s *Instance) url(database string) string {
	return fmt.Sprintf("postgres://realm:%s@%s/%s?sslmode=disable", Password, s.address, database)
}
