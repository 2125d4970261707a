// Package mcpserver offers Realm's tools to assistants over MCP, on any transport.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/shelf"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
	"github.com/palisade-dev/palisade/store"
)

// Config is what a Server works with.
type Config struct {
	Runs    store.Store
	Program record.Program
	Limits  policy.Limits
	Version string
	// Load makes the engine of a stored definition, with its code. Run is nil for a
	// run that is yet to start. An assistant's workflow never comes here.
	Load func(ctx context.Context, definition []byte, run *record.Run) (loaded *engine.Engine, release func(), err error)
	// HandOver leaves auto steps and finalizers to workers, and a call waits WorkerWait for them.
	// Load is then asked only for new runs, and its engine must hand over too.
	HandOver   bool
	WorkerWait time.Duration
	// With HandOver, Admit gives pool.ErrFull if a workflow has no room for another run, and Wake sees to it that a run has a job.
	Admit func(ctx context.Context, workflowID string) error
	Wake  func(context.Context, record.Summary) error
	// MaxCreated is how many workflows that assistants made the store may hold.
	MaxCreated int
	// Pinned says that Load checks a run's context files, so it must hear of each different set.
	Pinned bool
	// RelayGates takes the assistant's word for what a person chose.
	RelayGates bool
	// RequireNonce refuses an agent step's answer or trace that has no writer_nonce.
	RequireNonce bool
	// RespondFlags are what `realm run respond` needs to act as this server does, quoted for a shell.
	RespondFlags []string
	// Log receives text for the operator.
	Log func(text string)
}

// Server holds the tools, and the code and runs that they have in hand.
type Server struct {
	config  Config
	mcp     *mcp.Server
	catalog catalog
	library library
	drivers drivers
	visits  shelf.Shelf[*seat] // of recent open runs, so that a call reads only what is new
	created quota

	// Steps run under life and not under their request, so that a client that
	// hangs up cuts no payment in half.
	life context.Context
	end  context.CancelCauseFunc

	// accepting ends when the server begins to stop.
	accepting     context.Context
	stopAccepting context.CancelFunc

	mu    sync.Mutex
	calls sync.WaitGroup
}

var errStopping = errors.New("The server is stopping. The run is stored, and can be continued.")

// New returns a server, which the caller must Shutdown.
func New(config Config) *Server {
	s := &Server{config: config}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.accepting, s.stopAccepting = context.WithCancel(context.Background())
	s.catalog = catalog{config: &s.config, plans: map[string]*plan{}}
	s.library = library{config: &s.config, loaded: map[codeKey]*code{}}
	s.drivers.init()
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "realm", Version: config.Version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, t := range tools() {
		s.mcp.AddTool(&mcp.Tool{
			Name: t.name, Description: t.description, InputSchema: t.arguments.schema(),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.readOnly},
		}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return s.handle(ctx, t, request), nil
		})
	}
	return s
}

// MCP returns what a transport connects to. It serves any number of sessions.
func (s *Server) MCP() *mcp.Server { return s.mcp }

// Shutdown refuses new calls, and lets the others finish until ctx ends. It then
// interrupts their steps, waits until that is stored, and releases all code.
func (s *Server) Shutdown(ctx context.Context) {
	s.mu.Lock()
	s.stopAccepting()
	s.mu.Unlock()
	defer context.AfterFunc(ctx, func() { s.end(errStopping) })()
	s.calls.Wait()
	s.end(errStopping)
	s.drivers.close()
	s.library.close()
}

func (s *Server) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.accepting.Err() != nil {
		return false
	}
	s.calls.Add(1)
	return true
}

// call is one use of a tool.
type call struct {
	*Server
	request *mcp.CallToolRequest
	args    jsonv.Value
	command string
	// waiting ends with the request. It covers only waits, and never a step.
	waiting context.Context
	visited *seat
	// These describe the run as last seen, if there is one.
	runVersion int
	runPhase   record.Phase
	runID      string
}

func (c *call) arg(name string) string { return c.args.Get(name).Text() }

func (c *call) saw(run *record.Run) {
	c.runID, c.runVersion, c.runPhase = run.ID, run.Version, run.Phase
}

// plainError is given as an MCP error result, and not in an envelope.
type plainError string

func (e plainError) Error() string { return string(e) }

func (s *Server) handle(ctx context.Context, t tool, request *mcp.CallToolRequest) (result *mcp.CallToolResult) {
	args, err := t.parse(request.Params.Arguments)
	if err != nil {
		return textResult(fmt.Sprintf("MCP error -32602: Input validation error: Invalid arguments for tool %s: %v", t.name, err), true)
	}
	c := &call{Server: s, request: request, args: args, command: t.name, waiting: ctx, runID: args.Get("run_id").Text()}
	if !s.enter() {
		return textResult(c.refusal(errStopping).String(), false)
	}
	defer s.calls.Done()
	defer func() {
		if fault := recover(); fault != nil {
			s.config.Log(fmt.Sprintf("realm met a fault of its own in %s: %v. Please report it, with these lines.\n%s", t.name, fault, debug.Stack()))
			result = textResult("Error: realm met a fault of its own. Its log has more.", true)
		}
	}()
	reply, err := t.run(c)
	c.endVisit(err)
	if asked, ok := errors.AsType[*question](err); ok {
		return asked.result
	} else if errors.As(err, new(plainError)) {
		return textResult("Error: "+err.Error(), true)
	} else if err != nil {
		reply = c.refusal(err)
	}
	return textResult(reply.String(), false)
}

func textResult(text string, isError bool) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: isError}
}
