package ondisk

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/identity"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxPackageFile = 4 * policy.MiB
	maxVersion     = 256 // npm's own bound
	maxGitFile     = 4096
)

func readSignals(files *projectfs.FS) identity.Signals {
	if len(files.Roots()) == 0 {
		return identity.Signals{}
	}
	root := files.Roots()[0]
	return identity.Signals{PackageVersion: packageVersion(files, root), GitHead: gitHead(files, filepath.Join(root, ".git"))}
}

func packageVersion(files *projectfs.FS, root string) string {
	data, _ := files.ReadFile(filepath.Join(root, "package.json"), maxPackageFile)
	manifest, _ := jsonv.Parse(projectfs.DecodeText(data))
	if version := manifest.Get("version").Text(); len(version) <= maxVersion {
		return version
	}
	return ""
}

// gitHead returns the commit that HEAD points to. The project wrote these
// files, so only a commit ID, reached without links from .git/refs, is taken.
func gitHead(files *projectfs.FS, git string) string {
	head := readGitFile(files, filepath.Join(git, "HEAD"))
	if ref, ok := strings.CutPrefix(head, "ref: "); ok {
		path := filepath.Join(git, ref)
		if _, ok := projectfs.Under(filepath.Join(git, "refs"), path); !ok {
			return ""
		}
		head = readGitFile(files, path)
	}
	if len(head) != 40 && len(head) != 64 || strings.Trim(head, "0123456789abcdef") != "" {
		return ""
	}
	return head
}

func readGitFile(files *projectfs.FS, path string) string {
	file, _, err := files.OpenExact(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, maxGitFile))
	return strings.TrimSpace(string(data))
}
