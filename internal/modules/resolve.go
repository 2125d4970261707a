package modules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/palisade-dev/palisade/internal/projectfs"
)

const maxSpecifier = 4096

// resolver turns specifiers into files. It is safe for concurrent use.
type resolver struct {
	files        *projectfs.FS
	packages     sync.Map // real path of a package.json -> func() (*packageFile, error)
	packageBytes atomic.Int64
}

// search is the resolution of one specifier.
type search struct {
	*resolver
	ctx                 context.Context
	specifier, importer string
	kind                Kind
	typeScript          bool  // also try TypeScript's endings
	refusal             error // the first candidate that could not be looked at
}

// resolve returns a real path, or the name of a built-in module.
func (r *resolver) resolve(ctx context.Context, specifier, importer string, kind Kind) (string, error) {
	if name, ok := builtinName(specifier); ok {
		return name, nil
	}
	switch {
	case len(specifier) > maxSpecifier:
		return "", invalidSpecifier(strings.ToValidUTF8(specifier[:100], "")+"…", "is too long", importer)
	case strings.ContainsRune(specifier, 0):
		return "", invalidSpecifier(specifier, "must not include a NUL character", importer)
	case strings.HasPrefix(specifier, "node:"):
		return "", failure("ERR_UNKNOWN_BUILTIN_MODULE", "No such built-in module: %s", specifier)
	}
	s := search{resolver: r, ctx: ctx, specifier: specifier, importer: importer, kind: kind, typeScript: isTypeScript(importer)}
	path, err := s.run()
	if err != nil && s.typeScript {
		// TypeScript is written for tools that accept whatever either way finds.
		s.kind = Import + Require - kind
		if other, otherErr := s.run(); otherErr == nil {
			path, err = other, nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("looking for '%s' from %s: %w", specifier, importer, context.Cause(ctx))
	case err != nil:
		return "", cmp.Or(s.refusal, err)
	case filepath.IsAbs(path):
		return path, checkImportable(path, kind)
	}
	return path, nil
}

func (s *search) run() (string, error) {
	if s.kind == Require {
		return s.require()
	}
	return s.importModule()
}

// checkImportable refuses a file that is not code which the sandbox can run.
func checkImportable(path string, kind Kind) error {
	switch ending := filepath.Ext(path); ending {
	case "", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".json":
	case ".node":
		return failure("ERR_DLOPEN_DISABLED", "Cannot load native add-on '%s': only JavaScript runs in the sandbox", path)
	default:
		if kind == Import {
			return typeError("ERR_UNKNOWN_FILE_EXTENSION", "Unknown file extension %q for %s", ending, path)
		}
	}
	return nil
}

func isRelative(specifier string) bool {
	first, _, _ := strings.Cut(specifier, "/")
	return first == "." || first == ".."
}

// stat looks at one candidate. A refusal does not end the search, since another
// candidate may do, but it is the reason given if none does.
func (s *search) stat(path string) (projectfs.Entry, bool) {
	if s.ctx.Err() != nil {
		return projectfs.Entry{}, false
	}
	entry, err := s.files.Stat(path)
	if err != nil && s.refusal == nil && !projectfs.IsMissing(err) {
		wrapped := asError(err)
		wrapped.Message = "Cannot import '" + s.specifier + "' from " + s.importer + ": " + wrapped.Message
		s.refusal = wrapped
	}
	return entry, err == nil
}

// firstFile returns the real path of the first base+ending that is a file.
func (s *search) firstFile(base string, endings ...string) (string, bool) {
	for _, ending := range endings {
		if entry, ok := s.stat(base + ending); ok && !entry.IsDir {
			return entry.Path, true
		}
	}
	return "", false
}

// ancestors yields the folders that hold path, nearest first, up to the root.
func (r *resolver) ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		folder := filepath.Dir(path)
		// A path given to createRequire may lead through links.
		if entry, err := r.files.Stat(folder); err == nil {
			folder = entry.Path
		}
		for r.files.Contains(folder) && yield(folder) && folder != filepath.Dir(folder) {
			folder = filepath.Dir(folder)
		}
	}
}

// splitPackage splits "@a/b/c" into "@a/b" and "./c".
func splitPackage(specifier string) (name, subpath string, ok bool) {
	parts := 1
	if strings.HasPrefix(specifier, "@") {
		parts = 2
	}
	split := strings.SplitN(specifier, "/", parts+1)
	name = strings.Join(split[:min(parts, len(split))], "/")
	ok = len(split) >= parts && name != "" && name[0] != '.' && !strings.ContainsAny(name, `%\`)
	return name, "." + specifier[len(name):], ok
}

func invalidSpecifier(specifier, reason, importer string) *Error {
	return typeError("ERR_INVALID_MODULE_SPECIFIER", `Invalid module "%s" %s imported from %s`, specifier, reason, importer)
}

func hasCode(err error, code string) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}
