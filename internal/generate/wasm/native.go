package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/palisade-dev/palisade/internal/quickjs/native"
)

// wazero compiles only for the processor that it runs on, with all of that one's
// features. These edits to a scratch copy make it compile for $TARGET with none,
// so the output is the same on every machine and runs on every one.
var retargeting = []struct{ file, old, new string }{
	{"isa_" + runtime.GOARCH + ".go", "func newMachine()", "func hostMachine()"},
	{"frontend/lower.go", "runtime.GOARCH", `os.Getenv("TARGET")`},
	{"frontend/lower.go", `"runtime"`, `"os"`},
	{"backend/isa/amd64/machine.go", "platform.CpuFeatures,", "platform.CpuFeatureAmd64SSE4_1,"},
	// wazero packs spilled values with no regard to alignment. At an unlucky call depth, storing
	// one that every bytecode uses then makes a JavaScript function three times slower.
	{"backend/isa/amd64/machine.go", "offset = m.spillSlotSize\n", "m.spillSlotSize += -m.spillSlotSize & (int64(size) - 1)\noffset = m.spillSlotSize\n"},
}

const targetMachine = `package wazevo

import (
	"os"

	"github.com/tetratelabs/wazero/internal/engine/wazevo/backend"
	"github.com/tetratelabs/wazero/internal/engine/wazevo/backend/isa/amd64"
	"github.com/tetratelabs/wazero/internal/engine/wazevo/backend/isa/arm64"
)

func newMachine() backend.Machine {
	return map[string]func() backend.Machine{"amd64": amd64.NewBackend, "arm64": arm64.NewBackend}[os.Getenv("TARGET")]()
}
`

// writeMachineCode compiles wasm for each processor that wazero supports.
func writeMachineCode(wasm []byte) (err error) {
	scratch, err := os.MkdirTemp("", "realm-generate-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	compiler, err := buildCrossCompiler(scratch)
	if err != nil {
		return err
	}
	for _, target := range []string{"amd64", "arm64"} {
		command := exec.Command(compiler, filepath.Join(scratch, target))
		command.Env, command.Stdin = []string{"TARGET=" + target}, bytes.NewReader(wasm)
		entry, err := output(command)
		if err != nil {
			return err
		}
		code := append(native.Label(wasm), entry...)
		if err := os.WriteFile("internal/quickjs/native/"+target+".bin", code, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func buildCrossCompiler(scratch string) (path string, err error) {
	source, err := output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", native.WazeroModule))
	if err != nil {
		return "", err
	}
	copied, modFile, path := filepath.Join(scratch, "wazero"), filepath.Join(scratch, "go.mod"), filepath.Join(scratch, "crosscompile")
	wazevo := filepath.Join(copied, "internal/engine/wazevo")
	err = errors.Join(
		os.CopyFS(copied, withoutTestData{os.DirFS(string(bytes.TrimSpace(source)))}),
		os.WriteFile(filepath.Join(wazevo, "target.go"), []byte(targetMachine), 0o644),
		copyEdited("go.mod", modFile, "\nrequire", fmt.Sprintf("\nreplace %s => %q\nrequire", native.WazeroModule, copied)),
		copyEdited("go.sum", filepath.Join(scratch, "go.sum"), "", ""),
	)
	for _, edit := range retargeting {
		file := filepath.Join(wazevo, edit.file)
		err = errors.Join(err, copyEdited(file, file, edit.old, edit.new))
	}
	if err == nil {
		_, err = output(exec.Command("go", "build", "-trimpath", "-modfile", modFile, "-o", path, "./internal/generate/wasm/crosscompile"))
	}
	return path, err
}

func copyEdited(from, to, old, replacement string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	} else if !bytes.Contains(text, []byte(old)) {
		return fmt.Errorf("%s no longer contains %q", from, old)
	}
	return os.WriteFile(to, []byte(strings.Replace(string(text), old, replacement, 1)), 0o644)
}

func output(command *exec.Cmd) ([]byte, error) {
	command.Stderr = os.Stderr
	return command.Output()
}

// withoutTestData hides nine tenths of wazero's bytes.
type withoutTestData struct{ fs.FS }

func (w withoutTestData) ReadDir(name string) ([]fs.DirEntry, error) {
	if filepath.Base(name) == "testdata" {
		return nil, nil
	}
	return fs.ReadDir(w.FS, name)
}
