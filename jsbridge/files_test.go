package jsbridge

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func (p *testProject) loadGranting(grants policy.Policy) *Extensions {
	p.t.Helper()
	project, err := loader.LoadExtension(p.t.Context(), p.entry, loader.Options{Policy: grants})
	if err != nil {
		p.t.Fatal(err)
	}
	x, err := Load(p.t.Context(), project, p.options)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(x.Close)
	return x
}

func TestACachedLoadFollowsWhatItAskedAbout(t *testing.T) {
	p := handlerProject(t, `const seen = [process.env.SHOP_MODE, Object.keys(process.env), process.cwd().split("/").pop()]`, `return { data: seen.join() }`)
	p.options.Cache = t.TempDir()
	p.write(files{"a/file": "", "b/file": ""})
	check := func(want string, cached bool, granted ...string) {
		t.Helper()
		x := p.loadGranting(policy.Policy{Env: granted})
		if fromCache := x.spare == nil; fromCache != cached {
			t.Errorf("%s: from the cache: %v", want, fromCache)
		}
		expect(t, p.call(p.session(x)), want)
	}
	t.Chdir(filepath.Join(p.root, "a"))
	check(`",,a"`, false)
	check(`",,a"`, true)
	t.Chdir(filepath.Join(p.root, "b"))
	check(`",,b"`, false)
	t.Setenv("SHOP_REGION", "eu")
	check(`",,b"`, true)
	check(`",SHOP_REGION,b"`, false, "SHOP_REGION")
	t.Setenv("SHOP_MODE", "live")
	check(`"live,SHOP_MODE,b"`, false, "SHOP_MODE")
	check(`",,b"`, false)
	check(`",,b"`, true)
}

func TestACachedLoadRepeatsItsRefusals(t *testing.T) {
	p := handlerProject(t, `const mode = process.env.SHOP_MODE`, `return { data: mode ?? "unset" }`)
	p.options.Cache = t.TempDir()
	t.Setenv("SHOP_MODE", "live")
	fresh, cached := p.loadGranting(policy.Policy{}), p.loadGranting(policy.Policy{})
	if cached.spare != nil {
		t.Error("the load was not cached")
	}
	want, got := fresh.project.Broker.Loaded().Effects, cached.project.Broker.Loaded().Effects
	if len(want) != 1 || want[0].Outcome != policy.Denied || !reflect.DeepEqual(got, want) {
		t.Errorf("recorded %+v from the cache, and %+v without", got, want)
	}
	expect(t, p.call(p.session(cached)), `"unset"`)
	expect(t, p.call(p.session(p.loadGranting(policy.Policy{Env: []string{"SHOP_MODE"}}))), `"live"`)
}

func TestRefusedFilesAreThrownAndRecorded(t *testing.T) {
	p := handlerProject(t, `import fs from "node:fs"; const at = (name) => import.meta.dirname + "/" + name`, `
		const failure = await fs.promises.writeFile(at("out.txt"), "x").catch((error) => error);
		return { data: [fs.existsSync(at(".env")), fs.readdirSync(at("")), failure.name, failure.message] }`)
	p.write(files{".env": "KEY=1"})
	got, report := p.outcome(t.Context(), p.session(p.load()))
	expect(t, got, `[false,["main.mjs","package.json"],"PermissionError","Not allowed to write '/out.txt'. Grant it with --allow-write /out.txt."]`)
	var recorded []string
	for _, effect := range report.Effects {
		recorded = append(recorded, effect.Method+" "+effect.Outcome)
	}
	expect(t, strings.Join(recorded, ", "), "writeFile denied, access denied, readdir allowed")
}

func TestWritesThatWereNotAwaitedAreFinished(t *testing.T) {
	p := handlerProject(t, `import fs from "node:fs"; const out = import.meta.dirname + "/out"`, `
		fs.promises.mkdir(out).then(() => { const log = fs.createWriteStream(out + "/log"); log.write("a"); log.end("b") });
		return { data: 1 }`)
	expect(t, p.call(p.session(p.loadGranting(policy.Policy{Write: []string{filepath.Join(p.root, "out")}}))), "1")
	written, _ := os.ReadFile(filepath.Join(p.root, "out", "log"))
	expect(t, string(written), "ab")
}

func TestExitFailsTheStepEvenIfCaught(t *testing.T) {
	p := handlerProject(t, `process.on("uncaughtException", () => {})`, `try { process.exit(3) } catch {} return { data: 1 }`)
	if got := p.run(); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, "process.exit(3) was called") {
		t.Errorf("got %s", got)
	}
}
