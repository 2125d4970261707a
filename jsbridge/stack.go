package jsbridge

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

const (
	framePrefix = "    at "
	// How much of a stack a record keeps.
	maxFrames      = 10
	maxFrameLength = 1024
)

// maxRawFrames is how many frames the guest's currentFrames gives.
const maxRawFrames = 32

// rawFrames returns the guest's present stack, as the engine writes it.
func (g *guest) rawFrames() []string {
	raw, _ := g.instance.Call("stack")
	return slices.Collect(strings.Lines(op.Args{raw}.String(0)))
}

// locateStack rewrites the engine's frames for error.stack.
func (g *guest) locateStack(args op.Args) (sandbox.Value, error) {
	var stack strings.Builder
	for line := range strings.Lines(args.String(0)) {
		if frame, ok := g.locate(line); ok {
			stack.WriteString("\n" + framePrefix + frame.String())
		}
	}
	return stack.String(), nil
}

// framesOf returns the project's frames in a stack as the engine wrote it.
func (g *guest) framesOf(raw string) []string {
	located, _ := g.locateStack(op.Args{raw})
	return framesIn(located.(string))
}

// framesIn returns the first frames of an error.stack, each once in a row.
func framesIn(stack string) (frames []string) {
	for line := range strings.Lines(stack) {
		frame, isFrame := strings.CutPrefix(strings.TrimSuffix(line, "\n"), framePrefix)
		if !isFrame || len(frame) > maxFrameLength || (len(frames) > 0 && frames[len(frames)-1] == frame) {
			continue
		}
		if frames = append(frames, frame); len(frames) == maxFrames {
			break
		}
	}
	return frames
}

// locate moves a frame, "at name (file:line:column)" or "at file:line:column",
// to its place in the file as written. Frames outside the project's code are dropped.
func (g *guest) locate(text string) (frame, bool) {
	text = strings.TrimPrefix(strings.TrimSuffix(text, "\n"), framePrefix)
	text, column := cutNumber(strings.TrimSuffix(text, ")"))
	text, line := cutNumber(text)
	name, module := "", g.project.Graph.Module(text)
	// Either the name or the path may hold a parenthesis.
	for at := 0; module == nil; {
		next := strings.Index(text[at:], " (")
		if next < 0 || at > maxFrameLength {
			return frame{}, false
		}
		name = text[:at+next]
		at += next + len(" (")
		module = g.project.Graph.Module(text[at:])
	}
	if module.Format == modules.CommonJS && line == 1 {
		column = max(1, column-len(commonJSPrefix))
	}
	line, column = module.Position(line, column)
	return frame{name, module.Path, line, column}, true
}

type frame struct {
	function, path string
	line, column   int
}

func (f frame) inPackage() bool { return strings.Contains(filepath.ToSlash(f.path), "/node_modules/") }

func (f frame) String() string {
	place := fmt.Sprintf("%s:%d:%d", f.path, f.line, f.column)
	if f.function == "" || f.function == "<anonymous>" {
		return place
	}
	return f.function + " (" + place + ")"
}

func cutNumber(text string) (string, int) {
	colon := strings.LastIndexByte(text, ':')
	if number, err := strconv.Atoi(text[colon+1:]); err == nil && colon >= 0 {
		return text[:colon], number
	}
	return text, 0
}
