package loader

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/loader/diag"
)

const codeUnavailableModule = "UNAVAILABLE_MODULE"

// unavailable says why a built-in module is of no real use in the sandbox, and
// what to do instead. It returns "" for a module that works.
func unavailable(name string) string {
	const never, lacking = "is never allowed in the sandbox. ", "is not supported in the sandbox. "
	family, _, _ := strings.Cut(name, "/")
	switch family {
	case "child_process", "cluster":
		return never + "Do the work in JavaScript, or call a service with fetch."
	case "net":
		return "can open no socket in the sandbox; only its address checks work. Use fetch or node:https, with --allow-net."
	case "dgram", "dns", "http2", "tls", "_tls_common", "_tls_wrap", "_stream_wrap", "_http_server":
		return never + "Use fetch or node:https, with --allow-net."
	case "worker_threads":
		return lacking + "Call the worker's code directly."
	case "vm", "repl":
		return lacking + "Use import() or new Function."
	case "domain":
		return lacking + "Use try and catch, or AsyncLocalStorage."
	case "v8":
		return lacking + "Use structuredClone or JSON to copy values."
	case "inspector", "trace_events":
		return lacking + "Use console and performance."
	case "sqlite":
		return lacking + "Keep data in files, with --allow-write, or behind an HTTP service."
	case "test":
		return lacking + "Keep tests in files that the extension does not import."
	case "sea", "wasi":
		return lacking + "Use JavaScript modules, and read the project's files with node:fs."
	}
	return ""
}

// unavailableImports warns of each such module that the project's own files
// import. Packages often import them without using them.
func unavailableImports(graph *modules.Graph, root string) (warnings diag.List) {
	for _, module := range graph.Modules() {
		file, err := filepath.Rel(root, module.Path)
		if err != nil {
			file = module.Path
		}
		if dir, _ := modules.PackageOf(filepath.ToSlash(file)); dir != "" {
			continue
		}
		for _, edge := range graph.Imports(module) {
			if edge.Target == nil || edge.Target.Format != modules.Builtin {
				continue
			}
			if reason := unavailable(strings.TrimPrefix(edge.Target.Path, "node:")); reason != "" {
				message := fmt.Sprintf("%s:%d imports '%s', which %s", file, edge.Line, edge.Specifier, reason)
				warnings = append(warnings, diag.Diagnostic{Code: codeUnavailableModule, Severity: diag.Warning, Message: message})
			}
		}
	}
	return warnings
}
