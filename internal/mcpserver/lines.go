package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// lineConn carries one message a line. The SDK's own connection ends at the first line that is not one.
type lineConn struct {
	in *bufio.Reader

	mu  sync.Mutex
	out io.Writer
}

func (*lineConn) SessionID() string { return "" }
func (*lineConn) Close() error      { return nil }

// Read answers each line that is no message with an error, and goes on.
func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, tooLong, err := c.readLine()
		switch {
		case err != nil:
		case tooLong:
			err = c.reject(nil, jsonrpc.CodeInvalidRequest, "Invalid Request: a line holds at most 16 MiB")
		case len(line) == 0:
		case !json.Valid(line):
			err = c.reject(nil, jsonrpc.CodeParseError, "Parse error: each line must be one JSON value, in UTF-8")
		default:
			message, invalid := jsonrpc.DecodeMessage(line)
			if invalid == nil {
				return message, nil
			}
			err = c.reject(line, jsonrpc.CodeInvalidRequest, "Invalid Request: each line must be one JSON-RPC 2.0 message")
		}
		if err != nil {
			return nil, err
		}
	}
}

func (c *lineConn) readLine() (line []byte, tooLong bool, err error) {
	for {
		part, err := c.in.ReadSlice('\n')
		if tooLong = tooLong || len(line)+len(part) > mcp.DefaultMaxLineLength; !tooLong {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil && len(line) == 0:
			return nil, false, err
		default: // a last line needs no line end
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), tooLong, nil
		}
	}
}

// reject names the request if it can, so that a client does not wait for ever.
func (c *lineConn) reject(request []byte, code int, message string) error {
	parsed, _ := jsonv.Parse(string(request))
	id := parsed.Get("id")
	if id.Kind() != jsonv.KindString && id.Kind() != jsonv.KindNumber {
		id = jsonv.Null()
	}
	return c.writeLine(jsonv.Object(text("jsonrpc", "2.0"), jsonv.F("id", id), nested("error", number("code", code), text("message", message))).AppendJSON(nil))
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.writeLine(line)
}

func (c *lineConn) writeLine(line []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := c.out.Write(append(line, '\n'))
	return err
}
