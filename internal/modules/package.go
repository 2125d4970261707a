package modules

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxPackageFile  = 2 * policy.MiB
	maxPackageBytes = 32 * policy.MiB
)

// packageFile is what resolution needs of a package.json. Its methods accept
// nil, which stands for a folder without one.
type packageFile struct {
	folder     string
	name, main string
	moduleType string
	exports    jsonv.Value // keyed by subpath, or missing
	imports    jsonv.Value
	mixedKeys  bool // "exports" has both subpaths and conditions
}

func (p *packageFile) path() string { return filepath.Join(p.folder, "package.json") }

func (p *packageFile) hasExports() bool { return p != nil && !p.exports.IsNullish() }

func (p *packageFile) exportsItself(name string) bool { return p.hasExports() && p.name == name }

func (p *packageFile) mainFile() string {
	if p == nil {
		return ""
	}
	return p.main
}

// scopeOf returns the package.json that governs a file, or nil.
func (r *resolver) scopeOf(path string) (*packageFile, error) {
	for folder := range r.ancestors(path) {
		if filepath.Base(folder) == "node_modules" {
			break
		}
		if pkg, err := r.packageAt(folder); pkg != nil || err != nil {
			return pkg, err
		}
	}
	return nil, nil
}

// packageAt returns the package.json in a folder, or nil.
func (r *resolver) packageAt(folder string) (*packageFile, error) {
	path := filepath.Join(folder, "package.json")
	read, ok := r.packages.Load(path)
	if !ok {
		switch entry, err := r.files.Stat(path); {
		case projectfs.IsMissing(err), entry.IsDir:
			return nil, nil
		case err != nil:
			return nil, fmt.Errorf("Cannot read package config %s: %w", path, err)
		}
		read, _ = r.packages.LoadOrStore(path, sync.OnceValues(func() (*packageFile, error) { return r.readPackage(folder) }))
	}
	return read.(func() (*packageFile, error))()
}

func (r *resolver) readPackage(folder string) (*packageFile, error) {
	pkg := &packageFile{folder: folder}
	data, err := r.files.ReadFile(pkg.path(), maxPackageFile)
	if err != nil {
		return nil, err
	}
	if r.packageBytes.Add(int64(len(data))) > int64(maxPackageBytes) {
		return nil, fmt.Errorf("'%s' %w", pkg.path(), &policy.LimitError{Limit: "total package.json size", Value: maxPackageBytes.String()})
	}
	fields, err := jsonv.Parse(projectfs.DecodeText(data))
	if err != nil {
		return nil, pkg.invalid(err.Error())
	}
	pkg.name, pkg.main, pkg.moduleType = fields.Get("name").Text(), fields.Get("main").Text(), fields.Get("type").Text()
	pkg.exports, pkg.imports = fields.Get("exports"), fields.Get("imports")
	if kind := pkg.exports.Kind(); kind == jsonv.KindBool || kind == jsonv.KindNumber {
		pkg.exports = jsonv.Value{} // as Node passes over it
	}

	subpaths, keys := 0, pkg.exports.Fields()
	for _, field := range keys {
		if strings.HasPrefix(field.Key, ".") {
			subpaths++
		}
	}
	pkg.mixedKeys = subpaths > 0 && subpaths < len(keys)
	if subpaths == 0 && pkg.hasExports() {
		pkg.exports = jsonv.Object(jsonv.F(".", pkg.exports))
	}
	return pkg, nil
}

func (p *packageFile) invalid(reason string) *Error {
	return failure("ERR_INVALID_PACKAGE_CONFIG", "Invalid package config %s: %s", p.path(), reason)
}
