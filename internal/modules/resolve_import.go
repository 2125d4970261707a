package modules

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"
)

// importModule follows Node's rules for import, where specifiers are URLs.
func (s *search) importModule() (string, error) {
	switch specifier := s.specifier; {
	case strings.HasPrefix(specifier, "//"):
		return s.importURL("file", specifier)
	case isRelative(specifier), strings.HasPrefix(specifier, "/"):
		return s.fileAt(filepath.Dir(s.importer), specifier)
	case strings.HasPrefix(specifier, "#"):
		return s.packageImport()
	}
	if scheme, rest, ok := cutScheme(s.specifier); ok {
		return s.importURL(scheme, rest)
	}
	return s.importPackage(s.specifier, s.importer)
}

func cutScheme(specifier string) (scheme, rest string, ok bool) {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	scheme, rest, ok = strings.Cut(specifier, ":")
	scheme = strings.ToLower(scheme)
	return scheme, rest, ok && strings.IndexAny(scheme, letters) == 0 && strings.Trim(scheme, letters+"0123456789+.-") == ""
}

func (s *search) importURL(scheme, rest string) (string, error) {
	if scheme != "file" {
		return "", failure("ERR_UNSUPPORTED_ESM_URL_SCHEME",
			"Only URLs with a scheme in: file and node are supported by the ESM loader. Received protocol '%s:'", scheme)
	}
	if authority, ok := strings.CutPrefix(rest, "//"); ok {
		var host string
		if host, rest, _ = strings.Cut(authority, "/"); host != "" && host != "localhost" {
			return "", typeError("ERR_INVALID_FILE_URL_HOST", `File URL host must be "localhost" or empty`)
		}
	}
	return s.fileAt("", "/"+rest)
}

// urlPath returns the path that a URL reference names from folder.
func (s *search) urlPath(folder, reference string) (string, error) {
	if end := strings.IndexAny(reference, "?#"); end >= 0 {
		reference = reference[:end]
	}
	if lower := strings.ToLower(reference); strings.Contains(lower, "%2f") || strings.Contains(lower, "%5c") {
		return "", invalidSpecifier(reference, `must not include encoded "/" or "\" characters`, s.importer)
	}
	path, err := url.PathUnescape(strings.ReplaceAll(reference, `\`, "/"))
	if err != nil || strings.ContainsRune(path, 0) {
		return "", invalidSpecifier(reference, "has a malformed % escape", s.importer)
	}
	if rest, absolute := strings.CutPrefix(path, "/"); absolute {
		if filepath.VolumeName(rest) != "" {
			return filepath.Clean(rest), nil
		}
		folder = filepath.VolumeName(folder) + "/"
	}
	return filepath.Join(folder, path), nil
}

// fileAt returns the file that a URL reference names exactly.
func (s *search) fileAt(folder, reference string) (string, error) {
	path, err := s.urlPath(folder, reference)
	if err != nil {
		return "", err
	}
	entry, found := s.stat(path)
	if strings.HasSuffix(reference, "/") {
		path, entry.IsDir = path+string(filepath.Separator), true
	}
	switch {
	case found && !entry.IsDir:
		return entry.Path, nil
	case s.kind == Require:
		return "", failure("MODULE_NOT_FOUND", "Cannot find module '%s'", path)
	case found:
		return "", failure("ERR_UNSUPPORTED_DIR_IMPORT",
			"Directory import '%s' is not supported resolving ES modules imported from %s", path, s.importer)
	}
	return "", failure("ERR_MODULE_NOT_FOUND", "Cannot find module '%s' imported from %s", path, s.importer)
}

// importPackage finds a bare specifier, starting beside the file from.
func (s *search) importPackage(specifier, from string) (string, error) {
	if name, ok := builtinName(specifier); ok {
		return name, nil
	}
	name, subpath, ok := splitPackage(specifier)
	if !ok {
		return "", invalidSpecifier(specifier, "is not a valid package name", from)
	}
	switch scope, err := s.scopeOf(from); {
	case err != nil:
		return "", err
	case scope.exportsItself(name):
		return s.packageExport(scope, subpath)
	}
	for ancestor := range s.ancestors(from) {
		folder, ok := s.stat(filepath.Join(ancestor, "node_modules", name))
		if !ok || !folder.IsDir {
			continue
		}
		switch pkg, err := s.packageAt(folder.Path); {
		case err != nil:
			return "", err
		case pkg.hasExports():
			return s.packageExport(pkg, subpath)
		case subpath != ".":
			return s.fileAt(folder.Path, subpath)
		default:
			if path, ok := s.mainOf(folder.Path, pkg); ok {
				return path, nil
			}
			name = filepath.Join(folder.Path, cmp.Or(pkg.mainFile(), "index.js"))
		}
		break
	}
	return "", failure("ERR_MODULE_NOT_FOUND", "Cannot find package '%s' imported from %s", name, from)
}
