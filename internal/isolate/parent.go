package isolate

import (
	"context"
	"encoding/gob"
	"io"
	"os"
	"os/exec"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Child is the parent's handle on a child process. One goroutine uses it at a time.
type Child[In, Out any] struct {
	process  *exec.Cmd
	input    io.Closer
	requests *gob.Encoder
	replies  *gob.Decoder
}

// Start starts the child that Serve provides under a variable, with env as its further ones. The caller must Stop it.
func Start[In, Out any](variable string, memory policy.Size, env ...string) (*Child[In, Out], error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.Command(self)
	process.Env = append([]string{variable + "=" + memory.String(), "GOTRACEBACK=none"}, env...)
	stdin, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	return &Child[In, Out]{process: process, input: stdin, requests: gob.NewEncoder(stdin), replies: gob.NewDecoder(stdout)}, nil
}

// Exchange sends one request and waits for the answer, or kills the child when
// ctx ends. If it reports false, the child is dead or dying.
func (c *Child[In, Out]) Exchange(ctx context.Context, in In) (Out, bool) {
	spare := context.AfterFunc(ctx, func() { _ = c.process.Process.Kill() })
	var answer Out
	ok := c.requests.Encode(in) == nil && c.replies.Decode(&answer) == nil
	return answer, spare() && ok
}

// Stop ends the child and returns its exit status.
func (c *Child[In, Out]) Stop() int {
	_ = c.input.Close() // this ends one that a confined parent may not signal
	_ = c.process.Process.Kill()
	_ = c.process.Wait()
	return c.process.ProcessState.ExitCode()
}
