package jsbridge

import (
	"embed"
	"fmt"
	"strings"

	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

// bytecode is guest/src, compiled by `make generate`.
//
//go:embed guest/bytecode
var bytecode embed.FS

const runtimeLibrary = "palisade:runtime"

func bytecodeOf(name string) (sandbox.Bytecode, bool) {
	path := strings.NewReplacer("palisade:", "", "node:", "node/", "@sensigo/", "").Replace(name)
	code, err := bytecode.ReadFile("guest/bytecode/" + path + ".qbc")
	return code, err == nil
}

func (g *guest) loadLibrary(args op.Args) (sandbox.Value, error) {
	if code, found := bytecodeOf(args.String(0)); found {
		return code, nil
	}
	if name, isNode := strings.CutPrefix(args.String(0), "node:"); isNode && modules.IsNodeModule(args.String(0)) {
		source := fmt.Sprintf(`(require) => ({ default: require("palisade:stand-ins")(%q) })`, name)
		return sandbox.Script{Name: "palisade:stand-ins", Source: source}, nil
	}
	return nil, op.Throw("Error", "ERR_NOT_SUPPORTED", fmt.Sprintf("The module '%s' is not available in the sandbox", args.String(0)))
}
