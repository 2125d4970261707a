package modules

import "testing"

func TestPackagesAreNamedByTheirFolders(t *testing.T) {
	for file, want := range map[string]string{
		"index.js": " ", "my_node_modules/a/b.js": " ", "node_modules/a/lib/b.js": "node_modules/a a",
		"node_modules/.pnpm/x/node_modules/@s/a/b.js": "node_modules/.pnpm/x/node_modules/@s/a @s/a",
	} {
		if dir, name := PackageOf(file); dir+" "+name != want {
			t.Errorf("PackageOf(%s) = %s, %s", file, dir, name)
		}
	}
}
