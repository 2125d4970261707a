package ondisk

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/identity"
)

// treeRules is Realm's description of the tree hash, recorded word for word.
const treeRules = `dir_tree_v1: include .js,.mjs,.cjs,.ts,.mts,.cts,.json; exclude dirs node_modules,.git; ` +
	`skip symlinks; sort by relpath; sha256(relpath\0filehash); caps 2000 files/50MB`

const (
	maxTreeFiles = 2000
	maxTreeBytes = 50 << 20

	// The rules leave these two unbounded. Past them a tree counts as truncated.
	maxHashedFile = 256 << 20
	maxTreeNames  = 500_000
)

type treeWalk struct {
	identity.Tree
	files *projectfs.FS
	lines []string
	names int // looked at so far
}

func hashTree(files *projectfs.FS, roots []string) identity.Tree {
	walk := treeWalk{Tree: identity.Tree{Roots: roots, Rules: treeRules}, files: files}
	for _, root := range roots {
		walk.folder(root, "")
	}
	sum := sha256.Sum256([]byte(strings.Join(walk.lines, "\n")))
	walk.FileCount, walk.Hash = len(walk.lines), hex.EncodeToString(sum[:])
	return walk.Tree
}

// folder visits the files below root/prefix in the order of their whole
// relative paths, so that it can stop at the caps without listing the rest.
func (w *treeWalk) folder(root, prefix string) {
	for _, name := range w.list(filepath.Join(root, prefix)) {
		switch {
		case w.Truncated:
			return
		case strings.HasSuffix(name, string(filepath.Separator)):
			w.folder(root, prefix+name)
		case len(w.lines) >= maxTreeFiles || w.TotalBytes >= maxTreeBytes:
			w.Truncated = true
		default:
			hash, size := hashFile(w.files, filepath.Join(root, prefix+name))
			if hash == "" {
				hash, size, w.Truncated = "<unreadable>", 0, size > maxHashedFile
			}
			w.lines = append(w.lines, prefix+name+"\x00"+hash)
			w.TotalBytes += size
		}
	}
}

// list returns a folder's code files and folders, sorted. A folder's name ends
// in the separator, which sorts it where the paths below it belong.
func (w *treeWalk) list(path string) []string {
	folder, _, err := w.files.OpenExact(path)
	if err != nil {
		return nil
	}
	defer func() { _ = folder.Close() }()
	w.names += strings.Count(path, string(filepath.Separator)) // opening it passes each
	var names []string
	for {
		entries, err := folder.ReadDir(1024)
		if w.names += len(entries); w.names > maxTreeNames {
			w.Truncated = true
			return nil
		}
		for _, entry := range entries {
			switch name := entry.Name(); {
			case entry.IsDir() && name != "node_modules" && name != ".git":
				names = append(names, name+string(filepath.Separator))
			case entry.Type().IsRegular() && isCode(name):
				names = append(names, name)
			}
		}
		if err != nil {
			slices.SortFunc(names, compareUTF16)
			return names
		}
	}
}

func isCode(name string) bool {
	switch filepath.Ext(name) {
	case ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".json":
		return true
	}
	return false
}

// hashFile returns a file's hash and size. The hash is empty for a file that is
// unreadable or too large.
func hashFile(files *projectfs.FS, path string) (string, int64) {
	file, info, err := files.OpenExact(path)
	if err != nil {
		return "", 0
	}
	defer func() { _ = file.Close() }()
	if info.Size() > maxHashedFile {
		return "", info.Size()
	}
	hash := sha256.New()
	size, err := io.Copy(hash, io.LimitReader(file, info.Size()))
	if err != nil {
		return "", 0
	}
	return hex.EncodeToString(hash.Sum(nil)), size
}

// compareUTF16 orders strings as JavaScript's sort does.
func compareUTF16(a, b string) int {
	if order := slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b))); order != 0 {
		return order
	}
	return strings.Compare(a, b) // names that are not UTF-8
}
