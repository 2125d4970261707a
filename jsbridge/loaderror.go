package jsbridge

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/palisade-dev/palisade/internal/modules"
)

// withPlace adds where a load failed: on the same line for a syntax error,
// whose words mean little without it, and otherwise as a stack.
func withPlace(graph *modules.Graph, err error, stack []string) error {
	if thrown, ok := errors.AsType[*thrownError](err); ok && thrown.Name == "SyntaxError" {
		if explained := explainMissingExport(graph, thrown.Message); explained != nil {
			return explained
		}
		if len(stack) > 0 && !strings.HasSuffix(stack[0], ")") {
			return fmt.Errorf("%w (%s)", err, stack[0])
		}
	}
	if len(stack) == 0 {
		return err
	}
	return fmt.Errorf("%w\n%s%s", err, framePrefix, strings.Join(stack, "\n"+framePrefix))
}

// explainMissingExport finds the import behind QuickJS's message, which names
// no importer and cuts the path short.
func explainMissingExport(graph *modules.Graph, message string) error {
	match := regexp.MustCompile(`^Could not find export '(.*)' in module '(.*)'$`).FindStringSubmatch(message)
	if match == nil {
		return nil
	}
	name, pathStart := match[1], strings.TrimPrefix(match[2], facadePrefix)
	mention := `\b` + regexp.QuoteMeta(name) + `\b[^;"']*\}`
	if name == "default" {
		mention = `(?:\bdefault\b[^;"']*\}|\bimport\s+[\w$]+[^;"']*)`
	}
	imports, err := regexp.Compile(mention + `\s*from\s*["']([^"']+)`)
	if err != nil {
		return nil
	}
	for _, importer := range graph.Modules() {
		asked := map[string]bool{}
		for _, found := range imports.FindAllStringSubmatch(importer.Source, -1) {
			asked[found[1]] = true
		}
		for _, edge := range graph.Imports(importer) {
			if asked[edge.Specifier] && edge.Target != nil && strings.HasPrefix(edge.Target.Path, pathStart) {
				return fmt.Errorf("The requested module '%s' does not provide an export named '%s' (%s:%d)", edge.Specifier, name, importer.Path, edge.Line)
			}
		}
	}
	return nil
}
