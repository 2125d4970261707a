//go:build unix

package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/palisade-dev/palisade/internal/projectfs"
	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	private   = "PRIVATE" // the content of each file that needs a grant of its own
	overwrite = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
)

// site is a folder with a project in "p", and things around it.
type site struct {
	*Scope
	t   *testing.T
	top string
}

func (s *site) at(path string) string { return s.top + "/" + path }

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// newSite takes the policy's paths as relative to the site.
func newSite(t *testing.T, grants policy.Policy) *site {
	top, err := filepath.EvalSymlinks(t.TempDir())
	s := &site{t: t, top: top}
	s.must(err)
	for path, content := range map[string]string{
		"p/a.txt": "own", "p/sub/b.txt": "own", "p/node_modules/.pnpm/c.js": "own", "data/d.txt": "data", "out/old.txt": "old",
		"p/.env": private, "p/sub/live.env": private, "p/.git/config": private, "p/conf/keys.txt": private, "p/ops/policy.yaml": private,
		"data/.netrc": private, "else/e.txt": private, "state/runs.bolt": private,
	} {
		s.must(os.MkdirAll(filepath.Dir(s.at(path)), 0o700))
		s.must(os.WriteFile(s.at(path), []byte(content), 0o600))
	}
	for link, target := range map[string]string{
		"p/to-own": "sub/b.txt", "p/to-env": ".env", "p/to-else": "../else", "p/to-data": s.at("data"), "p/to-policy": "ops/policy.yaml",
		"out/to-else": "../else/e.txt", "out/dangling": "../else/new.txt", "data-link": "data",
	} {
		s.must(os.Symlink(target, s.at(link)))
	}
	s.must(os.Link(s.at("state/runs.bolt"), s.at("p/twin")))
	s.must(syscall.Mkfifo(s.at("p/pipe"), 0o600))
	grants.Read, grants.Write = slices.Clone(grants.Read), slices.Clone(grants.Write)
	for _, paths := range [][]string{grants.Read, grants.Write} {
		for i := range paths {
			paths[i] = filepath.Clean(s.at(paths[i]))
		}
	}
	own, err := projectfs.New(s.at("p"))
	s.must(err)
	b := New(Config{Policy: grants, Limits: policy.DefaultLimits()})
	b.UseFiles(own)
	b.Protect(s.at("state/runs.bolt"), s.at("p/ops/policy.yaml"), s.at("out/cache"))
	_, err = own.HideSecrets(s.at("p/conf/keys.txt"))
	s.must(err)
	s.Scope = b.Begin(t.Context(), Attempt{})
	return s
}

func (s *site) read(path string) error {
	_, err := s.ReadFile(s.at(path))
	return err
}

func (s *site) write(path string) error {
	return s.WriteFile(s.at(path), []byte("new"), overwrite, 0o600)
}

func (s *site) move(from, to string) error { return s.Rename(s.at(from), s.at(to)) }

// wantRefusal takes a part of the message, in which @ stands for the site.
func (s *site) wantRefusal(err error, part string) {
	s.t.Helper()
	if !errors.As(err, new(*policy.PermissionError)) || !strings.Contains(strings.ReplaceAll(err.Error(), s.top, "@"), part) {
		s.t.Errorf("got %v, want a refusal with %q", err, part)
	}
}

// contents returns what the site holds, by path.
func (s *site) contents() map[string]string {
	found := map[string]string{}
	s.must(filepath.Walk(s.top, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		found[path] = fmt.Sprint(info.Mode(), string(content))
		return err
	}))
	return found
}

func TestWithNoGrantOnlyOwnFilesAreRead(t *testing.T) {
	s := newSite(t, policy.Policy{})
	for _, path := range []string{"p/a.txt", "p/to-own", "p/node_modules/.pnpm/c.js", "p/sub/../a.txt"} {
		s.must(s.read(path))
	}
	refused := map[string]string{
		"p/.env": "--allow-read @/p/.env.", "p/to-env": "--allow-read @/p/.env.", "p/.missing": "--allow-read @/p/.missing.",
		"p/sub/live.env": "--allow-read", "p/.git/config": "--allow-read", "p/conf/keys.txt": "--allow-read", "p/conf/KEYS.txt": "--allow-read",
		"p/../else/e.txt": "--allow-read @/else/e.txt.", "p/to-else/e.txt": "--allow-read @/else/e.txt.", "else/missing": "--allow-read @/else/missing.",
		"else/it's": `--allow-read '@/else/it'\''s'.`, "p/pipe": "No flag", "p/to-policy": "No flag", "p/twin": "No flag",
	}
	for path, part := range refused {
		s.wantRefusal(s.read(path), part)
	}
	children, err := s.ReadDir(s.at("p"))
	s.must(err)
	var names []string
	for _, child := range children {
		names = append(names, child.Name)
	}
	if got := strings.Join(names, " "); got != "a.txt conf node_modules ops sub to-own" {
		t.Errorf("listed %s", got)
	}
	if err := s.read("p/a.txt\x00"); !errors.Is(err, syscall.EINVAL) {
		t.Errorf("a NUL gave %v", err)
	}
	effects, denied := s.End().Effects, 0
	for _, effect := range effects {
		if effect.Outcome == policy.Denied {
			denied += max(1, effect.Count)
		}
	}
	if denied != len(refused) {
		t.Errorf("%d refusals are on the record, of %d", denied, len(refused))
	}
	if linked := effects[1]; linked.Target != s.at("p/sub/b.txt") || linked.BytesReceived != 3 || linked.Kind != policy.KindRead {
		t.Errorf("recorded %+v", linked)
	}
}

func TestReadGrants(t *testing.T) {
	s := newSite(t, policy.Policy{Read: []string{"data-link", "p/.env", "p/conf/keys.txt", "state", "p/ops/policy.yaml", "p/to-else"}})
	for _, path := range []string{"data/d.txt", "data-link/d.txt", "p/to-data/d.txt", "p/.env", "p/conf/keys.txt"} {
		s.must(s.read(path))
	}
	s.wantRefusal(s.read("data/.netrc"), "--allow-read @/data/.netrc.")
	s.wantRefusal(s.read("state/runs.bolt"), "No flag")
	s.wantRefusal(s.read("p/ops/policy.yaml"), "No flag")
	// The project made this link, so the grant does not go where it leads.
	s.wantRefusal(s.read("p/to-else/e.txt"), "--allow-read @/else/e.txt.")
	s.wantRefusal(s.write("data/d.txt"), "--allow-write @/data/d.txt.")
	if _, err := s.broker.files.own.ReadFile(s.at("data/d.txt"), policy.KiB); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a read grant also serves imports: %v", err)
	}
}

func TestWriteGrants(t *testing.T) {
	s := newSite(t, policy.Policy{Write: []string{"out", "p", "new"}})
	s.must(os.Link(s.at("else/e.txt"), s.at("out/shared")))
	before := s.contents()
	s.wantRefusal(s.read("out/old.txt"), "--allow-read @/out/old.txt.")
	_, err := s.Open(s.at("out/old.txt"), os.O_RDWR|os.O_TRUNC, 0)
	s.wantRefusal(err, "--allow-read")
	s.wantRefusal(s.write("out/to-else"), "--allow-write @/else/e.txt.")
	s.wantRefusal(s.write("out/dangling"), "--allow-write @/else/new.txt.")
	s.wantRefusal(s.write("out/shared"), "second name")
	s.wantRefusal(s.Chmod(s.at("out/shared"), 0o777), "second name")
	s.wantRefusal(s.write("out/.bashrc"), "--allow-write @/out/.bashrc.")
	s.wantRefusal(s.write("out/CACHE/entry"), "No flag")
	s.wantRefusal(s.write("p/pipe"), "No flag")
	s.wantRefusal(s.move("out/old.txt", "p/seen.txt"), "--allow-read @/out/old.txt.")
	s.wantRefusal(s.move("p/.env", "p/seen.txt"), "--allow-write @/p/.env.")
	s.wantRefusal(s.move("p/a.txt", "p/ops/policy.yaml"), "No flag")
	s.wantRefusal(s.move("p/to-own", "p/link"), "link")
	s.wantRefusal(s.move("p/node_modules", "p/plain"), "hidden or protected")
	s.wantRefusal(s.CopyFile(s.at("p/.env"), s.at("p/seen.txt"), false), "--allow-read @/p/.env.")
	for _, folder := range []string{"p/sub", "p/conf", "p/ops"} {
		s.wantRefusal(s.move(folder, "p/node_modules/moved"), "hidden or protected")
		s.wantRefusal(s.Remove(s.at(folder), true), "hidden or protected")
	}
	if !maps.Equal(before, s.contents()) {
		t.Fatal("a refused operation changed the disk")
	}

	_, err = s.MakeDirs(s.at("new/a/b"), 0o700)
	s.must(errors.Join(err, s.write("new/a/b/c"), s.move("new/a", "out/a"), s.Chmod(s.at("out/a/b/c"), fs.ModeSetuid|0o700)))
	if got := s.contents()[s.at("out/a/b/c")]; got != "-rwx------new" {
		t.Errorf("the file is %q", got)
	}
	s.must(s.Remove(s.at("out"), true))
	s.must(os.Remove(s.at("else/e.txt"))) // the link to it went, and it stayed
}

func TestAllowAllKeepsOurFiles(t *testing.T) {
	s := newSite(t, policy.Policy{AllowAll: true})
	s.must(errors.Join(s.read("else/e.txt"), s.read("p/.env"), s.write("else/.new")))
	for _, path := range []string{"state/runs.bolt", "p/twin", "p/to-policy", "out/cache"} {
		s.wantRefusal(s.read(path), "No flag")
		s.wantRefusal(s.write(path), "No flag")
	}
	for _, path := range []string{"/proc/missing", "/dev/missing"} {
		_, err := s.Stat(path)
		s.wantRefusal(err, "No flag")
	}
	s.wantRefusal(s.move("state", "moved"), "hidden or protected")
}

func TestSecretsFile(t *testing.T) {
	s := newSite(t, policy.Policy{Read: []string{"data"}})
	for path, allowed := range map[string]bool{"p/.env": true, "p/to-own": true, "data/d.txt": false, "data/.netrc": false, "p/to-else/e.txt": false, "p/to-policy": false} {
		if _, err := s.broker.files.own.HideSecrets(s.at(path)); (err == nil) != allowed {
			t.Errorf("%s: %v", path, err)
		}
	}
	s.wantRefusal(s.read("p/sub/b.txt"), "--allow-read")
	if _, err := s.broker.files.own.ReadFile(s.at("p/sub/b.txt"), policy.KiB); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("the secrets file can be imported: %v", err)
	}
}

func TestLinkSwappedInAfterTheCheck(t *testing.T) {
	s := newSite(t, policy.Policy{Write: []string{"p"}})
	use := s.resolve("open", s.at("p/sub/e.txt"), projectfs.Write, follow)
	s.must(errors.Join(use.err, os.RemoveAll(s.at("p/sub")), os.Symlink("../else", s.at("p/sub"))))
	before := s.contents()
	_, _, openErr := use.Open(overwrite, 0o600)
	_, statErr := use.Stat()
	if openErr == nil || statErr == nil || use.Remove(false) == nil || use.SetTimes(time.Now(), time.Now()) == nil || !maps.Equal(before, s.contents()) {
		t.Error("an operation followed the link")
	}
}

func TestFileLimits(t *testing.T) {
	s := newSite(t, policy.Policy{Write: []string{"out"}})
	file, err := s.Open(s.at("out/big"), overwrite, 0o600)
	s.must(err)
	s.broker.config.Limits.Memory = 2
	for _, err := range []error{file.Truncate(s.Scope, 1<<40), file.Write(s.Scope, []byte("x"), 1<<40), s.read("p/a.txt")} {
		if !errors.As(err, new(*policy.LimitError)) {
			t.Errorf("got %v, want a limit", err)
		}
	}
	if _, err := s.MakeDirs(s.at("out"+strings.Repeat("/a", 1900)), 0o700); !errors.Is(err, syscall.ENAMETOOLONG) {
		t.Errorf("a deep path gave %v", err)
	}

	later := s.broker.Begin(t.Context(), Attempt{})
	s.must(errors.Join(file.Write(later, []byte("ab"), Here), file.Write(later, []byte("c"), Here), file.Close()))
	if effects := later.End().Effects; len(effects) != 1 || effects[0].BytesSent != 3 || effects[0].Kind != policy.KindWrite {
		t.Errorf("a later step's writes are recorded as %+v", effects)
	}
}

func TestNoSequenceReachesAPrivateFile(t *testing.T) {
	names := []string{
		"p", "p/sub", "p/conf", "p/ops", "p/.git", "p/node_modules", "p/node_modules/x", "p/x", "p/to-else", "p/to-env", "p/twin", "p/.env",
		"out", "out/x", "out/to-else", "out/dangling", "data", "state", "else",
	}
	leaves := []string{"", "", "", "/live.env", "/keys.txt", "/policy.yaml", "/config", "/e.txt", "/.netrc", "/runs.bolt", "/b.txt", "/..", "/x"}
	path := rapid.Custom(func(r *rapid.T) string {
		return rapid.SampledFrom(names).Draw(r, "name") + rapid.SampledFrom(leaves).Draw(r, "leaf")
	})
	rapid.Check(t, func(r *rapid.T) {
		s := newSite(t, policy.Policy{Read: []string{"out", "data", "state"}, Write: []string{"p", "out", "data", "state"}})
		before := s.contents()
		for range 30 {
			from, to := path.Draw(r, "from"), path.Draw(r, "to")
			switch rapid.IntRange(0, 4).Draw(r, "operation") {
			case 0:
				_ = s.write(to)
			case 1:
				_ = s.CopyFile(s.at(from), s.at(to), false)
			case 2:
				_ = s.Remove(s.at(to), true)
			default:
				_ = s.move(from, to)
			}
		}
		after := s.contents()
		for path, content := range before {
			if strings.HasSuffix(content, private) && after[path] != content {
				r.Fatalf("%s changed", path)
			}
		}
		for path := range after {
			if content, _ := s.ReadFile(path); string(content) == private {
				r.Fatalf("%s can be read", path)
			}
		}
	})
}
