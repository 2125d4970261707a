package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// fiveFixtures writes fixtures for smallExtension into a project, and returns their folder.
func fiveFixtures(folder string) string {
	fixtures := filepath.Join(folder, "fixtures")
	check(os.Mkdir(fixtures, 0o700))
	for i := range 5 {
		write(fixtures, fmt.Sprintf("%d.yaml", i), fmt.Sprintf(
			"name: case %d\nparams: { amount: %[1]d }\nexpected:\n  final_state: completed\n  outputs: { s0: { fee: %d } }\n", i, 2*i))
	}
	return fixtures
}

func benchFixtures(b *bench) {
	folder := b.project(3, smallExtension)
	fixtures := fiveFixtures(folder)
	s := sideBySide(15,
		node("1", peersFolder+"/baseline.mjs", filepath.Join(folder, "registry.mjs")),
		b.realm("5/5 passed", "workflow", "test", folder, "-f", fixtures),
	)
	report(b, "workflow test, five fixtures, warm cache", s[1].time, s[0].time, "Node baseline", timesBetter(10))
}
