package native

import _ "embed" // for builtIn

//go:embed arm64.bin
var builtIn []byte
