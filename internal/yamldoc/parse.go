// Package yamldoc reads one YAML document as js-yaml 4 does, into JSON values
// with positions. Its work is bounded, whatever the input.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/palisade-dev/palisade/loader/diag"
)

// The limits on a document. All but the first count what aliases expand to.
const (
	MaxFileBytes = 16 << 20
	MaxTextBytes = 32 << 20
	MaxValues    = 1_000_000
	MaxDepth     = 200
)

// The parser's memory follows the count of values, which only punctuation can start, and not the
// file's size. So a file of more than denseBytes may have no more of that than one of this size can use.
const (
	denseBytes = 4 << 20
	maxMarks   = denseBytes / 2
	marks      = ",:-?[{#"
)

func countMarks(data []byte) (count int) {
	for _, mark := range []byte(marks) {
		count += bytes.Count(data, []byte{mark})
	}
	return count
}

// Error says where and why a file is not a usable document.
type Error struct {
	Position diag.Position
	Reason   string
}

func (e *Error) Error() string {
	if e.Position.Line == 0 {
		return e.Reason
	}
	return fmt.Sprintf("%s (%d:%d)", e.Reason, e.Position.Line, e.Position.Column)
}

// Parse reads data. A file with no document gives a Node with a missing value.
// Every error is an *Error.
func Parse(data []byte) (Node, error) { return parse(data, resolvePlain) }

// ParseKeepingDates is Parse for data, where an unquoted date or time stays the text that was typed.
func ParseKeepingDates(data []byte) (Node, error) { return parse(data, resolveUndated) }

func parse(data []byte, plain resolver) (Node, error) {
	if len(data) > MaxFileBytes {
		return Node{}, &Error{Reason: fmt.Sprintf("the file is larger than the limit of %d MiB", MaxFileBytes>>20)}
	}
	if len(data) > denseBytes && countMarks(data) > maxMarks {
		return Node{}, &Error{Reason: fmt.Sprintf("the file is larger than %d MiB, and has more than the limit of %d of the characters %s", denseBytes>>20, maxMarks, marks)}
	}
	text, err := DecodeText(data)
	if err != nil {
		return Node{}, err
	}
	if text, err = adapt(text); err != nil {
		return Node{}, err
	}
	root, err := parseOne(text)
	if root == nil {
		return Node{}, err
	}
	c := converter{plain: plain, anchors: map[*yaml.Node]*anchored{}}
	return c.convert(root, 0)
}

func parseOne(text string) (root *yaml.Node, err error) {
	// yaml.v3 turns only the failures that it expects into errors.
	defer func() {
		if p := recover(); p != nil {
			root, err = nil, &Error{Reason: fmt.Sprint("the parser gave up: ", p)}
		}
	}()
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(decoder, err, text)
		case root != nil:
			return nil, errorAt(&doc, "expected a single document in the stream, but found more")
		}
		root = doc.Content[0]
	}
}

// syntaxError reads the place of a failure from the decoder's private state.
// The error's own text has no column, and its line is often that of the
// enclosing block, one too low, or absent.
func syntaxError(decoder *yaml.Decoder, err error, text string) *Error {
	outer := reflect.ValueOf(decoder).Elem().FieldByName("parser").Elem()
	state := outer.FieldByName("parser")
	reason, context := state.FieldByName("problem").String(), state.FieldByName("context").String()
	at, opened := markPosition(state.FieldByName("problem_mark")), markPosition(state.FieldByName("context_mark"))
	switch {
	case reason == "": // an alias without an anchor
		return &Error{markPosition(outer.FieldByName("event").FieldByName("start_mark")), strings.TrimPrefix(err.Error(), "yaml: ")}
	case reason == "control characters are not allowed":
		at = positionAfter(text[:state.FieldByName("problem_offset").Int()])
	case reason == "found unexpected end of stream":
		at, reason = opened, "a quoted text is never closed"
	case reason == "could not find expected ':'":
		at = opened
	case reason == "mapping values are not allowed in this context":
		reason = "bad indentation of a mapping entry, or an unquoted ': ' in a value"
	case context != "" && opened.Line != at.Line:
		reason += fmt.Sprintf(" %s that starts at line %d", context, opened.Line)
	}
	return &Error{at, reason + likelyCause(text, at.Line)}
}

// likelyCause names what pasting or an editor left at a syntax error, and is hard to see.
func likelyCause(text string, line int) string {
	var previous, current string
	for next := range strings.Lines(text) {
		if previous, current, line = current, next, line-1; line <= 0 {
			break
		}
	}
	switch {
	case strings.HasPrefix(strings.TrimLeft(current, " "), "\t"):
		return "; indent with spaces, not tabs"
	case strings.HasPrefix(current, "```"):
		return "; remove the Markdown fence"
	case strings.Contains(previous+current, "\u00a0"):
		return "; this line or the one before has a no-break space, which YAML does not take for a space"
	}
	return ""
}

func markPosition(mark reflect.Value) diag.Position {
	return diag.Position{Line: int(mark.FieldByName("line").Int()) + 1, Column: int(mark.FieldByName("column").Int()) + 1}
}

func errorAt(n *yaml.Node, format string, args ...any) error {
	return &Error{diag.Position{Line: n.Line, Column: n.Column}, fmt.Sprintf(format, args...)}
}
