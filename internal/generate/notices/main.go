// Command notices writes THIRD_PARTY_NOTICES: the licence of everything that is
// built into the realm binary. Run it from the repository's root, through `make generate`.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const preamble = "The realm binary contains the software below, under these licences.\n"

var licenceName = regexp.MustCompile(`(?i)^(licen[sc]e|copying|notice)([.-].*)?$`)

func main() {
	log.SetFlags(0)
	folders := map[string]string{"QuickJS-NG": "internal/quickjs"}
	addGoModules(folders)
	addBundledPackages(folders, "jsbridge/guest")
	addBundledPackages(folders, "internal/generate/locales")

	text := preamble
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		licence := licenceIn(folders[name])
		if strings.HasPrefix(licence, "Mozilla Public License") {
			licence = sourceNotice(name) + licence
		}
		text += fmt.Sprintf("\n%s\n%s\n\n%s\n", strings.Repeat("=", 80), name, licence)
	}
	if err := os.WriteFile("THIRD_PARTY_NOTICES", []byte(text), 0o644); err != nil {
		log.Fatal(err)
	}
}

// sourceNotice says how to get a Go module's source, which section 3.2 of the MPL requires of whoever ships it in a binary.
func sourceNotice(name string) string {
	module, version, _ := strings.Cut(name, " ")
	if !strings.HasPrefix(module, "github.com/") {
		log.Fatalf("%s is under the MPL, and the place of its source is not known", name)
	}
	repository := strings.Join(strings.Split(module, "/")[:3], "/")
	return fmt.Sprintf("It is built in unchanged. Its source code is available, free of charge and under the\n"+
		"Mozilla Public License 2.0 below, at https://%s, or with:\n\n    go mod download %s@%s\n\n", repository, module, version)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func addGoModules(folders map[string]string) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}", "./cmd/realm")
		list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
		for line := range strings.Lines(string(must(list.Output()))) {
			if name, folder, found := strings.Cut(strings.TrimSpace(line), "\t"); found {
				folders[name] = folder
			}
		}
	}
	folders["The Go standard library"] = strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
}

func addBundledPackages(folders map[string]string, root string) {
	var lock struct {
		Packages map[string]struct {
			Version string
			Dev     bool
		}
	}
	if err := json.Unmarshal(must(os.ReadFile(root+"/package-lock.json")), &lock); err != nil {
		log.Fatal(err)
	}
	for path, entry := range lock.Packages {
		if at := strings.LastIndex(path, "node_modules/"); at >= 0 && !entry.Dev {
			folders[fmt.Sprintf("%s %s (npm)", path[at+len("node_modules/"):], entry.Version)] = filepath.Join(root, path)
		}
	}
}

func licenceIn(folder string) string {
	var texts []string
	for _, entry := range must(os.ReadDir(folder)) {
		if licenceName.MatchString(entry.Name()) && !entry.IsDir() {
			text := string(must(os.ReadFile(filepath.Join(folder, entry.Name()))))
			texts = append(texts, strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")))
		}
	}
	if len(texts) == 0 {
		log.Fatalf("%s has no licence file", folder)
	}
	return strings.Join(texts, "\n\n")
}
