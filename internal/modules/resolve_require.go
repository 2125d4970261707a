package modules

import (
	"path/filepath"
	"strings"
)

// require follows Node's rules for require, where specifiers are paths.
func (s *search) require() (string, error) {
	switch {
	case filepath.IsAbs(s.specifier):
		return s.orNotFound(s.fileOrFolder(filepath.Clean(s.specifier)))
	case isRelative(s.specifier):
		return s.orNotFound(s.fileOrFolder(filepath.Join(filepath.Dir(s.importer), s.specifier)))
	}
	name, subpath, isPackage := splitPackage(s.specifier)
	switch scope, err := s.scopeOf(s.importer); {
	case err != nil:
		return "", err
	case strings.HasPrefix(s.specifier, "#") && scope != nil && !scope.imports.IsNullish():
		return s.packageImport()
	case isPackage && scope.exportsItself(name):
		return s.packageExport(scope, subpath)
	}
	for ancestor := range s.ancestors(s.importer) {
		installed, ok := s.stat(filepath.Join(ancestor, "node_modules"))
		if !ok || s.specifier == "" || filepath.Base(ancestor) == "node_modules" {
			continue
		}
		if folder, ok := s.stat(filepath.Join(installed.Path, name)); ok && isPackage && folder.IsDir {
			switch pkg, err := s.packageAt(folder.Path); {
			case err != nil:
				return "", err
			case pkg.hasExports():
				return s.packageExport(pkg, subpath)
			}
		}
		if path, err := s.fileOrFolder(filepath.Join(installed.Path, s.specifier)); path != "" || err != nil {
			return path, err
		}
	}
	return s.orNotFound("", nil)
}

func (s *search) orNotFound(path string, err error) (string, error) {
	if path == "" && err == nil {
		return "", failure("MODULE_NOT_FOUND", "Cannot find module '%s'\nRequire stack:\n- %s", s.specifier, s.importer)
	}
	return path, err
}

// fileOrFolder returns the file that base stands for, or "" if there is none.
func (s *search) fileOrFolder(base string) (string, error) {
	last := s.specifier[strings.LastIndexByte(s.specifier, '/')+1:]
	if namesFolder := last == "" || last == "." || last == ".."; !namesFolder {
		if path, ok := s.withEnding(base); ok {
			return path, nil
		}
	}
	folder, ok := s.stat(base)
	if !ok || !folder.IsDir {
		return "", nil
	}
	pkg, err := s.packageAt(folder.Path)
	if err != nil {
		return "", err
	}
	path, _ := s.mainOf(folder.Path, pkg)
	return path, nil
}

func (s *search) endings() []string {
	if s.typeScript {
		return []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".json", ".node"}
	}
	return []string{".js", ".json", ".node"}
}

// withEnding returns the file base, or base with one of the usual endings.
func (s *search) withEnding(base string) (string, bool) {
	if path, ok := s.firstFile(base, ""); ok {
		return path, true
	}
	// TypeScript names a source file by what it compiles to.
	if ending := filepath.Ext(base); s.typeScript && (ending == ".js" || ending == ".mjs" || ending == ".cjs") {
		if path, ok := s.firstFile(strings.TrimSuffix(base, "js"), "ts"); ok {
			return path, true
		}
	}
	return s.firstFile(base, s.endings()...)
}

// mainOf returns the entry of a folder that has no "exports".
func (s *search) mainOf(folder string, pkg *packageFile) (string, bool) {
	if main := pkg.mainFile(); main != "" {
		main = filepath.Join(folder, main)
		if path, ok := s.withEnding(main); ok {
			return path, true
		}
		if path, ok := s.firstFile(filepath.Join(main, "index"), s.endings()...); ok {
			return path, true
		}
	}
	return s.firstFile(filepath.Join(folder, "index"), s.endings()...)
}
