// Command wasm rebuilds the embedded JavaScript engine from its npm package, and its machine code.
// Run it from the repository's root, through `make generate`.
package main

import (
	"log"
	"os"

	"github.com/palisade-dev/palisade/internal/quickjs/meter"
)

func main() {
	upstream, err := os.ReadFile("jsbridge/guest/node_modules/quickjs-wasi/quickjs.wasm")
	if err != nil {
		log.Fatal(err)
	}
	wasm, err := meter.Rewrite(upstream, true)
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile("internal/quickjs/quickjs.wasm", wasm, 0o644); err != nil {
		log.Fatal(err)
	}
	if err := writeMachineCode(wasm); err != nil {
		log.Fatal(err)
	}
}
