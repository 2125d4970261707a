package modules

import (
	"slices"
	"strings"
)

// nodeModules are named as Node lists them: with "node:" only if they need it.
var nodeModules = []string{
	"_http_agent", "_http_client", "_http_common", "_http_incoming", "_http_outgoing", "_http_server",
	"_stream_duplex", "_stream_passthrough", "_stream_readable", "_stream_transform", "_stream_wrap",
	"_stream_writable", "_tls_common", "_tls_wrap", "assert", "assert/strict", "async_hooks", "buffer",
	"child_process", "cluster", "console", "constants", "crypto", "dgram", "diagnostics_channel", "dns",
	"dns/promises", "domain", "events", "fs", "fs/promises", "http", "http2", "https", "inspector",
	"inspector/promises", "module", "net", "os", "path", "path/posix", "path/win32", "perf_hooks", "process",
	"punycode", "querystring", "readline", "readline/promises", "repl", "stream", "stream/consumers",
	"stream/promises", "stream/web", "string_decoder", "sys", "timers", "timers/promises", "tls",
	"trace_events", "tty", "url", "util", "util/types", "v8", "vm", "wasi", "worker_threads", "zlib",
	"node:sea", "node:sqlite", "node:test", "node:test/reporters",
}

// NodeModules lists Node's built-in modules.
func NodeModules() []string { return slices.Clone(nodeModules) }

// IsNodeModule reports whether a specifier names one of Node's built-in modules.
func IsNodeModule(specifier string) bool {
	name, ok := builtinName(specifier)
	return ok && strings.HasPrefix(name, "node:")
}

// builtinName returns the canonical name of a module that the host supplies.
func builtinName(specifier string) (string, bool) {
	if specifier == "@sensigo/realm" || specifier == "@sensigo/realm-cli/agent" {
		return specifier, true
	}
	name := strings.TrimPrefix(specifier, "node:")
	if strings.HasPrefix(name, "node:") || !slices.Contains(nodeModules, name) && !slices.Contains(nodeModules, specifier) {
		return "", false
	}
	return "node:" + name, true
}
