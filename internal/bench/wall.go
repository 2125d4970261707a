package main

import "path/filepath"

func benchWall(b *bench) {
	folder := b.project(3, smallExtension)
	withWall := func(mode, want string, args ...string) func() sample {
		return func() sample {
			command := b.realmCommand(filepath.Join(b.scratch, "cache"), args)
			command.Env = append(command.Env, "REALM_WALL="+mode)
			s, _ := run(command, want)
			return s
		}
	}
	validate, test := []string{"workflow", "validate", folder}, []string{"workflow", "test", "examples/refund", "-f", "examples/refund/fixtures"}
	s := sideBySide(51, withWall("auto", "Valid:", validate...), withWall("off", "Valid:", validate...),
		withWall("auto", "passed", test...), withWall("off", "passed", test...))
	report(b, "validate inside the second wall, warm cache", s[0].time, s[1].time, "without it", atMostTimes(1.15))
	report(b, "workflow test inside it", s[2].time, s[3].time, "without it", 0)
}
