package modules

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/testtree"
)

var installed = testtree.Files{
	"package.json": `{"name":"shop","exports":{"./self":"./src/b.js"},
		"imports":{"#b":{"browser":"./no.js","node":"./src/b.js"},"#lib/*":"./src/*.js","#dep":"plain","#bad":"../x.js"}}`,
	"src/a.js": "", "src/b.js": "", "src/c d%.js": "", "src/data.json": "", "src/dir/index.js": "", "src/dir.js": "",
	"src/notes.txt": "", "src/config.env.js": "",
	"node_modules/plain/package.json": `{"main":"lib/main"}`, "node_modules/plain/lib/main.js": "", "node_modules/plain/sub.js": "",
	"node_modules/bare/index.js": "", "node_modules/empty/package.json": `{}`, "node_modules/broken/package.json": `{`,
	"node_modules/mixed/package.json": `{"exports":{".":"./a.js","node":"./a.js"}}`,
	"node_modules/sugar/package.json": `{"exports":{"types":"./no.js","module-sync":"./a.js","default":"./no.js"}}`, "node_modules/sugar/a.js": "",
	"node_modules/nomain/package.json": `{"exports":{"./a":"./a.js"}}`,
	"node_modules/@s/map/package.json": `{"exports":{".":{"import":"./i.mjs","require":"./r.cjs"},"./f/*":"./f/*.js","./f/*.js":"./f/*.js",
		"./f/private/*":null,"./list":[{"browser":"./no.js"},"bad","./i.mjs"],"./up":"../plain/sub.js","./gone":"./gone.js","./enc":"./%2e%2e/x.js"}}`,
	"node_modules/@s/map/i.mjs": "", "node_modules/@s/map/r.cjs": "", "node_modules/@s/map/f/x.js": "", "node_modules/@s/map/f/private/y.js": "",
	"node_modules/plain/node_modules/bare/index.js":            "",
	"node_modules/linked":                                      "-> .pnpm/linked@1/node_modules/linked",
	"node_modules/.pnpm/linked@1/node_modules/linked/index.js": "",
	"node_modules/.pnpm/linked@1/node_modules/peer":            "-> ../../peer@2/node_modules/peer",
	"node_modules/.pnpm/peer@2/node_modules/peer/index.js":     "",
}

// Each row is an importer, a specifier, and what import and require give: a path
// or an error code. TestNodeAgrees holds the table to Node itself.
var resolutions = [][4]string{
	{"src/a.js", "./b.js", "src/b.js", "src/b.js"},
	{"src/a.js", "./b", "ERR_MODULE_NOT_FOUND", "src/b.js"},
	{"src/a.js", "./data", "ERR_MODULE_NOT_FOUND", "src/data.json"},
	{"src/a.js", "./dir", "ERR_UNSUPPORTED_DIR_IMPORT", "src/dir.js"},
	{"src/a.js", "./b.js/", "ERR_UNSUPPORTED_DIR_IMPORT", "MODULE_NOT_FOUND"},
	{"src/a.js", "./dir/", "ERR_UNSUPPORTED_DIR_IMPORT", "src/dir/index.js"},
	{"src/a.js", "./b.js?v=1#x", "src/b.js", "MODULE_NOT_FOUND"},
	{"src/a.js", "./c%20d%25.js", "src/c d%.js", "MODULE_NOT_FOUND"},
	{"src/a.js", "./dir%2Findex.js", "ERR_INVALID_MODULE_SPECIFIER", "MODULE_NOT_FOUND"},
	{"src/a.js", "./notes.txt", "ERR_UNKNOWN_FILE_EXTENSION", "src/notes.txt"},
	{"src/a.js", "ROOT/src/b.js", "src/b.js", "src/b.js"},
	{"src/a.js", "file://ROOT/src/b.js", "src/b.js", "MODULE_NOT_FOUND"},
	{"src/a.js", "ftp:x", "ERR_UNSUPPORTED_ESM_URL_SCHEME", "MODULE_NOT_FOUND"},
	{"src/a.js", "fs/promises", "node:fs/promises", "node:fs/promises"},
	{"src/a.js", "node:test", "node:test", "node:test"},
	{"src/a.js", "test", "ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND"},
	{"src/a.js", "plain", "node_modules/plain/lib/main.js", "node_modules/plain/lib/main.js"},
	{"src/a.js", "plain/sub", "ERR_MODULE_NOT_FOUND", "node_modules/plain/sub.js"},
	{"src/a.js", "bare", "node_modules/bare/index.js", "node_modules/bare/index.js"},
	{"node_modules/plain/sub.js", "bare", "node_modules/plain/node_modules/bare/index.js", "node_modules/plain/node_modules/bare/index.js"},
	{"src/a.js", "empty", "ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND"},
	{"src/a.js", "broken", "ERR_INVALID_PACKAGE_CONFIG", "ERR_INVALID_PACKAGE_CONFIG"},
	{"src/a.js", "mixed", "ERR_INVALID_PACKAGE_CONFIG", "ERR_INVALID_PACKAGE_CONFIG"},
	{"src/a.js", "sugar", "node_modules/sugar/a.js", "node_modules/sugar/a.js"},
	{"src/a.js", "nomain", "ERR_PACKAGE_PATH_NOT_EXPORTED", "ERR_PACKAGE_PATH_NOT_EXPORTED"},
	{"src/a.js", "@s", "ERR_INVALID_MODULE_SPECIFIER", "MODULE_NOT_FOUND"},
	{"src/a.js", "@s/map", "node_modules/@s/map/i.mjs", "node_modules/@s/map/r.cjs"},
	{"src/a.js", "@s/map/f/x", "node_modules/@s/map/f/x.js", "node_modules/@s/map/f/x.js"},
	{"src/a.js", "@s/map/f/x.js", "node_modules/@s/map/f/x.js", "node_modules/@s/map/f/x.js"},
	{"src/a.js", "@s/map/f/private/y", "ERR_PACKAGE_PATH_NOT_EXPORTED", "ERR_PACKAGE_PATH_NOT_EXPORTED"},
	{"src/a.js", "@s/map/f/../i", "ERR_INVALID_MODULE_SPECIFIER", "ERR_INVALID_MODULE_SPECIFIER"},
	{"src/a.js", "@s/map/list", "node_modules/@s/map/i.mjs", "node_modules/@s/map/i.mjs"},
	{"src/a.js", "@s/map/up", "ERR_INVALID_PACKAGE_TARGET", "ERR_INVALID_PACKAGE_TARGET"},
	{"src/a.js", "@s/map/enc", "ERR_INVALID_PACKAGE_TARGET", "ERR_INVALID_PACKAGE_TARGET"},
	{"src/a.js", "@s/map/gone", "ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND"},
	{"src/a.js", "shop/self", "src/b.js", "src/b.js"},
	{"src/a.js", "#b", "src/b.js", "src/b.js"},
	{"src/a.js", "#lib/dir/index", "src/dir/index.js", "src/dir/index.js"},
	{"src/a.js", "#dep", "node_modules/plain/lib/main.js", "node_modules/plain/lib/main.js"},
	{"src/a.js", "#bad", "ERR_INVALID_PACKAGE_TARGET", "ERR_INVALID_PACKAGE_TARGET"},
	{"src/a.js", "#none", "ERR_PACKAGE_IMPORT_NOT_DEFINED", "ERR_PACKAGE_IMPORT_NOT_DEFINED"},
	{"src/a.js", "linked", "node_modules/.pnpm/linked@1/node_modules/linked/index.js", "node_modules/.pnpm/linked@1/node_modules/linked/index.js"},
	{"node_modules/.pnpm/linked@1/node_modules/linked/index.js", "peer",
		"node_modules/.pnpm/peer@2/node_modules/peer/index.js", "node_modules/.pnpm/peer@2/node_modules/peer/index.js"},
	{"src/a.js", "peer", "ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND"},
}

// outcome returns a path from root or an error code, and the error's message.
func outcome(g *Graph, root, importer, specifier string, kind Kind) (string, string) {
	module, err := g.Resolve(context.Background(), strings.ReplaceAll(specifier, "ROOT", root), filepath.Join(root, importer), kind)
	if err != nil {
		return asError(err).Code, err.Error()
	}
	return strings.TrimPrefix(module.Path, root+"/"), ""
}

func checkResolutions(t *testing.T, root string, rows [][4]string) {
	t.Helper()
	g := build(t, root)
	for _, row := range rows {
		for _, kind := range []Kind{Import, Require} {
			if got, message := outcome(g, root, row[0], row[1], kind); got != row[2+kind] {
				t.Errorf("%s %s: got %s %s, want %s", kind, row[1], got, message, row[2+kind])
			}
		}
	}
}

func TestResolve(t *testing.T) {
	checkResolutions(t, testtree.New(t, installed), append(resolutions[:len(resolutions):len(resolutions)],
		[4]string{"src/a.js", "./config.env", "ERR_ACCESS_DENIED", "src/config.env.js"},
		[4]string{"src/a.js", "@sensigo/realm", "@sensigo/realm", "@sensigo/realm"},
		[4]string{"src/a.js", "node:nope", "ERR_UNKNOWN_BUILTIN_MODULE", "ERR_UNKNOWN_BUILTIN_MODULE"},
		[4]string{"src/a.js", "data:text/javascript,1", "ERR_UNSUPPORTED_ESM_URL_SCHEME", "MODULE_NOT_FOUND"},
		[4]string{"src/a.js", "./a\x00.js", "ERR_INVALID_MODULE_SPECIFIER", "ERR_INVALID_MODULE_SPECIFIER"},
		[4]string{"src/a.js", "", "ERR_INVALID_MODULE_SPECIFIER", "MODULE_NOT_FOUND"},
	))
}

func TestResolveFromTypeScript(t *testing.T) {
	root := testtree.New(t, installed)
	testtree.Write(t, root, testtree.Files{"src/t.ts": "", "src/m.mts": "", "src/lib/index.ts": "", "src/addon.node": "", "src/b.ts": ""})
	var rows [][4]string
	for specifier, want := range map[string]string{
		"./t": "src/t.ts", "./t.js": "src/t.ts", "./m.mjs": "src/m.mts", "./lib": "src/lib/index.ts", "./b.js": "src/b.js",
		"plain/sub": "node_modules/plain/sub.js", "./addon": "ERR_DLOPEN_DISABLED",
	} {
		rows = append(rows, [4]string{"src/main.ts", specifier, want, want})
	}
	checkResolutions(t, root, rows)
}

const askNode = `
import {createRequire, isBuiltin, registerHooks} from 'node:module';
import {pathToFileURL, fileURLToPath} from 'node:url';
const root = process.argv[1], out = [];
let parentURL, found;
registerHooks({resolve: (name, context, next) => (found = next(name, {...context, parentURL}))});
for (let [importer, name] of JSON.parse(process.argv[2])) {
  name = name.replace('ROOT', root);
  parentURL = pathToFileURL(root + '/' + importer).href;
  for (const ask of [async () => (await import(name), found.url), () => createRequire(parentURL).resolve(name)]) {
    try {
      let path = await ask();
      path = path.startsWith('file:') ? fileURLToPath(path) : isBuiltin(path) ? 'node:' + path.replace('node:', '') : path;
      out.push([path.replace(root + '/', ''), '']);
    } catch (error) { out.push([error.code, error.message]); }
  }
}
console.log(JSON.stringify(out));`

func TestNodeAgrees(t *testing.T) {
	if version, _ := exec.Command("node", "--version").Output(); !bytes.HasPrefix(version, []byte("v24.")) {
		t.Skip("Node 24 is not on the PATH")
	}
	root := testtree.New(t, installed)
	rows, _ := json.Marshal(resolutions)
	output, err := exec.Command("node", "--input-type=module", "-e", askNode, root, string(rows)).Output()
	var answers [][2]string
	if err != nil || json.Unmarshal(output, &answers) != nil || len(answers) != 2*len(resolutions) {
		t.Fatalf("node: %v\n%s", err, output)
	}
	g := build(t, root)
	for i, answer := range answers {
		row, kind := resolutions[i/2], Kind(i%2)
		got, message := outcome(g, root, row[0], row[1], kind)
		// These add the cause or the importer, or leave out what the sandbox does not offer.
		ownWords := got == "ERR_INVALID_PACKAGE_CONFIG" || got == "ERR_INVALID_MODULE_SPECIFIER" || got == "ERR_UNSUPPORTED_ESM_URL_SCHEME"
		if got != answer[0] || !ownWords && !strings.HasPrefix(answer[1], message) {
			t.Errorf("%s %s:\nours %s %s\nNode %s %s", kind, row[1], got, message, answer[0], answer[1])
		}
	}
}

func TestNoRouteLeavesTheProject(t *testing.T) {
	secrets := testtree.Files{
		"secret.json": `"SECRET"`, "node_modules/hoisted/index.js": "'SECRET'", "other/package.json": `{"main":"SECRET"`,
		"package.json": `{"type":"SECRET`, "shop/.env": "SECRET", "shop/.config/k.json": `"SECRET"`, "shop/prod.env": "SECRET",
		"shop/node_modules/p/.npmrc": "SECRET",
	}
	project := testtree.Files{
		"shop/out.json": "-> ../secret.json", "shop/dot.js": "-> .env", "shop/dir": "-> ..", "shop/node_modules/out": "-> ../../other",
		"shop/node_modules/main/package.json":    `{"main":"../../../secret.json"}`,
		"shop/node_modules/dotmain/package.json": `{"main":"../../.env"}`,
		"shop/node_modules/config/package.json":  "-> ../../../other/package.json",
		"shop/node_modules/p/package.json":       `{"exports":{"./up":"./../../../secret.json","./rc":"./.npmrc","./link":"./l.js","./*":"./*"}}`,
		"shop/node_modules/p/l.js":               "-> ../../.env",
		"shop/src/package.json":                  `{"imports":{"#up":"../../secret.json","#url":"file:///secret.json","#via":"main/../../../secret.json"}}`,
		"shop/src/tsconfig.json":                 `{"extends":"../../secret.json","compilerOptions":{"paths":{"alias":["../../secret.json"]}}}`,
	}
	specifiers := strings.Fields(`../../secret.json ROOT/../secret.json file://ROOT/../secret.json ../%2e%2e/secret.json ..%2f..%2fsecret.json
		./..\..\secret.json ../.env ../%2eenv ../.config/k.json ../prod.env ../out.json ../dot.js ../dir/secret.json ../../other ../..
		hoisted out main dotmain config main/../../../secret.json p/up p/rc p/link p/.npmrc p/%2e%2e/%2e%2e/.env #up #url #via alias`)
	answers := func(extra testtree.Files) (all []string) {
		base := testtree.New(t, project)
		testtree.Write(t, base, extra)
		g := build(t, base+"/shop")
		for _, specifier := range specifiers {
			for _, importer := range []string{"src/a.js", "src/a.ts", "../a.js"} {
				for _, kind := range []Kind{Import, Require} {
					got, message := outcome(g, base+"/shop", importer, specifier, kind)
					if message == "" || strings.Contains(message, "SECRET") {
						t.Errorf("%s %s from %s: got %s %s", kind, specifier, importer, got, message)
					}
					if importer != "../a.js" {
						all = append(all, got+" "+strings.ReplaceAll(message, base, ""))
					}
				}
			}
		}
		return all
	}
	present, absent := answers(secrets), answers(nil)
	for i := range present {
		if present[i] != absent[i] {
			t.Errorf("the answer tells whether a file exists:\n%s\n%s", present[i], absent[i])
		}
	}
}
