package modules

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/testtree"
)

const typeScriptMain = `interface Unused {
  a: 1
}
import { Options, seen } from './lib.cjs';
import * as all from './lib.cjs';
import whole from './types.mts';
import { Shape, count, bump } from './types.mts';
import { Stats, constants } from 'node:fs';
import { PathLike } from 'node:fs';
export { Kind, count as total } from './types.mts';
export { Shape, PathLike, Options };
enum Colour { Red, Green }
const double = (_: object, __: string, d: PropertyDescriptor) => { const f = d.value; d.value = function () { return 2 * f.call(this) } };
class Box { constructor(private size: number) {} @double get() { return this.size } }
bump();
console.log(seen, all.seen, whole.count, count, Colour[1], new Box(4).get(), Box.name,
  typeof constants, typeof __dirname, require('./lib.cjs').seen);
if (count > 5) {
      throw new Error('here');
}`

var typeScriptProject = testtree.Files{
	"main.mts":  typeScriptMain,
	"types.mts": "export interface Shape {}; export type Kind = 1; export let count = 0; export function bump() { count++ }",
	"lib.cjs":   "exports.seen = 'seen'",
}

// Any engine with native ES modules shows whether the output links and runs.
func TestTypeScriptRuns(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not on the PATH")
	}
	root, output := testtree.New(t, typeScriptProject), testtree.Files{}
	for _, m := range build(t, root, "main.mts").Modules() {
		name := strings.TrimPrefix(m.Path, root)
		output[strings.ReplaceAll(name, ".mts", ".mjs")] = strings.ReplaceAll(m.Source, ".mts", ".mjs")
	}
	output["/main.mjs"] = "import {createRequire} from 'module'; import.meta.require = createRequire(import.meta.url);" + output["/main.mjs"]
	testtree.Write(t, root, output)
	got, err := exec.Command("node", root+"/main.mjs").CombinedOutput()
	if want := "seen seen 1 1 Green 8 Box object string seen\n"; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTypeScriptPositions(t *testing.T) {
	g := build(t, testtree.New(t, typeScriptProject), "main.mts")
	m := g.Entries()[0]
	before, _, _ := strings.Cut(m.Source, "new Error")
	line, column := strings.Count(before, "\n")+1, len(before)-strings.LastIndexByte(before, '\n')
	if line, column := m.Position(line, column); line != 19 || column != 13 {
		t.Errorf("got %d:%d", line, column)
	}
	if line, _ := m.Position(line, 1); line != 19 {
		t.Errorf("in the indentation: got line %d", line)
	}
	if edge := g.Imports(m)[1]; edge.Specifier != "./types.mts" || edge.Line != 6 {
		t.Errorf("got %+v", edge)
	}
}
