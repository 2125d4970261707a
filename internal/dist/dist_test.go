package main

import (
	"archive/zip"
	"debug/elf"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestTheArchiveIsStaticAndReproducibleAndDoesTheMainJob(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only a Linux binary is wholly static")
	}
	t.Parallel()
	build := func(source string) *shell {
		sh, dist := builder(t, source), t.TempDir()
		sh.set("GOFLAGS", "-race") // which must not reach the release
		sh.run("make dist TARGETS=linux/" + runtime.GOARCH + " DIST=" + dist)
		sh.folder = dist
		return sh
	}
	sh, elsewhere := build(checkout), build(clone(t))
	if here, there := read(sh.folder, "SHA256SUMS"), read(elsewhere.folder, "SHA256SUMS"); here != there {
		t.Errorf("two builds differ:\n%s%s", here, there)
	}

	sh.expect("sha256sum --check SHA256SUMS", ".tar.gz: OK")
	folder := filepath.Join(sh.folder, filepath.Dir(sh.run("tar -xzf *.tar.gz; echo */realm")))
	for _, name := range []string{"LICENSE", "README.md", "THIRD_PARTY_NOTICES"} {
		if read(folder, name) != read(checkout, name) {
			t.Errorf("%s differs from the checkout's", name)
		}
	}
	version := strings.TrimSpace(sh.run("*/realm --version"))
	if filepath.Base(folder) != "realm_"+version+"_linux_"+runtime.GOARCH || !strings.Contains(read(checkout, "CHANGELOG.md"), "\n## "+version+"\n") {
		t.Errorf("version %s is in %s, or not in the changelog", version, folder)
	}
	binary := must(elf.Open(filepath.Join(folder, "realm")))
	defer func() { _ = binary.Close() }()
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
		t.Error("the binary is linked dynamically")
	}
	doesTheMainJob(t, filepath.Join(folder, "realm"))
}

func TestWindowsGetsAZip(t *testing.T) {
	const name = "realm_1.0.0_windows_arm64"
	dist := t.TempDir()
	must(0, os.Mkdir(filepath.Join(dist, name), 0o700))
	must(0, os.WriteFile(filepath.Join(dist, name, "realm.exe"), []byte("MZ"), 0o600))
	t.Chdir(checkout)
	must(0, packAll(dist, []string{name}))

	archive := must(zip.OpenReader(filepath.Join(dist, name+".zip")))
	defer func() { _ = archive.Close() }()
	if len(archive.File) != 4 || string(must(fs.ReadFile(archive, name+"/realm.exe"))) != "MZ" || !strings.HasSuffix(read(dist, "SHA256SUMS"), "  "+name+".zip\n") {
		t.Errorf("the archive has %v", must(fs.Glob(archive, "*/*")))
	}
}

// In a module of its own, the example can use nothing internal.
func TestTheEmbeddingExampleIsAModuleOfItsOwn(t *testing.T) {
	t.Parallel()
	const module = "github.com/palisade-dev/palisade"
	sh := builder(t, example(t, "embed"))
	// The checkout's requirements and sums stand in for go mod tidy, which would need the network.
	must(0, os.WriteFile(filepath.Join(sh.folder, "go.mod"), []byte(strings.Replace(read(checkout, "go.mod"), module, "shop.example/orders", 1)), 0o600))
	must(0, os.WriteFile(filepath.Join(sh.folder, "go.sum"), []byte(read(checkout, "go.sum")), 0o600))
	sh.set("CHECKOUT", must(filepath.Abs(checkout)))
	sh.run(`go mod edit -require=` + module + `@v0.0.0 -replace=` + module + `="$CHECKOUT"`)
	commands := commandsIn(t, read(sh.folder, "README.md"))
	if len(commands) != 1 {
		t.Fatalf("its README shows %q", commands)
	}
	sh.expect(commands[0], `completed {"charged":120}`)
}
