package ondisk

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/testtree"
	"github.com/palisade-dev/palisade/loader/identity"
)

func open(t *testing.T, root string) *projectfs.FS {
	files, err := projectfs.New(root)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func TestTreeVector(t *testing.T) {
	root := testtree.New(t, testtree.Files{
		"B.json": "{}\n", "main.mjs": "export default {};\n", "util/x.js": "",
		"notes.md": "x", "A.JS": "x", "node_modules/p.js": "x", "util/.git/h.js": "x", "link.js": "-> main.mjs", "linked": "-> util",
	})
	got := hashTree(open(t, root), []string{root})
	if got.Hash != "9c7acba0b6c9743400f2e0446fe1770cb7a33d408dd8ec0622aa653ce1038ef8" || got.FileCount != 3 || got.TotalBytes != 22 || got.Truncated {
		t.Errorf("got %+v", got)
	}
	if got := hashTree(open(t, root), nil); got.Hash != sum("") {
		t.Errorf("no roots: got %+v", got)
	}
}

func TestTreeOrder(t *testing.T) {
	inOrder := []string{".hidden/.h.json", "a-b.js", "a.js", "a/b.js", "a0.js", "😀.js", "ｚ.js"}
	files := testtree.Files{}
	var lines []string
	for _, name := range inOrder {
		files[name] = name
		lines = append(lines, name+"\x00"+sum(name))
	}
	lines = append(lines, "b.js\x00"+sum("a/b.js")) // a root inside another counts again
	root := testtree.New(t, files)
	if got := hashTree(open(t, root), []string{root, root + "/a"}); got.Hash != sum(strings.Join(lines, "\n")) {
		t.Errorf("got %+v", got)
	}
}

func TestTreeCaps(t *testing.T) {
	files := testtree.Files{"big/a.js": "", "big/b.js": "", "huge/a.js": ""}
	for i := range maxTreeFiles {
		files[fmt.Sprintf("many/%d.js", i)] = ""
	}
	root := testtree.New(t, files)
	if err := errors.Join(os.Truncate(root+"/big/a.js", maxTreeBytes+1), os.Truncate(root+"/huge/a.js", 1<<36)); err != nil {
		t.Fatal(err)
	}
	check := func(folder string, count int, bytes int64, truncated bool) {
		t.Helper()
		if got := hashTree(open(t, root), []string{root + folder}); got.FileCount != count || got.TotalBytes != bytes || got.Truncated != truncated {
			t.Errorf("%s: got %+v", folder, got)
		}
	}
	check("/big", 1, maxTreeBytes+1, true)
	check("/huge", 1, 0, true)
	check("/many", 2000, 0, false)
	testtree.Write(t, root, testtree.Files{"many/z.js": ""})
	check("/many", 2000, 0, true)
}

func TestSignals(t *testing.T) {
	commit := strings.Repeat("ab", 20)
	for name, c := range map[string]struct {
		files testtree.Files
		want  identity.Signals
	}{
		"detached":       {testtree.Files{"p/.git/HEAD": commit + "\n", "p/package.json": `{"version":"1.4.0"}`}, identity.Signals{PackageVersion: "1.4.0", GitHead: commit}},
		"branch":         {testtree.Files{"p/.git/HEAD": "ref: refs/heads/a\n", "p/.git/refs/heads/a": commit}, identity.Signals{GitHead: commit}},
		"not a commit":   {files: testtree.Files{"p/.git/HEAD": "password", "p/package.json": `{"version":1}`}},
		"ref outside":    {files: testtree.Files{"p/.git/HEAD": "ref: ../../key"}},
		"ref to hidden":  {files: testtree.Files{"p/.git/HEAD": "ref: refs/../../.key"}},
		"HEAD is a link": {files: testtree.Files{"p/.git/HEAD": "-> ../.key"}},
		"ref is a link":  {files: testtree.Files{"p/.git/HEAD": "ref: refs/a", "p/.git/refs/a": "-> ../../.key"}},
		".git is a link": {files: testtree.Files{"p/.git": "-> ../g", "g/HEAD": commit}},
		"linked package": {files: testtree.Files{"p/package.json": "-> ../package.json", "package.json": `{"version":"9"}`}},
	} {
		c.files["key"], c.files["p/.key"] = commit, commit
		if got := readSignals(open(t, testtree.New(t, c.files)+"/p")); got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
