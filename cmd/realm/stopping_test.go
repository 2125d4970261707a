package main

import (
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// stall connects to one of the test's servers, sends text, and then stays silent.
func (w *workshop) stall(server, text string) {
	address, err := url.Parse(server)
	w.must(err)
	conn, err := net.Dial("tcp", address.Host)
	w.must(err)
	w.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprint(conn, text)
	w.must(err)
}

// signalAgain repeats SIGTERM until it ends a process that has begun to stop.
func (w *workshop) signalAgain(process *exec.Cmd) {
	ended := make(chan error)
	go func() { ended <- process.Wait() }()
	for deadline := time.After(2 * time.Minute); ; {
		_ = process.Process.Signal(syscall.SIGTERM)
		select {
		case err := <-ended:
			if err == nil {
				w.Error("it reported a clean stop, though a step was cut off")
			}
			return
		case <-deadline:
			w.Fatal("it is still running")
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// A silent connection is not waited for at all, and a body that never comes only until the timeout.
func listenOutlastsStalledConnections(w *workshop) {
	for timeout, text := range map[string]string{
		"1h": "", "50ms": "POST /marks HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{",
	} {
		s := w.listen("--shutdown-timeout", timeout)
		w.stall(s.url, text)
		s.awaitEnd(s.accept(`"id":"` + timeout + `"`))
		w.must(s.process.Process.Signal(syscall.SIGTERM))
		s.awaitLog(`"msg":"stopped"`)
		w.must(s.process.Wait())
	}
}

func listenStopsAtASecondSignal(w *workshop) {
	s := w.listen("--shutdown-timeout", "1h")
	s.accept(`"id":"hung","hang":true`)
	s.until("the first step", func() bool { return w.marks()["hung"] == 1 })
	w.must(s.process.Process.Signal(syscall.SIGTERM))
	s.awaitLog(`"msg":"stopping"`)
	w.signalAgain(s.process)
}

func servedStopsAtASecondSignal(t *testing.T, cache string) {
	s := newServedStore(t, cache, "probe").startServe("--max-cpu", "1h", "--shutdown-timeout", "1h")
	go s.send("POST", "", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"start_run","arguments":{"workflow_id":"probe","params":{"act":"spin"}}}}`)
	s.awaitLog("spinning")
	s.must(s.process.Process.Signal(syscall.SIGTERM))
	s.awaitLog(`"msg":"stopping"`)
	s.signalAgain(s.process)
}
