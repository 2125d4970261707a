//go:build !amd64 && !arm64

package native

// wazero has no compiler for other processors.
var builtIn []byte
