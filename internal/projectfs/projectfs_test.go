//go:build unix

package projectfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/internal/testtree"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func layout(t *testing.T) (string, *FS) {
	base := testtree.New(t, testtree.Files{
		"secret.txt": "SECRET", "other/x": "SECRET", "shop2/x": "SECRET", "alias": "-> shop",
		"shop/a.js": "ok", "shop/dé jà/b.js": "ok", "shop/prod.env/c.js": "ok",
		"shop/.env": "SECRET", "shop/prod.ENV.js": "ok", "shop/live.ENV": "SECRET", "shop/.git/config": "SECRET",
		"shop/.git/node_modules/x": "SECRET", "shop/node_modules/.pnpm/p/i.js": "ok",
		"shop/node_modules/p": "-> .pnpm/p", "shop/node_modules/.pnpm/p/.env": "SECRET", "shop/node_modules/up": "-> ..",
		"shop/in": "-> a.js", "shop/out": "-> ../secret.txt", "shop/gone": "-> ../nothing", "shop/outdir": "-> ../other",
		"shop/dot": "-> .env", "shop/loop": "-> loop", "shop/round": "-> ../nothing/../shop/a.js",
	})
	testtree.Write(t, base, testtree.Files{
		"shop/abs":     "-> " + base + "/alias/a.js",
		"shop/winding": "-> " + strings.Repeat("./", maxLinkNames) + "a.js", "shop/" + strings.Repeat("d/", maxDepth) + "x": "ok",
	})
	if err := syscall.Mkfifo(base+"/shop/pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	files, err := New(base + "/alias")
	if err != nil {
		t.Fatal(err)
	}
	return base, files
}

func TestReadFile(t *testing.T) {
	base, files := layout(t)
	for want, names := range map[string][]string{
		"ok": {"a.js", "dé jà/b.js", "prod.env/c.js", "prod.ENV.js", "in", "abs", "round", "node_modules/p/i.js", "../alias/a.js"},
		"is hidden": {".env", ".absent", "live.ENV", "absent.env", ".git/config", ".git/absent", ".git/node_modules/x", "dot",
			"node_modules/p/.env", "node_modules/p/.absent", "node_modules/up/.git/config"},
		"is OUTSIDE":         {"../secret.txt", "../absent", "../shop2/x", "out", "gone", "outdir/x", "outdir/absent", "../secret.txt/x"},
		"not a regular file": {"pipe", "dé jà"},
		"no such file":       {"absent", "absent/x"},
		"too many levels":    {"loop", "winding"},
		"too long":           {strings.Repeat("a/", 5000), strings.Repeat("d/", maxDepth) + "x"},
	} {
		for _, name := range names {
			for _, view := range []*FS{files, files.Cached()} {
				data, err := view.ReadFile(base+"/shop/"+name, policy.MiB)
				if err != nil {
					data = []byte(err.Error())
				}
				if !strings.Contains(string(data), want) || (err == nil) != (want == "ok") {
					t.Errorf("%.40s: got %q, want %q", name, data, want)
				}
			}
		}
	}
	_, err := files.ReadFile(base+"/shop/a.js", 1)
	if _, ok := errors.AsType[*policy.LimitError](err); !ok {
		t.Errorf("a file over the limit gave %v", err)
	}
	if _, err := new(FS).ReadFile(base+"/shop/a.js", policy.MiB); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("the zero FS gave %v", err)
	}
}

func TestNoPathReadsASecret(t *testing.T) {
	base, files := layout(t)
	names := strings.Fields(".. . shop alias other x secret.txt .env .git config node_modules up p .pnpm outdir out dot a.js i.js")
	cached := files.Cached()
	rapid.Check(t, func(t *rapid.T) {
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(names), 1, 5), 30, 30).Draw(t, "paths") {
			if data, _ := cached.ReadFile(base+"/shop/"+strings.Join(parts, "/"), policy.MiB); string(data) == "SECRET" {
				t.Fatalf("read %v", parts)
			}
		}
	})
}

func TestSwapAfterTheCheck(t *testing.T) {
	for name, swap := range map[string]testtree.Files{
		"file to hidden":    {"shop/d/config": "-> ../.git/config"},
		"folder to hidden":  {"shop/d": "-> .git"},
		"folder to outside": {"shop/d": "-> ../other"},
		"file to pipe":      {},
	} {
		base, files := layout(t)
		testtree.Write(t, base, testtree.Files{"shop/d/config": "ok", "other/config": "SECRET"})
		files, path := files.Cached(), base+"/shop/d/config"
		if _, err := files.Stat(path); err != nil {
			t.Fatal(err)
		}
		if testtree.Write(t, base, swap); len(swap) == 0 {
			if err := os.Rename(base+"/shop/pipe", path); err != nil {
				t.Fatal(err)
			}
		}
		if data, err := files.ReadFile(path, policy.MiB); err == nil {
			t.Errorf("%s: read %q", name, data)
		}
	}
}

func TestFindTrustRoot(t *testing.T) {
	base := testtree.New(t, testtree.Files{
		"package.json": "", "home/package.json": "", "home/loose/w/x": "", "home/repo/.git": "", "home/repo/w/x": "",
		"home/repo/app/package.json": "", "home/repo/app/w/x": "", "beside/w/x": "", "link": "-> home",
	})
	t.Setenv("HOME", base+"/home")
	for start, want := range map[string]string{
		"home/repo/w": "home/repo", "home/repo/app/w": "home/repo/app", "home/repo/app": "home/repo/app",
		"home/loose/w": "home/loose/w", "link/loose/w": "link/loose/w", "beside/w": "beside/w", "home": "", "link": "", ".": "",
	} {
		if want != "" {
			want = filepath.Join(base, want)
		}
		if got := FindTrustRoot(filepath.Join(base, start)); got != want {
			t.Errorf("%s: got %q, want %q", start, got, want)
		}
	}
	if got := FindTrustRoot("/"); got != "" {
		t.Errorf("/: got %q", got)
	}
}

func TestDecodeText(t *testing.T) {
	for data, want := range map[string]string{
		"\xef\xbb\xbfé": "é", "\xff\xfea\x00\xe9\x00": "aé", "\xfe\xff\x00a": "a", "a\xe9\xe9b": "a\ufffd\ufffdb", "\xef\xbb\xbf\xff": "\ufffd",
	} {
		if got := DecodeText([]byte(data)); got != want {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
	}
}
