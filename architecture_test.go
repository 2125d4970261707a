package palisade_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/palisade-dev/palisade/"

// Data flows loader -> engine -> jsbridge -> sandbox, and results engine -> store.
// Each room lists the rooms it must not reach, even indirectly.
func TestImportsFlowOneWay(t *testing.T) {
	shared := []string{"loader/jsonv", "sandbox/policy"}
	for room, forbidden := range map[string][]string{
		"loader":   {"engine", "jsbridge", "sandbox", "store", "cmd"},
		"engine":   {"jsbridge", "sandbox", "store", "cmd"},
		"jsbridge": {"store", "cmd"},
		"sandbox":  {"engine", "jsbridge", "store", "cmd", "loader"},
		"store":    {"jsbridge", "sandbox", "cmd"},
	} {
		output, err := exec.Command("go", "list", "-deps", "./"+room+"/...").Output()
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(output), module+room+"\n") {
			t.Fatalf("go list did not list %s", room)
		}
		for path := range strings.FieldsSeq(string(output)) {
			path, ours := strings.CutPrefix(path, module)
			reached, _, _ := strings.Cut(path, "/")
			if ours && slices.Contains(forbidden, reached) && !slices.Contains(shared, path) {
				t.Errorf("%s depends on %s", room, path)
			}
		}
	}
}

// Another module cannot name an internal type, so it can neither pass one nor implement a method that has one.
func TestExportedAPINeedsNoInternalType(t *testing.T) {
	// A caller is given these, and never has to make one. Package palisade shows none of them.
	handedOut := []string{"loader.Project", "loader.Entry", "loader.EffectLog", "loader.ServerCommand", "jsbridge.Model"}
	output, err := exec.Command("go", "list", "-f", "{{range .GoFiles}}{{$.Dir}}/{{.}}\n{{end}}", ".", "./engine/...", "./jsbridge", "./loader/...", "./sandbox/...", "./store/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for name := range strings.Lines(string(output)) {
		file, err := parser.ParseFile(token.NewFileSet(), strings.TrimSpace(name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(name, "/internal/") {
			found = append(found, exportsWithInternalTypes(file)...)
		}
	}
	slices.Sort(found)
	slices.Sort(handedOut)
	if found = slices.Compact(found); !slices.Equal(found, handedOut) {
		t.Errorf("internal types show in %q, and not only in %q", found, handedOut)
	}
}

func exportsWithInternalTypes(file *ast.File) (names []string) {
	internal := map[string]bool{}
	for _, imported := range file.Imports {
		internal[path.Base(strings.Trim(imported.Path.Value, `"`))] = strings.Contains(imported.Path.Value, "/internal/")
	}
	look := func(name *ast.Ident, declared ast.Node) {
		for node := range ast.Preorder(declared) {
			if selector, ok := node.(*ast.SelectorExpr); ok && internal[types.ExprString(selector.X)] {
				names = append(names, file.Name.Name+"."+name.Name)
			}
		}
	}
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.TypeSpec:
			look(node.Name, node.Type)
		case *ast.FuncDecl:
			if node.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*")) {
				look(node.Name, node.Type)
			}
			return false
		}
		return true
	})
	return names
}
