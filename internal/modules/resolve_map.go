package modules

import (
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// The two ways in which an entry of "exports" or "imports" names no file.
var (
	errNoCondition = errors.New("no condition applies")
	errExcluded    = errors.New("the target is null")
)

// match is the entry of "exports" or "imports" that a name selected.
type match struct {
	pkg   *packageFile
	field string // exports or imports
	key   string
	star  string // what the key's * stands for, if it has one
}

func (s *search) packageExport(pkg *packageFile, subpath string) (string, error) {
	if pkg.mixedKeys {
		return "", pkg.invalid(`"exports" cannot contain some keys starting with '.' and some not`)
	}
	path, err := s.lookUp(match{pkg: pkg, field: "exports"}, pkg.exports, subpath)
	switch {
	case !namesNothing(err):
		return path, err
	case subpath == ".":
		return "", failure("ERR_PACKAGE_PATH_NOT_EXPORTED", `No "exports" main defined in %s%s`, pkg.path(), s.importedFrom())
	}
	return "", failure("ERR_PACKAGE_PATH_NOT_EXPORTED",
		`Package subpath '%s' is not defined by "exports" in %s%s`, subpath, pkg.path(), s.importedFrom())
}

func (s *search) packageImport() (string, error) {
	if s.specifier == "#" || strings.HasSuffix(s.specifier, "/") {
		return "", invalidSpecifier(s.specifier, "is not a valid internal imports specifier name", s.importer)
	}
	pkg, err := s.scopeOf(s.importer)
	if err != nil {
		return "", err
	}
	where := ""
	if pkg != nil {
		if path, err := s.lookUp(match{pkg: pkg, field: "imports"}, pkg.imports, s.specifier); !namesNothing(err) {
			return path, err
		}
		where = " in package " + pkg.path()
	}
	return "", typeError("ERR_PACKAGE_IMPORT_NOT_DEFINED",
		`Package import specifier "%s" is not defined%s imported from %s`, s.specifier, where, s.importer)
}

func namesNothing(err error) bool {
	return errors.Is(err, errNoCondition) || errors.Is(err, errExcluded)
}

func (s *search) importedFrom() string {
	if s.kind == Require {
		return ""
	}
	return " imported from " + s.importer
}

// lookUp resolves name by the exact key, or else by the most specific pattern.
func (s *search) lookUp(m match, entries jsonv.Value, name string) (string, error) {
	if target := entries.Get(name); !target.IsZero() && !strings.Contains(name, "*") && !strings.HasSuffix(name, "/") {
		m.key = name
		return s.target(m, target)
	}
	var target jsonv.Value
	longest := -1
	for key, value := range entries.All() {
		prefix, suffix, isPattern := strings.Cut(key, "*")
		matches := isPattern && len(name) >= len(key) && !strings.Contains(suffix, "*") &&
			strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix)
		if matches && (len(prefix) > longest || len(prefix) == longest && len(key) > len(m.key)) {
			target, longest = value, len(prefix)
			m.key, m.star = key, name[len(prefix):len(name)-len(suffix)]
		}
	}
	return s.target(m, target)
}

// target recurses no deeper than jsonv lets a document nest.
func (s *search) target(m match, target jsonv.Value) (string, error) {
	switch target.Kind() {
	case jsonv.KindMissing, jsonv.KindNull:
		return "", errExcluded
	case jsonv.KindString:
		return s.targetFile(m, target)
	case jsonv.KindArray:
		return s.firstTarget(m, target.Items())
	case jsonv.KindObject:
		for condition, value := range target.All() {
			// Such keys come first, whatever the file's order.
			if index, err := strconv.ParseUint(condition, 10, 32); err == nil && strconv.FormatUint(index, 10) == condition {
				return "", m.pkg.invalid(`"exports" cannot contain numeric property keys`)
			}
			switch condition {
			case "default", "node", "module-sync", s.kind.String():
				if path, err := s.target(m, value); !errors.Is(err, errNoCondition) {
					return path, err
				}
			}
		}
		return "", errNoCondition
	}
	return "", s.invalidTarget(m, target)
}

func (s *search) firstTarget(m match, targets []jsonv.Value) (string, error) {
	if len(targets) == 0 {
		return "", errExcluded
	}
	last := errNoCondition
	for _, target := range targets {
		switch path, err := s.target(m, target); {
		case errors.Is(err, errExcluded), hasCode(err, codeInvalidTarget):
			last = err
		case !errors.Is(err, errNoCondition):
			return path, err
		}
	}
	return "", last
}

func (s *search) targetFile(m match, target jsonv.Value) (string, error) {
	text := target.Text()
	if len(text)+strings.Count(text, "*")*len(m.star) > maxSpecifier {
		return "", m.pkg.invalid("the target of '" + m.key + "' is too long")
	}
	filled := text
	if m.star != "" {
		filled = strings.ReplaceAll(text, "*", m.star)
	}
	rest, inPackage := strings.CutPrefix(text, "./")
	_, _, isURL := cutScheme(text)
	switch {
	case !inPackage && m.field == "imports" && !isRelative(text) && !strings.HasPrefix(text, "/") && !isURL:
		return s.importPackage(filled, m.pkg.path())
	case !inPackage || leavesPackage(rest):
		return "", s.invalidTarget(m, target)
	case leavesPackage(m.star):
		return "", invalidSpecifier(strings.Replace(m.key, "*", m.star, 1),
			`request is not a valid match in pattern "`+m.key+`" for the "`+m.field+`" resolution of `+m.pkg.path(), s.importer)
	}
	return s.fileAt(m.pkg.folder, filled)
}

func leavesPackage(path string) bool {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' }) {
		if name, _ = url.PathUnescape(name); name == "." || name == ".." || strings.EqualFold(name, "node_modules") {
			return true
		}
	}
	return false
}

func (s *search) invalidTarget(m match, target jsonv.Value) *Error {
	what, hint := "target "+target.String()+" defined for '"+m.key+"'", ""
	if m.key == "." {
		what = "main target " + target.String() + " defined"
	}
	if m.field == "exports" && target.Text() != "" && !strings.HasPrefix(target.Text(), "./") {
		hint = `; targets must start with "./"`
	}
	return failure(codeInvalidTarget, `Invalid "%s" %s in the package config %s%s%s`, m.field, what, m.pkg.path(), s.importedFrom(), hint)
}
