// Package mcphttp puts an MCP server on Streamable HTTP, behind checks of the token, the Host and the Origin.
package mcphttp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/palisade-dev/palisade/internal/httpserve"
)

const (
	sessionHeader = "Mcp-Session-Id"
	maxBatch      = 100
)

// Handler serves MCP on every path. Only a client that can ask its user a
// question gets a session, which carries the answer back. Other requests stand alone.
type Handler struct {
	access              Access
	stateless, stateful http.Handler
	sessions            *sessions
	stop                context.CancelFunc
}

// New must be called before the server has a session.
func New(server *mcp.Server, access Access) *Handler {
	transport := func(options mcp.StreamableHTTPOptions) http.Handler {
		options.MaxRequestBodyBytes = -1          // the HTTP server has the limit
		options.DisableLocalhostProtection = true // Access checks the Host, and knows the operator's names
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options)
	}
	stopping, stop := context.WithCancel(context.Background())
	server.AddSendingMiddleware(askUntil(stopping))
	return &Handler{
		access:    access,
		stateless: transport(mcp.StreamableHTTPOptions{Stateless: true}),
		stateful:  transport(mcp.StreamableHTTPOptions{SessionTimeout: 24 * time.Hour}),
		sessions:  &sessions{server: server, limit: maxSessions},
		stop:      stop,
	}
}

// WithdrawQuestions ends all waits for a person. A stopping server takes no requests, so no answer could arrive.
func (h *Handler) WithdrawQuestions() { h.stop() }

func askUntil(stopping context.Context) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method != "elicitation/create" {
				return next(ctx, method, request)
			}
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(stopping, cancel)()
			return next(ctx, method, request)
		}
	}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !h.access.admit(w, r) {
		return
	}
	switch {
	case r.Method == http.MethodPost:
		h.post(w, r)
	case r.Method == http.MethodDelete && r.Header.Get(sessionHeader) != "":
		h.stateful.ServeHTTP(w, r)
	default: // GET would open a stream, on which we have nothing to say
		w.Header().Set("Allow", http.MethodPost)
		httpserve.Refuse(w, http.StatusMethodNotAllowed, "Method Not Allowed")
	}
}

func (h *Handler) post(w http.ResponseWriter, r *http.Request) {
	body, status := httpserve.ReadBody(r)
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	r.Body = io.NopCloser(bytes.NewReader(body))
	accept := strings.ToLower(strings.Join(r.Header.Values("Accept"), ","))
	switch id := r.Header.Get(sessionHeader); {
	case status == http.StatusRequestEntityTooLarge:
		httpserve.Refuse(w, status, "Request body too large")
	case status != http.StatusOK:
		httpserve.Refuse(w, status, http.StatusText(status))
	case !json.Valid(body):
		httpserve.Refuse(w, http.StatusBadRequest, "Invalid JSON in request body")
	case !strings.Contains(accept, "application/json") || !strings.Contains(accept, "text/event-stream"):
		refuseRPC(w, http.StatusNotAcceptable, "Not Acceptable: Client must accept both application/json and text/event-stream")
	case batchSize(body) > maxBatch:
		refuseRPC(w, http.StatusBadRequest, "Bad Request: A batch holds at most 100 messages")
	case id != "":
		defer h.sessions.use(id)()
		h.stateful.ServeHTTP(w, r)
	case !offersElicitation(body):
		h.stateless.ServeHTTP(w, r)
	case !h.sessions.open(func() string { h.stateful.ServeHTTP(w, r); return w.Header().Get(sessionHeader) }):
		w.Header().Set("Retry-After", "5")
		refuseRPC(w, http.StatusServiceUnavailable, "Service Unavailable: Every session is busy")
	}
}

func batchSize(body []byte) int {
	var batch []json.RawMessage
	if body[0] != '[' || json.Unmarshal(body, &batch) != nil {
		return 0
	}
	return len(batch)
}

func offersElicitation(body []byte) bool {
	var message struct {
		Method string
		Params struct {
			Capabilities struct{ Elicitation *struct{} }
		}
	}
	return json.Unmarshal(body, &message) == nil && message.Method == "initialize" && message.Params.Capabilities.Elicitation != nil
}

func refuseRPC(w http.ResponseWriter, status int, message string) {
	httpserve.JSON(w, status, map[string]any{"jsonrpc": "2.0", "error": map[string]any{"code": -32000, "message": message}, "id": nil})
}
