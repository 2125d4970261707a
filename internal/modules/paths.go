package modules

import (
	"path/filepath"
	"strings"
)

// IsCode reports whether a path has one of JavaScript's or TypeScript's endings.
func IsCode(path string) bool {
	ending := filepath.Ext(path)
	return ending == ".js" || ending == ".mjs" || ending == ".cjs" || isTypeScript(path)
}

func isTypeScript(path string) bool {
	ending := filepath.Ext(path)
	return ending == ".ts" || ending == ".mts" || ending == ".cts"
}

// PackageOf returns the folder and name of the package that holds a file, if one does. The path
// is relative, with forward slashes. The name is the folder's, since a package.json can claim any.
func PackageOf(file string) (dir, name string) {
	const marker = "/node_modules/"
	at := strings.LastIndex("/"+file, marker)
	if at < 0 {
		return "", ""
	}
	start := at + len(marker) - 1
	name, rest, _ := strings.Cut(file[start:], "/")
	if inner, _, isFolder := strings.Cut(rest, "/"); isFolder && strings.HasPrefix(name, "@") {
		name += "/" + inner
	}
	return file[:start] + name, name
}
