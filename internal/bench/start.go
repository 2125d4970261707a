package main

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// benchStart measures what a CI job pays: the first command of a release build on a new machine.
func benchStart(b *bench) {
	folder, typed := b.project(3, smallExtension), b.project(3, smallExtension)
	write(typed, "registry.mjs", `export { default } from "./typed.ts";`)
	write(typed, "typed.ts", "type Fee = number;\n"+smallExtension)
	fixtures := fiveFixtures(folder)
	s := sideBySide(15,
		node("1", peersFolder+"/baseline.mjs", filepath.Join(folder, "registry.mjs")),
		b.newHome(false, "Valid:", "workflow", "validate", folder),
		b.newHome(true, "Valid:", "workflow", "validate", folder),
		b.newHome(true, "Valid:", "workflow", "validate", typed),
		b.newHome(false, "5/5 passed", "workflow", "test", folder, "-f", fixtures),
		b.newHome(false, "lower bound", "review", folder),
		b.newHome(false, "Run complete", "agent", "--workflow", folder),
	)
	for i, work := range []string{
		"validate, empty home", "validate, read-only home", "  the same in TypeScript",
		"workflow test, five fixtures, empty home", "review, empty home", "agent, three stored steps, empty home",
	} {
		report(b, work, s[i+1].time, s[0].time, "Node baseline", timesBetter(5))
	}
}

// newHome is realm with a new home folder each time, and no variable that names another place.
func (b *bench) newHome(readOnly bool, want string, args ...string) func() sample {
	return func() sample {
		home := must(os.MkdirTemp(b.scratch, "home-"))
		if readOnly {
			// Permissions would not stop root. A file in each folder's place stops everyone.
			for _, name := range []string{".cache", ".realm", "Library"} {
				write(home, name, "")
			}
		}
		command := exec.Command("./realm", args...)
		command.Env = []string{"HOME=" + home}
		s, _ := run(command, want)
		return s
	}
}

func benchDeno(b *bench) {
	// The package's own command is a Node script, whose start would count against Deno.
	binaries := must(filepath.Glob(peersFolder + "/node_modules/@deno/*/deno"))
	if len(binaries) == 0 {
		log.Fatal("npm installed no Deno for this system")
	}
	folder := b.project(3, smallExtension)
	write(folder, "import.mjs", `import extension from "./registry.mjs"; console.log(Object.keys(extension.handlers));`)
	s := sideBySide(31,
		b.realm("Valid:", "workflow", "validate", folder),
		func() sample {
			deno := exec.Command(binaries[0], "run", "--no-config", "--no-lock", "--no-remote", "--no-npm", "--no-prompt", filepath.Join(folder, "import.mjs"))
			deno.Env = []string{"DENO_NO_UPDATE_CHECK=1", "DENO_DIR=" + filepath.Join(b.scratch, "deno")}
			s, _ := run(deno, "work")
			return s
		},
	)
	report(b, "validate, small extension, warm cache", s[0].time, s[1].time, "deno run importing it", timesBetter(2))
}
