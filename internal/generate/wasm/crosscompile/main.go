// Command crosscompile compiles the wasm on stdin, and prints wazero's cache entry for it.
// Built with the generator's copy of wazero, it compiles for the processor that TARGET names.
package main

import (
	"context"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/tetratelabs/wazero"
)

func main() {
	if err := compile(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func compile(emptyFolder string) error {
	wasm, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	cache, err := wazero.NewCompilationCacheWithDir(emptyFolder)
	if err != nil {
		return err
	}
	// With one worker, the default, the code does not depend on how functions are shared out.
	ctx, config := context.Background(), wazero.NewRuntimeConfigCompiler().WithDebugInfoEnabled(false).WithCompilationCache(cache)
	if _, err := wazero.NewRuntimeWithConfig(ctx, config).CompileModule(ctx, wasm); err != nil {
		return err
	}
	files, err := filepath.Glob(filepath.Join(emptyFolder, "*", "*"))
	if err != nil {
		return err
	}
	entry, err := os.ReadFile(files[0])
	if err == nil {
		_, err = os.Stdout.Write(entry)
	}
	return err
}
