// Command typecheck checks the module's types for each SYSTEM/ARCH that it is given.
// That takes seconds, where compiling every dependency for another system takes minutes.
package main

import (
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	for _, target := range os.Args[1:] {
		system, arch, _ := strings.Cut(target, "/")
		env := append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
		loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax &^ packages.NeedTypesInfo, Env: env}, "./...")
		if err != nil {
			log.Fatal(err)
		}
		if packages.PrintErrors(loaded) > 0 {
			log.Fatalf("The code does not compile for %s.", target)
		}
	}
}
