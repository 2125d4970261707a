package mcpserver

import (
	"context"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/store"
)

// Whatever an assistant sends, it gets a reply, the operator hears of no fault, and no step starts past an unanswered gate.
func FuzzTools(f *testing.F) {
	definition := must(workflow.Load("workflow.yaml", workflow.Options{ReadFile: func(path string) ([]byte, error) {
		if !strings.HasSuffix(path, ".yaml") {
			return nil, fs.ErrNotExist
		}
		return []byte(`{id: w, name: W, version: 1, steps: {
			ask: {description: d, execution: agent, trust: human_confirmed, input_schema: {type: object, required: [n]}},
			pay: {description: d, execution: auto, depends_on: [ask]}}}`), nil
	}}))
	const answer = `execute_step {"run_id":"RUN","command":"ask","params":{"n":1,"_debug":"x"},"trace":[{"event":"e","data":{"a":1}}],"writer_nonce":"n"}` + "\n"
	f.Add(`append_trace {"run_id":"RUN","step_id":"ask","entries":[{"event":"e","timestamp":"t"}]}` + "\n" + answer + `get_run_state {"run_id":"RUN","include_steps":true}`)
	f.Add(answer + `submit_human_response {"run_id":"RUN","gate_id":"GATE","choice":"approve"}` + "\n" + `execute_step {"run_id":"RUN","command":"pay"}` + "\n" + `advance_run {"run_id":"RUN"}`)
	f.Add(`start_run_batch {"workflow_id":"w","max_items":2,"items":[{"params":{},"idempotency_key":"k"}],"on_terminal_match":"rerun"}` + "\n" + `abandon_run {"run_id":"RUN","reason":"r"}`)
	f.Add(`create_workflow {"steps":[{"id":"a","description":"d"},{"id":"b","description":"d","depends_on":["a"],"input_schema":{"type":"object"},"llm_timeout_seconds":1}],"metadata":{"name":"n"}}` +
		"\nlist_workflows {}\n" + `get_workflow_protocol {"workflow_id":"w"}`)
	f.Fuzz(func(t *testing.T, calls string) {
		runs := store.NewFile(filepath.Join(t.TempDir(), "runs.bolt"), store.DefaultPatience)
		defer runs.Close()
		must(runs.RegisterIfAbsent(t.Context(), "w", definition.Stored().AppendJSON(nil)))
		e := engine.New(engine.Config{Store: runs, Definition: definition})
		d := must(e.Start(t.Context(), engine.StartOptions{ID: "RUN"}))
		server := New(Config{Runs: runs, MaxCreated: 9, Log: func(text string) { t.Error(text) }, Load: func(context.Context, []byte, *record.Run) (*engine.Engine, func(), error) {
			return e, func() {}, nil
		}})
		defer server.Shutdown(t.Context())
		ours, theirs := mcp.NewInMemoryTransports()
		must(server.MCP().Connect(t.Context(), theirs, nil))
		client := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), ours, nil))
		defer func() { _ = client.Close() }()
		for line := range strings.Lines(calls) {
			if gate := d.Record().PendingGate; gate != nil {
				line = strings.ReplaceAll(line, "GATE", gate.ID)
			}
			name, arguments, _ := strings.Cut(line, " ")
			if !json.Valid([]byte(arguments)) {
				continue
			}
			result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
			if err == nil && !result.IsError {
				must(jsonv.Parse(result.Content[0].(*mcp.TextContent).Text))
			}
			if _, err := d.Look(t.Context()); err != nil || len(d.Record().Completed) > 0 {
				t.Fatalf("after %s, %v have completed: %v", line, d.Record().Completed, err)
			}
		}
	})
}
