package loader

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/testtree"
	"github.com/palisade-dev/palisade/loader/identity"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func flow(extensions string) string {
	return "id: flow\nname: Flow\nversion: 1\n" + extensions + "\nsteps:\n  only:\n    description: One.\n    execution: auto\n    handler: hello\n"
}

// shop returns a folder that holds the project shop, with the files changed.
func shop(t *testing.T, changes testtree.Files) string {
	base := testtree.New(t, testtree.Files{
		"outside.mjs": "", "shop/package.json": `{"version":"1.4.0"}`, "shop/flow/workflow.yaml": flow("extensions: ../ext/a.mjs"),
		"shop/ext/a.mjs": "import 'dep'; export default {}", "shop/node_modules/dep/index.js": "",
	})
	testtree.Write(t, base, changes)
	t.Setenv("REALM_CACHE", t.TempDir())
	return base
}

func load(t *testing.T, path string, opts Options) *Project {
	t.Helper()
	project, err := Load(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return project
}

func wantError(t *testing.T, err error, base, want string) {
	t.Helper()
	if err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), base, "/srv"), want) {
		t.Errorf("got  %v\nwant %s", err, want)
	}
}

func TestRefusals(t *testing.T) {
	const outside = "resolves to '/srv/outside.mjs', which is OUTSIDE the workflow's trust root '/srv/shop'. " +
		"Extension modules must live within the project containing the workflow "
	for declared, want := range map[string]string{
		"../ext/b.mjs": "Cannot resolve extension module '../ext/b.mjs' of workflow 'flow' (resolved: /srv/shop/ext/b.mjs): " +
			"ENOENT: no such file or directory, lstat '/srv/shop/ext/b.mjs'",
		"../../outside.mjs": "Extension module '../../outside.mjs' " + outside,
		"../ext/link.mjs":   "Extension module '../ext/link.mjs' " + outside,
		"../../absent.mjs":  "resolves to '/srv/absent.mjs', which is OUTSIDE",
		"../.x/a.mjs":       "'/srv/shop/.x/a.mjs' is hidden",
		"../ext":            "Failed to import module '../ext' (/srv/shop/ext): '/srv/shop/ext' is not a regular file",
		"./workflow.yaml":   `Unknown file extension ".yaml"`,
		"../ext/e.ts":       `Failed to import module '../ext/e.ts' (/srv/shop/ext/e.ts): Unexpected ";" (/srv/shop/ext/e.ts:1:9)`,
	} {
		base := shop(t, testtree.Files{
			"shop/flow/workflow.yaml": flow("extensions: [../ext/a.mjs, " + declared + "]"),
			"shop/ext/link.mjs":       "-> ../../outside.mjs", "shop/.x/a.mjs": "", "shop/ext/e.ts": "let a = ;",
		})
		_, err := Load(t.Context(), base+"/shop/flow/workflow.yaml", Options{})
		wantError(t, err, base, want)
	}
}

func TestRecordedFormats(t *testing.T) {
	base := shop(t, testtree.Files{
		"shop/flow/workflow.yaml": flow("extensions: [../ext/a.mjs, ./b.cjs, ./c.js, ./d.js, ./e.cts]"),
		"shop/flow/b.cjs":         "", "shop/flow/c.js": "module.exports = {}", "shop/flow/d.js": "exports.__esModule = true", "shop/flow/e.cts": "",
	})
	var got []string
	for _, module := range load(t, base+"/shop/flow/workflow.yaml", Options{}).Identity().Modules {
		got = append(got, module.Format)
	}
	if strings.Join(got, " ") != "esm cjs esm cjs ts-esbuild" {
		t.Errorf("got %v", got)
	}
}

func TestWorkflowFile(t *testing.T) {
	base := shop(t, testtree.Files{
		"shop/.ci/w.yaml": flow(""), "shop/link.yaml": "-> ../w.yaml", "shop/dot.yaml": "-> .ci/w.yaml", "w.yaml": flow(""),
		"code.yaml": flow("extensions: ./outside.mjs"), "alias": "-> shop",
	})
	t.Setenv("HOME", base)
	for _, name := range []string{"/shop/.ci/w.yaml", "/alias/.ci/w.yaml", "/w.yaml"} {
		if project := load(t, base+name, Options{}); project.HasCode() || project.Identity() != nil {
			t.Errorf("%s has code", name)
		}
	}
	if project := load(t, base+"/alias/flow/workflow.yaml", Options{}); project.Entries[0].Module.Path != base+"/shop/ext/a.mjs" {
		t.Errorf("got %+v", project.Entries)
	}
	for name, want := range map[string]string{
		"/shop/link.yaml": "is OUTSIDE", "/shop/dot.yaml": "is hidden", "/code.yaml": "never a trust root", "/gone/w.yaml": "ENOENT",
	} {
		_, err := Load(t.Context(), base+name, Options{})
		wantError(t, err, base, want)
	}
	project := load(t, base+"/code.yaml", Options{Root: base})
	if _, err := project.ReadFile(base + "/shop/.ci/w.yaml"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

func loadStored(t *testing.T, stored jsonv.Value) (*Project, error) {
	project, err := OpenStored(stored, Options{})
	return withCode(t.Context(), project, err)
}

func TestStoredWorkflow(t *testing.T) {
	base := shop(t, nil)
	stored := load(t, base+"/shop/flow/workflow.yaml", Options{}).Workflow.Stored()
	for want, fields := range map[string][]jsonv.Field{
		"OUTSIDE the workflow's trust root '/srv/shop'": {jsonv.F("trust_root", jsonv.String(base)), jsonv.F("extensions", jsonv.String("../../outside.mjs"))},
		"was created by an agent (origin: 'agent')":     {jsonv.F("origin", jsonv.String("agent"))},
		"carries no source_dir/trust_root":              {jsonv.F("source_dir", jsonv.String(""))},
		"ENOENT":                                        {jsonv.F("source_dir", jsonv.String(base+"/gone"))},
	} {
		_, err := loadStored(t, stored.With(fields...))
		wantError(t, err, base, want)
	}
	if project, err := loadStored(t, stored); err != nil || len(project.Graph.Modules()) != 2 {
		t.Errorf("got %v, %v", project, err)
	}
}

func TestExtensionsModule(t *testing.T) {
	base := shop(t, testtree.Files{"fix/repair.mjs": "import './b.mjs'; import '../shop/ext/a.mjs'; import '../outside.mjs'", "fix/b.mjs": ""})
	t.Chdir(base)
	t.Setenv("REALM_CACHE", base+"/fix/cache")
	project := load(t, "shop/flow/workflow.yaml", Options{ExtensionsModule: "fix/repair.mjs"})
	notice := "[realm] --extensions-module override active: loading 'fix/repair.mjs' (resolved: " + base +
		"/fix/repair.mjs). Declared workflow extensions are IGNORED."
	if strings.Join(project.Notices, "") != notice || !project.Identity().OverrideActive || project.Cache != "" {
		t.Errorf("got %+v", project)
	}
	edges := project.Graph.Imports(project.Entries[0].Module)
	if edges[0].Err != nil || edges[1].Err != nil || !errors.Is(edges[2].Err, fs.ErrPermission) {
		t.Errorf("got %+v", edges)
	}
	_, err := Load(t.Context(), "shop/flow/workflow.yaml", Options{ExtensionsModule: "gone.mjs"})
	wantError(t, err, base, "Cannot resolve --extensions-module 'gone.mjs': ENOENT")
}

func TestExtensionAlone(t *testing.T) {
	base := shop(t, testtree.Files{"mine.mjs": "import './outside.mjs'", "shop/link.mjs": "-> ../outside.mjs"})
	t.Setenv("HOME", base)
	project, err := LoadExtension(t.Context(), base+"/shop/ext/a.mjs", Options{})
	if err != nil || len(project.Graph.Modules()) != 2 || project.Notices != nil || project.Cache == "" {
		t.Fatalf("got %+v, %v", project, err)
	}
	if project, err = LoadExtension(t.Context(), base+"/mine.mjs", Options{}); err != nil || len(project.Graph.Modules()) != 1 {
		t.Errorf("a file in the home folder must come alone: got %+v, %v", project, err)
	}
	_, err = LoadExtension(t.Context(), base+"/shop/link.mjs", Options{})
	wantError(t, err, base, "is OUTSIDE")
}

func TestCheckDrift(t *testing.T) {
	for name, c := range map[string]struct {
		change testtree.Files
		want   string
	}{
		"nothing":   {nil, "same same same"},
		"entry":     {testtree.Files{"shop/ext/a.mjs": ""}, "differs differs differs"},
		"neighbour": {testtree.Files{"shop/ext/b.json": ""}, "same differs same"},
		"package":   {testtree.Files{"shop/node_modules/dep/index.js": "1"}, "same same differs"},
		"link out":  {testtree.Files{"shop/ext/a.mjs": "-> ../../outside.mjs"}, "missing differs missing"},
	} {
		base := shop(t, nil)
		recorded := load(t, base+"/shop/flow/workflow.yaml", Options{}).Identity()
		testtree.Write(t, base, c.change)
		drift := CheckDrift(t.Context(), recorded, policy.Limits{})
		var got []string
		for _, finding := range drift {
			got = append(got, string(finding.Status))
		}
		if strings.Join(got, " ") != c.want || drift.Found() != (c.change != nil) {
			t.Errorf("%s: got %v", name, drift)
		}
		if err := os.RemoveAll(base + "/shop"); err != nil {
			t.Fatal(err)
		}
		if drift := CheckDrift(t.Context(), recorded, policy.Limits{}); drift[0].Status != identity.Missing {
			t.Errorf("project deleted: got %v", drift)
		}
	}
}
