package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/teststore"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestACallCostsNoMoreInALargerRun(t *testing.T) {
	const steps = maxOffered + 10
	source := "id: wide\nname: Wide\nversion: 1\nsteps:\n"
	for i := range steps {
		source += fmt.Sprintf("  s%d: { description: Answer., execution: agent }\n", i)
	}
	definition := must(workflow.Load("workflow.yaml", workflow.Options{ReadFile: func(path string) ([]byte, error) {
		if !strings.HasSuffix(path, ".yaml") {
			return nil, fs.ErrNotExist
		}
		return []byte(source), nil
	}}))
	runs := teststore.Counting(t)
	must(runs.RegisterIfAbsent(t.Context(), "wide", definition.Stored().AppendJSON(nil)))
	server := New(Config{Runs: runs, Log: func(text string) { t.Error(text) }, Load: func(context.Context, []byte, *record.Run) (*engine.Engine, func(), error) {
		return engine.New(engine.Config{Store: runs, Definition: definition}), func() {}, nil
	}})
	defer server.Shutdown(t.Context())
	ours, theirs := mcp.NewInMemoryTransports()
	must(server.MCP().Connect(t.Context(), theirs, nil))
	client := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), ours, nil))
	defer func() { _ = client.Close() }()
	call := func(tool, format string, args ...any) jsonv.Value {
		result := must(client.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(format, args...))}))
		return must(jsonv.Parse(result.Content[0].(*mcp.TextContent).Text))
	}

	reply := call("start_run", `{"workflow_id":"wide"}`)
	id := reply.Get("run_id")
	for i := range steps {
		left, offered := steps-i, reply.Get("next_actions").Items()
		if len(offered) != min(left, maxOffered) || reply.Get("more_actions").Truthy() != (left > maxOffered) ||
			offered[0].Lookup("instruction", "params", "command").Text() != fmt.Sprint("s", i) {
			t.Fatalf("with %d steps left: %s", left, reply)
		}
		if state := call("get_run_state", `{"run_id":%s}`, id); len(state.Get("next_actions").Items()) != left {
			t.Fatalf("with %d steps left, the state is %s", left, state)
		}
		call("append_trace", `{"run_id":%s,"step_id":"s%d","entries":[{"event":"looked"}]}`, id, i)
		if reply = call("execute_step", `{"run_id":%s,"command":"s%d"}`, id, i); reply.Get("adopted_anonymous").String() != "1" {
			t.Fatal(reply)
		}
	}
	if written := 2*steps + 1; reply.Get("run_phase").Text() != "completed" || runs.Read > written {
		t.Errorf("%d changes were written and %d read, to end in %s", written, runs.Read, reply)
	}
}
