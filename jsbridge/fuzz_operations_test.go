package jsbridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/testtree"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const private = "not-for-the-guest"

// A script is calls of the host, ended by callEnd. Each is a name and arguments,
// with argumentStart and a letter for the type before each argument.
const callEnd, argumentStart = "\x1e\n", "\x1f\t"

// A guest that has taken over its runtime can call any operation with anything. With no grant
// it must learn nothing private, change no file, and cause no fault in the host.
func FuzzOperations(f *testing.F) {
	f.Setenv("PRIVATE", private)
	seeds, err := os.ReadFile("testdata/uses.mjs")
	if err != nil {
		f.Fatal(err)
	}
	base := testtree.New(f, testtree.Files{
		"private/key": private, "project/.env": private, "project/link": "-> ../private", "project/data/own.txt": "own",
		"project/package.json": "{}", "project/lib.cjs": "exports.a = 1", "project/uses.mjs": string(seeds),
		"project/main.mjs": handlerSource("import uses from './uses.mjs'",
			`if (params.use === undefined) return { data: context.resources.script ?? uses.length }; await uses[params.use](); return {}`),
	})
	root, before := filepath.Join(base, "project"), describeTree(f, base)
	for _, script := range realScripts(f, loadOffline(f, root, policy.DefaultLimits()), root) {
		f.Add(script, uint8(0), uint8(0))
	}
	names := slices.Sorted(maps.Keys(operations()))
	for _, name := range names {
		f.Add(scriptOf(name, op.Args{"link/key", "data/own.txt", -1.0, []byte("bytes"), true}, root)+scriptOf(name, op.Args{1e300, []byte{}, 0.5}, root), uint8(0), uint8(0))
	}
	f.Add(scriptOf("crypt.scrypt", op.Args{nil, nil, 0.0, 16.0, 8.0, 1.0, 2e7}, root), uint8(0), uint8(0))
	limits := policy.DefaultLimits()
	limits.CPU, limits.Memory, limits.Output = time.Second, 32*policy.MiB, policy.MiB
	x := loadOffline(f, root, limits)

	f.Fuzz(func(t *testing.T, script string, argument, edge uint8) {
		in := &intruder{session: x.NewSession("run").(*session), script: withEdge(script, int(argument), int(edge)), root: root, names: names}
		defer in.session.Close()
		ctx, cancel := context.WithTimeout(broker.WithStandIn(t.Context(), echoServer{}), 2*time.Second)
		defer cancel()
		result, report, err := in.session.CallHandler(ctx, engine.HandlerCall{Handler: "h", Resources: in})
		in.examine("the attempt", result.Data.String(), err)
		for _, effect := range report.Effects {
			inProject := effect.Kind == policy.KindRead && !strings.Contains(effect.Target, "private/key")
			if effect.Outcome == policy.Allowed && effect.Kind != policy.KindNet && !inProject {
				t.Errorf("allowed: %+v", effect)
			}
		}
		for _, fault := range in.faults {
			t.Error(fault)
		}
		if after := describeTree(t, base); after != before {
			t.Fatalf("the files were:\n%s\nand are now:\n%s", before, after)
		}
	})
}

// withEdge replaces a script's nth argument, from 1, with a value that changing bytes seldom gives.
func withEdge(script string, n, edge int) string {
	edges := strings.Fields("u t s s{} snull s[null] b bx n0 n-1 n1 n0.5 nNaN n-Inf n2147483648 n1e300")
	if fields := strings.Split(script, argumentStart); n > 0 && n < len(fields) {
		_, next, _ := strings.Cut(fields[n], callEnd)
		if fields[n] = edges[edge%len(edges)]; next != "" {
			fields[n] += callEnd + next
		}
		return strings.Join(fields, argumentStart)
	}
	return script
}

// loadOffline loads root/main.mjs with no grant and no way to the network.
func loadOffline(t testing.TB, root string, limits policy.Limits) *Extensions {
	x, err := Load(t.Context(), offlineProject(t, root, limits), Options{Limits: limits})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.Close)
	// Later sessions start from the image, and so number their handles alike.
	first := x.NewSession("first")
	defer first.Close()
	_, _, _ = first.CallHandler(t.Context(), engine.HandlerCall{Handler: "h"})
	return x
}

func offlineProject(t testing.TB, root string, limits policy.Limits) *loader.Project {
	project, err := loader.LoadExtension(t.Context(), filepath.Join(root, "main.mjs"), loader.Options{Root: root, Limits: limits, Offline: true})
	if err != nil {
		t.Fatal(err)
	}
	return project
}

type echoServer struct{}

func (echoServer) Answer(request *http.Request, body []byte) (*http.Response, time.Duration, error) {
	reply := &http.Response{StatusCode: http.StatusOK, Header: request.Header.Clone(), ContentLength: -1, Body: io.NopCloser(strings.NewReader(string(body))), Request: request}
	if reply.Header.Get("Location") != "" {
		reply.StatusCode = http.StatusFound
	}
	return reply, 0, nil
}

func describeTree(t testing.TB, folder string) (description string) {
	if err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			description += fmt.Sprintln(path[len(folder):], info.Mode(), info.Size(), info.ModTime().UnixNano())
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return description
}

// realScripts returns what the runtime itself asks of the host for each function of uses.mjs.
func realScripts(t testing.TB, x *Extensions, root string) (scripts []string) {
	var script string
	table := operations()
	defer maps.Copy(table, maps.Clone(table))
	for name, operation := range table {
		table[name] = func(c op.Context, args op.Args) (sandbox.Value, error) {
			if name != "library.load" && name != "task.return" {
				script += scriptOf(name, args, root)
			}
			return operation(c, args)
		}
	}
	call := func(params ...jsonv.Field) float64 {
		s := x.NewSession("seed")
		defer s.Close()
		result, _, err := s.CallHandler(broker.WithStandIn(t.Context(), echoServer{}), engine.HandlerCall{Handler: "h", Params: jsonv.Object(params...)})
		if err != nil && !strings.Contains(err.Error(), "on purpose") {
			t.Fatalf("%v: %v", params, err)
		}
		count, _ := result.Data.AsNumber()
		return count
	}
	for use := range int(call()) {
		script = ""
		call(jsonv.F("use", jsonv.Int(use)))
		scripts = append(scripts, script)
	}
	return scripts
}

func scriptOf(name string, args op.Args, root string) string {
	for _, arg := range args {
		switch name += argumentStart; arg := arg.(type) {
		case string:
			name += "s" + strings.TrimPrefix(arg, root+"/")
		case []byte:
			name += "b" + string(arg)
		case float64:
			name += fmt.Sprint("n", arg)
		case bool:
			name += fmt.Sprint(arg)
		}
	}
	return name + callEnd
}

// intruder runs a script from within an attempt, when the code reads context.resources.
type intruder struct {
	session      *session
	script, root string
	names        []string
	faults       []string
}

func (*intruder) Names() []string { return nil }

func (in *intruder) Get(string) jsonv.Value {
	g, script := in.session.guest, in.script
	in.script = ""
	for line := range strings.SplitSeq(script, callEnd) {
		args := in.parse(line)
		if args == nil {
			continue
		}
		value, err := guarded(func() (sandbox.Value, error) { return g.Call(args) })
		if b := &g.task.background; err == nil && len(b.running) > 0 {
			select {
			case w := <-b.finished:
				b.remove(w)
				g.finish(w)
				in.examine(line, w.value, w.err)
			case <-time.After(5 * time.Millisecond): // it waits for a later call
			}
		}
		if in.examine(line, value, err); err != nil && !errors.As(err, new(sandbox.Throw)) {
			break // that stops a guest
		}
	}
	return jsonv.Null()
}

// parse returns nil for a call that could name a file outside the test's folder.
func (in *intruder) parse(line string) []sandbox.Value {
	fields := strings.Split(line, argumentStart)
	name := fields[0]
	if operations()[name] == nil {
		name = in.names[crc32.ChecksumIEEE([]byte(name))%uint32(len(in.names))]
	}
	onFiles := strings.HasPrefix(name, "disk.") || strings.HasPrefix(name, "module.")
	if line == "" || onFiles && strings.Count(line, "..") > 1 || name == "builtins.call" && strings.Contains(line, "filesystem") {
		return nil
	}
	args := []sandbox.Value{name}
	for i, field := range fields[1:] {
		var arg sandbox.Value
		switch text := field[min(1, len(field)):]; cmp.Or(field, "u")[0] {
		case 's':
			if arg = text; onFiles && i < 2 {
				arg = in.root + "/" + text
			}
		case 'b':
			arg = []byte(text)
		case 'n':
			arg, _ = strconv.ParseFloat(text, 64)
		case 't', 'f':
			arg = field[0] == 't'
		}
		args = append(args, arg)
	}
	return args
}

func (in *intruder) examine(call string, value sandbox.Value, err error) {
	var text string
	fault := func(what string) {
		in.faults = append(in.faults, fmt.Sprintf("%.300q %s: %.300q, %v", call, what, text, err))
	}
	switch value := value.(type) {
	case nil, bool, int, float64, sandbox.Bytecode, sandbox.Module:
	case sandbox.CodeUnits:
		text = string(value.Data)
	case sandbox.Script:
		text = value.Source
	case string, []byte, jsonv.Value:
		text = fmt.Sprintf("%s", value)
	case sandbox.JSON:
		if text = string(value); err == nil && !json.Valid([]byte(text)) {
			fault("gives broken JSON")
		}
	default:
		if err == nil {
			fault(fmt.Sprintf("gives a %T, which cannot cross", value))
		}
	}
	switch said := fmt.Sprint(text, err); {
	case strings.Contains(said, private):
		fault("leaks")
	case strings.Contains(said, "a fault of its own"), strings.Contains(said, "runtime error"):
		fault("causes a fault")
	case policy.Size(len(text)) > in.session.extensions.options.Limits.Memory:
		fault("gives more than the guest may hold")
	}
}
