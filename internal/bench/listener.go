package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxSenders = 64
	// listenPatience bounds the server's start, each request and each run.
	listenPatience = 2 * time.Minute
)

// listener is a `realm listen` on loopback, with a store of its own unless one is given.
type listener struct {
	command *exec.Cmd
	url     string
	client  *http.Client
	events  atomic.Int64
	phases  sync.Map // by run ID, a channel for the phase that its drive ends in
	logRead chan struct{}
	workers []*os.Process // which drive its runs, if its store is PostgreSQL
}

const benchSecret = "bench-secret"

// hooked gives a project's workflow an ID, and a trigger at the path of that name.
func hooked(folder, id string) string {
	_, rest, _ := strings.Cut(readFile(filepath.Join(folder, "workflow.yaml")), "\n")
	write(folder, "workflow.yaml", "id: "+id+"\n"+rest+`trigger:
  type: webhook
  auth: { mode: shared_secret, header: X-Secret, secret_from: BENCH_SECRET }
  dedup: { id_from: body.id }
  params_map: { amount: body.amount }
`)
	return folder
}

func (b *bench) listen(args ...string) *listener {
	args = append([]string{"listen", "--host", "127.0.0.1", "--port", "0", "--allow-trigger-secret", "BENCH_SECRET"}, args...)
	l := &listener{
		command: b.realmCommand(filepath.Join(b.scratch, "cache"), args),
		client:  &http.Client{Timeout: listenPatience, Transport: &http.Transport{MaxIdleConnsPerHost: 4 * maxSenders}},
		logRead: make(chan struct{}),
	}
	l.command.Env = append(l.command.Env, "BENCH_SECRET="+benchSecret, "REALM_STORE="+filepath.Join(must(os.MkdirTemp(b.scratch, "listen-")), "runs.bolt"))
	output := must(l.command.StdoutPipe())
	l.command.Stderr = l.command.Stdout
	check(l.command.Start())
	lines := bufio.NewScanner(output)
	l.url = "http://" + awaitAddress(l.command, lines) + "/"
	go func() {
		defer close(l.logRead)
		l.follow(lines)
	}()
	return l
}

// awaitAddress reads a started server's output until it says where it listens.
func awaitAddress(server *exec.Cmd, lines *bufio.Scanner) string {
	tooSlow := time.AfterFunc(listenPatience, func() { _ = server.Process.Kill() })
	address, said := regexp.MustCompile(`127\.0\.0\.1:\d+`), ""
	for !address.MatchString(said) {
		if !lines.Scan() {
			log.Fatalf("%s did not start:\n%s", server, said)
		}
		said += lines.Text() + "\n"
	}
	tooSlow.Stop()
	return address.FindString(said)
}

// follow passes on the log's word that a run has ended or waits, which comes after its last commit.
func (l *listener) follow(lines *bufio.Scanner) {
	for lines.Scan() {
		var line struct {
			RunID string `json:"run_id"`
			Phase string `json:"phase"`
			Gate  string `json:"gate_id"`
		}
		_ = json.Unmarshal(lines.Bytes(), &line) // other text has neither
		if line.Gate != "" {
			line.Phase = "gate_waiting"
		}
		if line.Phase != "" {
			select {
			case l.phaseOf(line.RunID) <- line.Phase:
			default:
			}
		}
	}
}

func (l *listener) phaseOf(runID string) chan string {
	phase, _ := l.phases.LoadOrStore(runID, make(chan string, 1))
	return phase.(chan string)
}

// deliver sends a new event, and returns the time until its run is in the wanted phase.
func (l *listener) deliver(workflow, want string) elapsed {
	return l.send(workflow, fmt.Sprintf(`{"id":"event-%d","amount":12}`, l.events.Add(1)), want)
}

func (l *listener) send(workflow, event, want string) elapsed {
	start := time.Now()
	request := must(http.NewRequest(http.MethodPost, l.url+workflow, strings.NewReader(event)))
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Secret": {benchSecret}}
	response, err := l.client.Do(request)
	if err != nil {
		l.fail("%v", err)
	}
	body, _ := io.ReadAll(response.Body) // a part of it fails below
	_ = response.Body.Close()
	var reply struct {
		RunID string `json:"run_id"`
	}
	if json.Unmarshal(body, &reply) != nil || response.StatusCode != http.StatusAccepted {
		l.fail("the reply was %s %s", response.Status, body)
	}
	defer l.phases.Delete(reply.RunID)
	select {
	case phase := <-l.phaseOf(reply.RunID):
		if phase != want {
			l.fail("a run of %s is %s, and should be %s", workflow, phase, want)
		}
	case <-time.After(listenPatience):
		l.fail("a run of %s did not become %s", workflow, want)
	}
	return elapsed(time.Since(start))
}

// latencies is sorted.
type latencies []elapsed

func (l latencies) percentile(p int) elapsed { return l[len(l)*p/100] }

// load makes so many runs. Each sender waits for its run before it sends again.
func (l *listener) load(workflow, want string, runs, senders int) (all latencies, took time.Duration) {
	all = make(latencies, runs)
	var taken atomic.Int64
	var sending sync.WaitGroup
	start := time.Now()
	for range senders {
		sending.Go(func() {
			for n := taken.Add(1); n <= int64(runs); n = taken.Add(1) {
				all[n-1] = l.deliver(workflow, want)
			}
		})
	}
	sending.Wait()
	took = time.Since(start)
	slices.Sort(all)
	return all, took
}

// memory returns the server's anonymous memory, which leaves out the store's mapping.
func (l *listener) memory() memory {
	_, rest, _ := strings.Cut(readFile(fmt.Sprintf("/proc/%d/status", l.command.Process.Pid)), "RssAnon:")
	return must(parseKilobytes(rest))
}

func parseKilobytes(text string) (size memory, err error) {
	_, err = fmt.Sscan(text, &size)
	return size << 10, err
}

func (l *listener) stop() {
	l.client.CloseIdleConnections()
	check(l.command.Process.Signal(os.Interrupt))
	<-l.logRead
	check(l.command.Wait())
}

func (l *listener) fail(format string, args ...any) {
	for _, process := range append(l.workers, l.command.Process) {
		_ = process.Kill()
	}
	log.Fatalf("realm listen: "+format, args...)
}
