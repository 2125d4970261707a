package native

import _ "embed" // for builtIn

//go:embed amd64.bin
var builtIn []byte
