package reach

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/internal/review/reach/scan"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

const (
	maxFacts = 20_000
	maxChain = 32
)

type reporter struct {
	root string // the trust root by its real path, as modules have theirs
	facts.Reachable
	project  *loader.Project
	versions map[string]string // by a package's folder
}

func report(project *loader.Project, files []*file) facts.Reachable {
	r := &reporter{project: project, versions: map[string]string{}}
	r.root, _ = filepath.EvalSymlinks(project.TrustRoot) // its code has just been read
	r.Uses = []facts.Use{}
	for _, f := range files {
		r.add(f)
	}
	slices.SortStableFunc(r.Uses, func(a, b facts.Use) int {
		return cmp.Or(compareLocations(a.Location, b.Location), cmp.Compare(a.API, b.API), cmp.Compare(a.Target, b.Target))
	})
	slices.SortStableFunc(r.FailedImports, func(a, b facts.FailedImport) int { return compareLocations(a.Location, b.Location) })
	slices.SortStableFunc(r.Unparsed, func(a, b facts.Gap) int { return cmp.Compare(a.What, b.What) })
	return r.Reachable
}

func compareLocations(a, b facts.Location) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

func (r *reporter) add(f *file) {
	if len(f.result.Uses) == 0 && len(f.failed) == 0 && f.result.Problem == "" {
		return
	}
	path := r.relative(f.module.Path)
	if problem := f.result.Problem; problem != "" {
		if f.result.ProblemAt.Line > 0 {
			problem += fmt.Sprintf(" (line %d)", f.line(f.result.ProblemAt))
		}
		r.Unparsed = append(r.Unparsed, facts.Gap{What: path, Reason: problem})
	}
	if len(r.Uses)+len(r.FailedImports)+len(f.result.Uses)+len(f.failed) > maxFacts {
		r.Unparsed = append(r.Unparsed, facts.Gap{What: path, Reason: fmt.Sprintf("the project has more than %d uses and failed imports", maxFacts)})
		return
	}
	shared := facts.Use{Chain: r.chain(f)}
	shared.Package, shared.Version = r.packageOf(path)
	seen := map[[2]string]bool{}
	use := func(capability facts.Capability, api, target string, line int) {
		if key := [2]string{api, target}; !seen[key] {
			seen[key] = true
			shared.Capability, shared.API, shared.Target, shared.Location = capability, api, target, facts.Location{File: path, Line: line}
			r.Uses = append(r.Uses, shared)
		}
	}
	for _, found := range f.result.Uses {
		if found.Computed {
			found.Target = strings.TrimPrefix(found.Target+" "+facts.Computed, " ")
		}
		use(found.Kind, found.API, found.Target, f.line(found.Position))
	}
	for _, edge := range f.failed {
		// The error's message has this machine's paths, so only its code is kept.
		failed := facts.FailedImport{Specifier: scan.Shorten(edge.Specifier), Location: facts.Location{File: path, Line: edge.Line}, Chain: shared.Chain}
		if known, ok := errors.AsType[*modules.Error](edge.Err); ok {
			failed.Code = known.Code
		}
		r.FailedImports = append(r.FailedImports, failed)
		switch failed.Code {
		case "ERR_DLOPEN_DISABLED":
			use(facts.Native, scan.AddOn, failed.Specifier, edge.Line)
		case "ERR_ACCESS_DENIED":
			use(facts.Files, edge.Kind.String(), failed.Specifier, edge.Line)
		case "ERR_MODULE_UNREADABLE", "ERR_INVALID_TYPESCRIPT_SYNTAX":
			r.Unparsed = append(r.Unparsed, facts.Gap{
				What:   failed.Specifier + ", imported by " + path,
				Reason: "it could not be read or compiled (" + failed.Code + ")",
			})
		}
	}
}

func (r *reporter) relative(path string) string {
	if relative, err := filepath.Rel(r.root, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// chain lists the files from an entry to f. A very long one loses its middle.
func (r *reporter) chain(f *file) []string {
	var files []*file
	for ; f != nil; f = f.importer {
		files = append(files, f)
	}
	slices.Reverse(files)
	if len(files) > maxChain {
		files = slices.Replace(files, maxChain/2, len(files)-maxChain/2+1, nil)
	}
	chain := make([]string, len(files))
	for i, f := range files {
		if chain[i] = "…"; f != nil {
			chain[i] = r.relative(f.module.Path)
		}
	}
	return chain
}

func (r *reporter) packageOf(path string) (name, version string) {
	dir, name := modules.PackageOf(path)
	version, known := r.versions[dir]
	if dir != "" && !known {
		// A package with no readable package.json has no version.
		data, _ := r.project.ReadFile(filepath.Join(r.project.TrustRoot, dir, "package.json"))
		manifest, _ := jsonv.Parse(projectfs.DecodeText(data))
		version = scan.Shorten(manifest.Get("version").Text())
		r.versions[dir] = version
	}
	return name, version
}
