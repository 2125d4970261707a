package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestListenOverTLS(t *testing.T) {
	w := newHookShop(t, "  mark: { description: Mark., execution: auto, handler: mark }\n")
	both, client := w.certificate()
	s := w.listen("--tls-cert", both, "--tls-key", both)
	if status, reply, _ := s.deliver(`"id":"clear"`); status == http.StatusAccepted {
		t.Errorf("a delivery in clear was taken: %s", reply)
	}
	s.url, s.client = strings.Replace(s.url, "http:", "https:", 1), client
	s.awaitEnd(s.accept(`"id":"sealed"`))
	if marks := w.marks(); len(marks) != 1 || marks["sealed"] != 1 {
		t.Errorf("the marks are %v", marks)
	}
}

func TestAConnectionPastTheCapWaitsForAPlace(t *testing.T) {
	const limit = 1024
	s := newServedStore(t, t.TempDir()).startServe()
	address := strings.Trim(strings.TrimPrefix(s.url, "http://"), "/")
	ask := func() net.Conn {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		s.must(err)
		t.Cleanup(func() { _ = conn.Close() })
		_, err = io.WriteString(conn, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
		s.must(err)
		return conn
	}
	answered := func(conn net.Conn, within time.Duration) bool {
		s.must(conn.SetReadDeadline(time.Now().Add(within)))
		line, _ := bufio.NewReader(conn).ReadString('\n')
		return strings.HasPrefix(line, "HTTP/1.1 200")
	}
	var held net.Conn
	for i := range limit {
		if held = ask(); !answered(held, time.Minute) {
			t.Fatalf("connection %d got no answer", i+1)
		}
	}
	extra := ask()
	if answered(extra, 300*time.Millisecond) {
		t.Fatal("a connection past the cap was served")
	}
	if s.must(held.Close()); !answered(extra, time.Minute) {
		t.Fatal("a free place was not given to the connection that waited")
	}
	s.stop()
}
