package review

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/loader"
)

// subject is the project under review, with its paths as a report gives them.
type subject struct {
	*loader.Project
	path  string // of the workflow or extension file
	root  string // the real path of the trust root
	home  string
	files *projectfs.FS
	// importers holds, by path, the file that first imports each one.
	importers map[string]string
}

func newSubject(project *loader.Project, path string) (*subject, error) {
	if project.TrustRoot == "" {
		return nil, errors.New("The home folder and '/' are never a trust root. Move the project into a folder of its own.")
	}
	files, err := projectfs.New(project.TrustRoot)
	if err != nil {
		return nil, err
	}
	s := &subject{Project: project, root: files.Roots()[0], files: files.Cached()}
	s.home, _ = os.UserHomeDir() // without one, no path is written with "~"
	s.path, err = filepath.Abs(path)
	return s, err
}

func (s *subject) describe() facts.Project {
	p := facts.Project{Name: filepath.Base(s.path), Kind: "extension", Path: s.relative(s.path), Dir: s.root}
	if s.Workflow != nil {
		p.Name, p.Kind = s.Workflow.ID, "workflow"
	}
	root, _ := filepath.Rel(filepath.Dir(s.path), s.TrustRoot)
	p.Root = filepath.ToSlash(root)
	return p
}

// relative returns an absolute path as a report gives it.
func (s *subject) relative(path string) string {
	for _, root := range []string{s.root, s.TrustRoot} {
		if rest, ok := projectfs.Under(root, path); ok {
			return filepath.ToSlash(rest)
		}
	}
	if rest, ok := projectfs.Under(s.home, path); ok && s.home != "" {
		return "~/" + filepath.ToSlash(rest)
	}
	return filepath.ToSlash(path)
}

// absolute undoes relative.
func (s *subject) absolute(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(s.home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.root, path)
}

// place says where a declared path leads, and whether reading it needs a grant.
func (s *subject) place(path, written string) (shown string, outside bool) {
	entry, err := s.files.Stat(path)
	refusal, refused := errors.AsType[*projectfs.RefusedError](err)
	_, inside := projectfs.Under(s.TrustRoot, path)
	switch {
	case refused && !inside && !filepath.IsAbs(written):
		// It moves with the checkout.
		shown, _ = filepath.Rel(s.TrustRoot, path)
		return filepath.ToSlash(shown), true
	case refused:
		return s.relative(refusal.Path), true
	case err == nil:
		return s.relative(entry.Path), !s.Owns(entry.Path)
	}
	return s.relative(path), false
}

// portable takes this machine's folders out of a message.
func (s *subject) portable(text string) string {
	return strings.NewReplacer(s.root+"/", "", s.TrustRoot+"/", "", s.root, ".", s.TrustRoot, ".").Replace(text)
}

// chain returns the shortest way by which a file is imported, or nothing for an entry or a file outside the graph.
func (s *subject) chain(file string) (files []string) {
	if s.importers == nil {
		s.findImporters()
	}
	if s.importers[file] == "" {
		return nil
	}
	for ; file != ""; file = s.importers[file] {
		files = append(files, file)
	}
	slices.Reverse(files)
	return files
}

func (s *subject) findImporters() {
	s.importers = map[string]string{}
	if s.Graph == nil {
		return
	}
	var queue []*modules.Module
	visit := func(module *modules.Module, importer string) {
		file := s.relative(module.Path)
		if _, seen := s.importers[file]; !seen {
			s.importers[file], queue = importer, append(queue, module)
		}
	}
	for _, entry := range s.Graph.Entries() {
		visit(entry, "")
	}
	for i := 0; i < len(queue); i++ {
		for _, edge := range s.Graph.Imports(queue[i]) {
			if edge.Target != nil && edge.Target.Format != modules.Builtin {
				visit(edge.Target, s.relative(queue[i].Path))
			}
		}
	}
}
