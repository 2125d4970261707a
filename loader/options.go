package loader

import (
	"github.com/palisade-dev/palisade/internal/effectlog"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Options are the operator's choices. The zero value gives the defaults.
type Options struct {
	// Root is the trust root. If empty, it is found from the workflow's folder.
	Root string
	// ExtensionsModule is a file to load in place of the workflow's extensions.
	ExtensionsModule string
	Limits           policy.Limits
	Policy           policy.Policy
	// EffectLog, if not nil, gets every effect.
	EffectLog *EffectLog
	// Notice receives a line for the operator about each different refusal, from any goroutine.
	Notice func(text string)
	// Reserved names the host's own files, such as the store and the policy. No grant covers them.
	Reserved []string
	// ReservedVariables names variables of the host's own, in upper case. No grant shows them.
	ReservedVariables []string
	// Folder, if set, is where this host keeps the project of a stored workflow.
	Folder string
	// Snapshots holds, by name, the hashes of the context files that a stored run
	// has read. If it is not nil, a pin is checked against them and not the disk.
	Snapshots map[string]string
	// Sentinels lets a project that will only be checked load without its secrets.
	Sentinels bool
	// KeepInvalid makes Open return a refused workflow's project, where it can, so
	// that the checks that need its code can be made too. See Project.Invalid.
	KeepInvalid bool
	// Looked, if not nil, hears of each path that the project's files are looked
	// for at, found or not, until LoadCode returns. Any goroutine may call it.
	Looked func(path string)
	// Offline is for a rehearsal: no secret is looked for, sentinels stand in for
	// all of them, and requests go to a broker.StandIn.
	Offline bool
	// Confiner, if not nil, hears what the project will need of the disk.
	Confiner Confiner
}

// EffectLog is a file that gets every effect. Projects may share one.
type EffectLog = effectlog.Log

// NewEffectLog returns the log at path, with the default limit on its size. The first effect creates it.
func NewEffectLog(path string) *EffectLog { return effectlog.New(path, effectlog.DefaultLimit) }
