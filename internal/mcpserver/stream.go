package mcpserver

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lastReplies is how long a stopped server waits for its client to take them.
const lastReplies = time.Second

// ServeStream serves one client until its input or ctx ends, and then shuts the
// server down. Calls under way have grace to finish, and get their replies.
func (s *Server) ServeStream(ctx context.Context, in io.Reader, out io.Writer, grace time.Duration) (err error) {
	detached := context.WithoutCancel(ctx)
	conn := &patientConn{
		Connection: &lineConn{in: bufio.NewReader(in), out: out}, owed: map[jsonrpc.ID]bool{},
		replied: make(chan struct{}, 1), ended: make(chan error, 1), released: make(chan struct{}),
	}
	defer close(conn.released)
	if _, err := s.mcp.Connect(detached, conn, nil); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case err = <-conn.ended:
	}
	patience, cancel := context.WithTimeout(detached, grace)
	defer cancel()
	if err != nil { // what was read may not have reached its tool yet
		conn.awaitReplies(patience.Done())
	}
	s.Shutdown(patience)
	flush, cancel := context.WithTimeout(detached, lastReplies)
	defer cancel()
	conn.awaitReplies(flush.Done())
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("The connection to the client broke: %w", err)
}

// patientConn keeps the end of input from the SDK, which would drop the replies that are still owed.
type patientConn struct {
	mcp.Connection
	ended             chan error
	replied, released chan struct{}

	mu   sync.Mutex
	owed map[jsonrpc.ID]bool
}

func (c *patientConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *patientConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if err != nil {
		c.ended <- err
		<-c.released
	} else if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.mu.Lock()
		c.owed[request.ID] = true
		c.mu.Unlock()
	}
	return message, err
}

func (c *patientConn) Write(ctx context.Context, message jsonrpc.Message) error {
	err := c.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		c.mu.Lock()
		delete(c.owed, response.ID)
		c.mu.Unlock()
		select {
		case c.replied <- struct{}{}:
		default:
		}
	}
	return err
}

func (c *patientConn) awaitReplies(giveUp <-chan struct{}) {
	for {
		c.mu.Lock()
		owed := len(c.owed)
		c.mu.Unlock()
		if owed == 0 {
			return
		}
		select {
		case <-c.replied:
		case <-giveUp:
			return
		}
	}
}
