package mcpserver

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

// Each line that is not blank is a message or gets one error, and none ends the connection.
func FuzzLines(f *testing.F) {
	f.Add("\ufeff" + `{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\r\n\n{\n" + `{"id":"a\n"}` + "\n[]\n" + `{"jsonrpc":"2.0","id":1e999,"error":null}`)
	f.Fuzz(func(t *testing.T, input string) {
		var out strings.Builder
		c := &lineConn{in: bufio.NewReaderSize(strings.NewReader(input), 16), out: &out}
		unanswered := 0
		for line := range strings.Lines(input) {
			if strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")) != "" {
				unanswered++
			}
		}
		_, err := c.Read(t.Context())
		for ; err == nil; _, err = c.Read(t.Context()) {
			unanswered--
		}
		for line := range strings.Lines(out.String()) {
			var reply struct{ Error struct{ Code int } }
			if unanswered--; json.Unmarshal([]byte(line), &reply) != nil || reply.Error.Code == 0 {
				t.Fatalf("it wrote %q", line)
			}
		}
		if unanswered != 0 || !errors.Is(err, io.EOF) {
			t.Fatalf("%d lines are unaccounted for: %v", unanswered, err)
		}
	})
}
