// Package wall has the kernel confine this process, in case a project gets out of
// the sandbox. It uses Landlock, and does nothing where there is none. A wall
// cannot be taken down, so only the command raises one, and never the library.
package wall

import (
	"fmt"
	"os"
)

// Variable names the operator's choice of Mode.
const Variable = "REALM_WALL"

// Mode says whether there is to be a wall.
type Mode string

// The modes.
const (
	Auto     Mode = "auto" // where the kernel allows it
	Required Mode = "required"
	Off      Mode = "off"
)

// ChosenMode reads Variable.
func ChosenMode() (Mode, error) {
	switch mode := Mode(os.Getenv(Variable)); mode {
	case "":
		return Auto, nil
	case Auto, Required, Off:
		return mode, nil
	default:
		return "", fmt.Errorf("%s must be auto, required or off, not '%s'.", Variable, mode)
	}
}

// Plan is what stays within reach, besides this program and the system's files that it needs.
type Plan struct {
	Read  []string // files and folders; a missing one is left out
	Write []string // real paths, which may be made, replaced and removed
	Fill  []string // files that exist, and may be written in place
	Log   string   // a file that may be added to, and made with its folders
	Cache string   // a folder in which files and folders may be kept
	// AnyFile leaves files alone.
	AnyFile bool

	Hosts []string // as in a policy's grants; the wall knows only their ports
	// AnyHost leaves the network alone.
	AnyHost bool
}

// The versions of Landlock's ABI that first have what the wall uses.
const (
	abiMoves    = 2
	abiTruncate = 3
	abiTCP      = 4
	// Signals can be confined from version 6. But until one call confines all threads, each thread
	// is walled in by itself, and could not stop a child process that another had started.
	abiSignals     = 8
	abiUnixSockets = 9
	abiUDP         = 10
)

// Coverage lists what a wall does and does not confine with a version of the ABI.
func Coverage(abi int) (covered, open []string) {
	for _, part := range []struct {
		since int
		name  string
	}{
		{1, "files"}, {abiMoves, "files when writes are granted"}, {abiTruncate, "truncation"}, {abiTCP, "TCP ports"},
		{abiSignals, "signals"}, {abiUnixSockets, "Unix sockets"}, {abiUDP, "UDP ports"},
	} {
		if abi < part.since {
			open = append(open, part.name)
		} else if part.since != abiMoves {
			covered = append(covered, part.name)
		}
	}
	return covered, open
}
