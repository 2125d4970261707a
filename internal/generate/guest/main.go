// Command guest compiles the sandbox's TypeScript to QuickJS bytecode. Run it
// from the repository's root, through `make generate`.
//
// src/runtime/main.ts becomes the runtime, and the heap that it leaves. Each file under src/lib becomes one
// library, unless it or a folder above it starts with "_": those are parts.
// Arguments, if any, name the only libraries to build, such as node/fs.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/palisade-dev/palisade/sandbox"
)

const (
	guestFolder = "jsbridge/guest"
	runtimeName = "runtime"
)

func main() {
	log.SetFlags(0)
	if err := generate(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func generate(names []string) (err error) {
	if len(names) == 0 {
		if names, err = allNames(); err != nil {
			return err
		}
	}
	var failures []error
	for _, name := range names {
		if err := build(name); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(failures...)
}

func allNames() ([]string, error) {
	names := []string{runtimeName}
	err := fs.WalkDir(os.DirFS(guestFolder+"/src/lib"), ".", func(path string, _ fs.DirEntry, err error) error {
		name, isSource := strings.CutSuffix(path, ".ts")
		if isSource && !strings.HasSuffix(name, ".d") && !strings.Contains("/"+name, "/_") {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

func build(name string) error {
	entry, parameter := "src/lib/"+name+".ts", "require"
	if name == runtimeName {
		entry, parameter = "src/runtime/main.ts", "hostFunction"
	}
	body, err := bundle(entry)
	if err != nil {
		return err
	}
	source := fmt.Sprintf("(function (%s) { \"use strict\"; var module = { exports: {} };\n%s\nreturn module.exports; })", parameter, body)
	code, err := compile(sandbox.Script{Name: name, Source: source})
	if err == nil && name == runtimeName {
		err = writeBootHeap(code)
	}
	if err != nil {
		return err
	}
	path := filepath.Join(guestFolder, "bytecode", name+".qbc")
	if old, _ := os.ReadFile(path); bytes.Equal(old, code) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, code, 0o644)
}
