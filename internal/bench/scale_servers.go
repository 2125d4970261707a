package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// connection is a started MCP server, and a way to exchange one message with it.
type connection struct {
	server   *exec.Cmd
	exchange func(request []byte) (response []byte)
	hangUp   func()
	worker   *exec.Cmd // if the server has one
}

func overStdio(s *site) connection {
	server := s.command("mcp --gate-answers relayed")
	in, out := must(server.StdinPipe()), bufio.NewReader(must(server.StdoutPipe()))
	server.Stderr = os.Stderr
	check(server.Start())
	c := connection{server: server, exchange: func(request []byte) []byte {
		must(in.Write(append(request, '\n')))
		return must(out.ReadBytes('\n'))
	}, hangUp: func() { check(in.Close()) }}
	c.exchange([]byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`))
	return c
}

func overHTTP(s *site) connection {
	server := s.command("serve --dev --host 127.0.0.1 --port 0 --gate-answers relayed")
	url := "http://" + start(server)
	return connection{server: server, exchange: func(message []byte) []byte {
		request := must(http.NewRequest(http.MethodPost, url, bytes.NewReader(message)))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		response, err := http.DefaultClient.Do(request)
		check(err)
		defer func() { check(response.Body.Close()) }()
		body := must(io.ReadAll(response.Body))
		return body[max(0, bytes.IndexByte(body, '{')):]
	}, hangUp: func() {
		http.DefaultClient.CloseIdleConnections()
		check(server.Process.Signal(os.Interrupt))
	}}
}

func withWorker(s *site) connection {
	worker, c := s.worker(&listener{}, "--store", s.store, s.project()), overHTTP(s)
	hangUp := c.hangUp
	c.worker, c.hangUp = worker, func() {
		hangUp()
		check(worker.Process.Signal(os.Interrupt))
		check(worker.Wait())
	}
	return c
}

// start starts a server, and returns the address that it prints.
func start(server *exec.Cmd) string {
	lines := bufio.NewScanner(must(server.StdoutPipe()))
	server.Stderr = server.Stdout
	check(server.Start())
	address := awaitAddress(server, lines)
	go func() {
		for lines.Scan() {
			continue
		}
	}()
	return address
}

type envelope struct {
	RunID   string `json:"run_id"`
	Phase   string `json:"run_phase"`
	Status  string
	Actions []struct {
		Instruction struct {
			Tool   string
			Params map[string]any
		}
	} `json:"next_actions"`
}

func (c connection) call(tool string, arguments any) (reply envelope) {
	text := c.exchange(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, must(json.Marshal(arguments))))
	var response struct {
		Result struct{ Content [1]struct{ Text string } }
	}
	if json.Unmarshal(text, &response) != nil || json.Unmarshal([]byte(response.Result.Content[0].Text), &reply) != nil || reply.Status == "error" {
		c.hangUp()
		log.Fatalf("%s replied %.2000s", tool, text)
	}
	return reply
}

// assistant starts a run, and follows next_actions to its end. It sends a trace ahead of each answer.
func assistant(connect func(*site) connection) feature {
	return feature{"assistant", func(s *site) cost {
		params, began := json.RawMessage(readFile(filepath.Join(s.project(), "params.json"))), time.Now()
		c := connect(s)
		reply := c.call("start_run", map[string]any{"workflow_id": "scale", "params": params})
		for len(reply.Actions) > 0 {
			next := reply.Actions[0].Instruction
			switch next.Tool {
			case "execute_step":
				c.call("append_trace", map[string]any{"run_id": reply.RunID, "step_id": next.Params["command"], "entries": json.RawMessage(`[{"event":"counted"}]`)})
				next.Params["params"] = map[string]int{"n": 1}
			case "submit_human_response":
				next.Params["choice"] = "approve"
			}
			reply = c.call(next.Tool, next.Params)
		}
		reply = c.call("get_run_state", map[string]any{"run_id": reply.RunID, "include_steps": true})
		c.hangUp()
		check(c.server.Wait())
		if reply.Phase != completed {
			log.Fatalf("the assistant's run is %s", reply.Phase)
		}
		spent := costOf(c.server.ProcessState, began)
		if c.worker != nil {
			more := costOf(c.worker.ProcessState, began)
			spent.cpu, spent.memory = spent.cpu+more.cpu, spent.memory+more.memory
		}
		return spent
	}}
}

// webhook sends the project's params as one event, and waits for its run.
var webhook = feature{"listen", func(s *site) cost {
	workflow := readFile(filepath.Join(s.project(), "workflow.yaml"))
	defer s.write("workflow.yaml", workflow)
	s.write("workflow.yaml", workflow+"trigger:\n  type: webhook\n  auth: { mode: shared_secret, header: X-Secret, secret_from: BENCH_SECRET }\n"+
		"  dedup: false\n  params_map: { n: body.n, rows: body.rows }\n")
	began := time.Now()
	l := s.listen("--max-body-bytes", "16000000", s.project())
	l.send("scale", readFile(filepath.Join(s.project(), "params.json")), completed)
	l.stop()
	return costOf(l.command.ProcessState, began)
}}
