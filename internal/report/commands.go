package report

import (
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/safetext"
)

// Flags are those of the operator's flags, quoted for a shell, that a suggested
// command must repeat: the store's always, and the code's if it loads any.
type Flags struct{ StoreFlags, CodeFlags []string }

// Command returns the command line for realm with these arguments.
func (f Flags) Command(args ...string) string {
	words := []string{"realm"}
	for _, arg := range args {
		words = append(words, safetext.ShellWord(arg))
	}
	return strings.Join(append(words, f.StoreFlags...), " ")
}

// CodeCommand is Command for one that loads the project's code.
func (f Flags) CodeCommand(args ...string) string {
	return Flags{StoreFlags: slices.Concat(f.StoreFlags, f.CodeFlags)}.Command(args...)
}
