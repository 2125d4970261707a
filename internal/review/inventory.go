package review

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxListedFile = 16 * policy.MiB
	maxFolders    = 50_000 // of installed packages
)

// inventory lists the files and packages that the review covers, and their install scripts.
func (s *subject) inventory(r *facts.Report) {
	own, imported := map[string]string{}, map[string][]string{}
	for _, file := range s.documents() {
		if data, err := s.files.ReadFile(file, maxListedFile); err == nil {
			own[s.relative(file)] = fmt.Sprintf("%x", sha256.Sum256(data))
		}
	}
	if s.Workflow != nil {
		for name, profile := range s.Workflow.Profiles {
			own["profile "+name] = profile.Hash
		}
	}
	if s.Graph != nil {
		for _, module := range s.Graph.Modules() {
			file := s.relative(module.Path)
			if dir, _ := modules.PackageOf(file); dir != "" {
				imported[dir] = append(imported[dir], file[len(dir):]+"\x00"+module.Hash)
			} else if module.Hash != "" {
				own[file] = module.Hash
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(own)) {
		r.Files = append(r.Files, facts.File{Path: file, Hash: own[file]})
	}

	installed := map[string]bool{".": true}
	for dir := range imported {
		installed[dir] = true
	}
	walk := packageWalk{subject: s, found: installed, listed: map[string]bool{}}
	walk.modules("node_modules")
	r.NotExercised = append(r.NotExercised, walk.gaps...)
	for _, dir := range slices.Sorted(maps.Keys(installed)) {
		_, name := modules.PackageOf(dir + "/package.json")
		version := s.readPackage(r, dir, cmp.Or(name, "this project"))
		if files := imported[dir]; files != nil {
			hash := sha256.Sum256([]byte(strings.Join(sorted(files), "\x00")))
			r.Packages = append(r.Packages, facts.Package{Name: name, Version: version, Dir: dir, Files: len(files), Hash: fmt.Sprintf("%x", hash)})
		}
	}
}

// documents returns the files, other than code, that shape a run.
func (s *subject) documents() []string {
	files := []string{s.path, filepath.Join(s.root, "package.json")}
	if s.Manifest != nil {
		files = append(files, s.Manifest.Path)
	}
	if s.Workflow != nil {
		for _, entry := range s.Workflow.Context {
			files = append(files, entry.Path)
		}
	}
	return files
}

// readPackage adds a package's install scripts to the report, and returns its version.
func (s *subject) readPackage(r *facts.Report, dir, name string) (version string) {
	file := path.Join(dir, "package.json")
	data, err := s.files.ReadFile(s.absolute(file), maxListedFile)
	if projectfs.IsMissing(err) {
		return ""
	}
	text := projectfs.DecodeText(data)
	document, invalid := jsonv.Parse(text)
	if err != nil || invalid != nil {
		r.NotExercised = append(r.NotExercised, facts.Gap{What: "install scripts of " + name, Reason: file + " cannot be read as JSON"})
		return ""
	}
	version = document.Get("version").Text()
	hooks := []string{"preinstall", "install", "postinstall"}
	if !strings.Contains(dir, "node_modules") {
		hooks = append(hooks, "preprepare", "prepare", "postprepare", "prepublish") // npm runs these for a checkout, not for a download
	}
	scripts := document.Get("scripts")
	for _, hook := range hooks {
		command, at := scripts.Get(hook).Text(), facts.Location{File: file}
		if before, _, found := strings.Cut(text, `"`+hook+`"`); found {
			at.Line = strings.Count(before, "\n") + 1
		}
		if hook == "install" && command == "" && scripts.Get("preinstall").IsZero() {
			if _, err := s.files.Stat(s.absolute(path.Join(dir, "binding.gyp"))); err == nil {
				command = "node-gyp rebuild" // npm's default
			}
		}
		if command != "" {
			r.Declared.InstallScripts = append(r.Declared.InstallScripts, facts.InstallScript{Package: name, Version: version, Hook: hook, Command: command, Location: at})
		}
	}
	return version
}

// packageWalk finds installed packages, as npm and pnpm lay them out.
type packageWalk struct {
	*subject
	found, listed map[string]bool
	gaps          []facts.Gap
}

func (w *packageWalk) modules(folder string) {
	for _, dir := range w.folders(folder) {
		switch name := path.Base(dir); {
		case name == ".pnpm":
			for _, stored := range w.folders(dir) {
				w.modules(stored + "/node_modules")
			}
		case strings.HasPrefix(name, "@"):
			w.modules(dir)
		case !strings.HasPrefix(name, "."):
			w.found[dir] = true
			w.modules(dir + "/node_modules")
		}
	}
}

// folders returns the real paths of the project's own folders in one, or nothing if it was listed before.
func (w *packageWalk) folders(folder string) (dirs []string) {
	target, err := w.files.Resolve(w.absolute(folder), projectfs.Read, true)
	if err != nil || w.listed[target.Path] || w.gaps != nil {
		return nil
	}
	w.listed[target.Path] = true
	children, err := target.List(maxFolders)
	if errors.Is(err, projectfs.ErrTooMany) || len(w.found)+len(w.listed) > 2*maxFolders {
		w.gaps = []facts.Gap{{What: "install scripts", Reason: fmt.Sprintf("node_modules holds more than %d folders", maxFolders)}}
		return nil
	}
	for _, child := range children {
		if entry, err := w.files.Stat(filepath.Join(target.Path, child.Name)); err == nil && entry.IsDir {
			dirs = append(dirs, w.relative(entry.Path))
		}
	}
	return dirs
}
