package jsbridge

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func TestEachRunBuildsItsOwnAndTheCacheHoldsNoConfig(t *testing.T) {
	const secret = "revealed-7c1e55"
	p := newProject(t, files{
		"workflow.yaml": "{id: w, name: w, version: 1, steps: {a: {description: a, execution: auto, handler: h}}}",
		"realm.yaml":    "{version: 1, handlers: {h: {use: ./make.mjs, config: {key: '${secret:KEY}'}}}}",
		".env":          "KEY=" + secret,
		"make.mjs": `let built = 0, kept;
export default ({ config }) => { let calls = 0; built++; kept = config; return { execute: () => ({ data: [built, ++calls, kept.key.length] }) }; };`,
	})
	dir := t.TempDir()
	for range 2 { // with an empty cache, and a warm one
		project, err := loader.Load(t.Context(), filepath.Join(p.root, "workflow.yaml"), loader.Options{Policy: policy.Policy{AllowAll: true}})
		if err != nil {
			t.Fatal(err)
		}
		x, err := Load(t.Context(), project, Options{Cache: dir})
		if err != nil {
			t.Fatal(err)
		}
		for range 3 {
			session := x.NewSession("run")
			for _, want := range []string{"[1,1,15]", "[1,2,15]"} {
				if got, _, err := session.CallHandler(t.Context(), engine.HandlerCall{Step: "a", Handler: "h"}); err != nil || got.Data.String() != want {
					t.Errorf("got %s, %v; want %s", got.Data, err, want)
				}
			}
			session.Close()
		}
		if !x.recall(t.Context()) {
			t.Error("the load is not in the cache")
		}
	}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secret)) {
			t.Errorf("%s holds the secret", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
