package loader

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/workflow"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxServerFile = 256 * policy.MiB
	letters       = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// ServerCommand returns what the broker needs to decide on a tool server. Call
// it just before the start: it checks the project's files against the pin again.
func (p *Project) ServerCommand(server workflow.MCPServer) broker.Command {
	command := broker.Command{
		Words: append([]string{server.Command}, server.Args...), Env: server.Env,
		InProject: p.inProject, Folders: []string{os.TempDir(), string(p.Cache)},
	}
	var files []string
	command.Resolved, files = p.serverFiles(server)
	for _, path := range files {
		if command.Unvouched = p.vouchFor(path); command.Unvouched != "" {
			break
		}
	}
	return command
}

// vouchFor says why an unsandboxed program may not be given a file of the project's, if it may not.
func (p *Project) vouchFor(path string) string {
	if len(p.policy.Pin) == 0 && p.policy.AllowAll {
		return ""
	}
	subject := fmt.Sprintf("It names the project's '%s', ", path)
	digest, err := p.serverDigest(path)
	switch {
	case err != nil:
		return subject + fmt.Sprintf("which no pin can cover: %v.", err)
	case len(p.policy.Pin) == 0:
		return subject + "so the code must be pinned: put what 'realm hash' prints under 'pin' in the policy file."
	case digest != p.serverDigests()[path]:
		return subject + "which has changed since the pin was checked."
	}
	return ""
}

// serverFiles finds the project's files in a server's command line. Since the
// server starts elsewhere, it returns the words with those files' paths in full.
func (p *Project) serverFiles(server workflow.MCPServer) (words, files []string) {
	words = append([]string{server.Command}, server.Args...)
	for i, word := range words {
		if i == 0 && filepath.Base(word) == word {
			continue
		}
		var lead string
		if option, value, found := strings.Cut(word, "="); found && p.fileNamed(word) == "" {
			lead, word = option+"=", value
		}
		if rest, isURL := strings.CutPrefix(word, "file://"); isURL {
			lead, word = lead+"file://", rest
		}
		if path := p.fileNamed(word); path != "" {
			words[i], files = lead+path, append(files, path)
		} else {
			files = append(files, p.pathsWithin(words[i])...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		files = append(files, p.pathsWithin(server.Env[name])...)
	}
	return words, files
}

// pathsWithin finds the project's absolute paths in a longer text, such as a shell's script or -I/srv/shop.
func (p *Project) pathsWithin(text string) (paths []string) {
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=:;,", r) }) {
		if path := strings.TrimLeft(piece, "-@<"+letters); filepath.IsAbs(path) && p.inProject(path) {
			paths = append(paths, filepath.Clean(path))
		}
	}
	return paths
}

// fileNamed returns the path in the project that a word names, or "".
func (p *Project) fileNamed(word string) string {
	if filepath.IsAbs(word) {
		if p.inProject(word) {
			return filepath.Clean(word)
		}
		return ""
	}
	for _, folder := range []string{p.Workflow.SourceDir, p.TrustRoot} {
		path := filepath.Join(folder, word)
		// A bare word such as "test" is more likely a subcommand than the folder of that name.
		isBare := word == "" || filepath.Base(word) == word && word != "." && word != ".."
		if info, err := os.Stat(path); err == nil && (!isBare || !info.IsDir()) && p.inProject(path) {
			return path
		}
	}
	// The server's own folder is one below the temporary one, and a path can climb from there.
	if path := filepath.Join(os.TempDir(), "server", word); strings.HasPrefix(filepath.Clean(word), "..") && p.inProject(path) {
		return path
	}
	return ""
}

// inProject reports whether an absolute path lies in or leads into the project's folders, its repository included.
func (p *Project) inProject(path string) bool {
	resolved, _ := filepath.EvalSymlinks(path)
	return slices.ContainsFunc(append([]string{p.TrustRoot}, p.untrusted...), func(root string) bool {
		_, named := projectfs.Under(root, filepath.Clean(path))
		_, reached := projectfs.Under(root, resolved)
		return root != "" && (named || reached)
	})
}

// serverDigest hashes a file and, if it is JavaScript or TypeScript, all that it imports by a literal name.
func (p *Project) serverDigest(path string) (string, error) {
	entry, err := p.own.Stat(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(entry.Path); err == nil && info.IsDir() {
		return "", errors.New("it is a folder")
	}
	if !modules.IsCode(entry.Path) {
		data, err := p.own.ReadFile(entry.Path, maxServerFile)
		return fmt.Sprintf("%x", sha256.Sum256(data)), err
	}
	graph, err := readGraph(context.Background(), []string{entry.Path}, modules.Options{Files: p.own, Cache: p.Cache, Limits: p.limits})
	if err != nil {
		return "", err
	}
	// The server is not held to the project's files as the graph is.
	for _, module := range graph.Modules() {
		for _, edge := range graph.Imports(module) {
			if edge.Err != nil && errors.As(edge.Err, new(*projectfs.RefusedError)) {
				return "", fmt.Errorf("%s imports '%s', which is hidden or lies outside the project", module.Path, edge.Specifier)
			}
		}
	}
	digest, _, _ := graph.Digest()
	return digest, nil
}

// digestServers returns, by path, the digests of the files that tool servers
// name. One that cannot be taken is empty, and its server never starts.
func (p *Project) digestServers() map[string]string {
	digests := map[string]string{}
	for _, path := range p.allServerFiles() {
		if _, known := digests[path]; known {
			continue
		}
		digest, err := p.serverDigest(path)
		if digests[path] = ""; err == nil {
			digests[path] = digest
		}
	}
	return digests
}

func (p *Project) allServerFiles() (all []string) {
	if p.Workflow != nil {
		for _, server := range p.Workflow.MCPServers {
			_, files := p.serverFiles(server)
			all = append(all, files...)
		}
	}
	return all
}

// withServers extends a project's hash over the files that its tool servers name, if they name any.
func (p *Project) withServers(hash string) string {
	for _, path := range p.allServerFiles() {
		hash = cache.Key(hash, p.serverDigests()[path])
	}
	return hash
}
