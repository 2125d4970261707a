// Package toolserver gives agent steps the tools of a workflow's mcp_servers.
// The servers are programs outside the sandbox, which only the broker starts.
package toolserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/model"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Servers are one run's tool servers. They serve one step at a time.
//
// Each start and call is an effect. To learn of them, pass contexts from broker.Gather.
type Servers struct {
	Project *loader.Project
	Limits  policy.Limits
	RunID   string
	// Log receives each line that a server prints, from any goroutine. It is untrusted text.
	Log func(server, line string)

	running map[string]*server
}

// Toolbox starts the servers that a step needs, and returns its tools, or nil
// if it has none. Unless ctx has ended, its error is an *engine.Error.
func (s *Servers) Toolbox(ctx context.Context, step *workflow.Step) (*model.Toolbox, error) {
	if len(step.Tools) == 0 {
		return nil, nil
	}
	attempt := broker.Attempt{RunID: s.RunID, Step: step.Name}
	offered, err := s.offered(ctx, attempt, step.Tools)
	if err != nil {
		return nil, err
	}
	box := &model.Toolbox{MaxCalls: step.MaxToolCalls, MaxFanOut: step.MaxFanOut, Timeout: time.Duration(step.ToolTimeoutSeconds) * time.Second}
	chosen := map[string]model.Tool{}
	for _, id := range step.Tools {
		serverID, name, _ := strings.Cut(id, ":")
		tool, found := offered[serverID][name]
		switch earlier, taken := chosen[name]; {
		case !found:
			return nil, failure("MCP_TOOL_NOT_FOUND", "Step '%s' declares tool '%s' which is not exposed by MCP server '%s'.%s",
				step.Name, id, serverID, listing(offered[serverID]))
		case !taken:
			chosen[name], box.Tools = tool, append(box.Tools, tool)
		case earlier.Server != serverID:
			return nil, failure("MCP_TOOL_NAME_COLLISION", "Step '%s' declares both '%s' and '%s', which a model would know by the same name.",
				step.Name, earlier.ID(), id)
		}
	}
	box.Execute = func(ctx context.Context, tool model.Tool, args jsonv.Value) (string, error) {
		scope := s.Project.Broker.Begin(ctx, attempt)
		defer scope.End()
		text := args.Or(jsonv.Object()).String()
		return scope.CallTool(tool.ID(), len(text), func() (string, error) { return s.running[tool.Server].call(ctx, tool.Name, text) })
	}
	return box, nil
}

// offered returns the tools of the servers that ids name, by server and name.
// It tries them all, so that one message has every missing flag.
func (s *Servers) offered(ctx context.Context, attempt broker.Attempt, ids []string) (map[string]map[string]model.Tool, error) {
	offered := map[string]map[string]model.Tool{}
	var problems []string
	for _, config := range s.Project.Workflow.MCPServers {
		if !slices.ContainsFunc(ids, func(id string) bool { return strings.HasPrefix(id, config.ID+":") }) {
			continue
		}
		tools, err := s.toolsOf(ctx, attempt, config)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			problems = append(problems, fmt.Sprintf("MCP server '%s': %v", config.ID, err))
		}
		offered[config.ID] = tools
	}
	if len(problems) > 0 {
		return nil, failure("MCP_CONNECTION_FAILED", "%s", strings.Join(problems, "\n"))
	}
	return offered, nil
}

func (s *Servers) toolsOf(ctx context.Context, attempt broker.Attempt, config workflow.MCPServer) (map[string]model.Tool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTime, errors.New("it did not answer within "+startTime.String()))
	defer cancel()
	// One that ended during an earlier step starts again.
	if s.running[config.ID] == nil || s.running[config.ID].wire.broken() != nil {
		if err := s.start(ctx, attempt, config); err != nil {
			return nil, err
		}
	}
	tools, err := s.running[config.ID].list(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing its tools failed: %w", err)
	}
	return tools, nil
}

func (s *Servers) start(ctx context.Context, attempt broker.Attempt, config workflow.MCPServer) error {
	if ended := s.running[config.ID]; ended != nil {
		ended.close()
		delete(s.running, config.ID)
	}
	scope := s.Project.Broker.Begin(ctx, attempt)
	process, err := scope.Start(s.Project.ServerCommand(config))
	if scope.End(); err != nil {
		return err
	}
	started, err := connect(ctx, config.ID, process, s.Limits, func(line string) { s.Log(config.ID, line) })
	if err != nil {
		return fmt.Errorf("connection failed: %w", err)
	}
	if s.running == nil {
		s.running = map[string]*server{}
	}
	s.running[config.ID] = started
	return nil
}

// Close ends every server and its children.
func (s *Servers) Close() {
	var closing sync.WaitGroup
	for _, running := range s.running {
		closing.Go(running.close)
	}
	closing.Wait()
	s.running = nil
}

func failure(code, format string, args ...any) error {
	return &engine.Error{Message: fmt.Sprintf(format, args...), Code: code, Category: "ENGINE", AgentAction: engine.ActionStop}
}

func listing(tools map[string]model.Tool) string {
	const most = 20
	names := slices.Sorted(maps.Keys(tools))
	switch {
	case len(names) == 0:
		return " It has no tools."
	case len(names) > most:
		names = append(names[:most], "…")
	}
	return " It has: " + cut(strings.Join(names, ", ")) + "."
}
