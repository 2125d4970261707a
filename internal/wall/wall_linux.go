package wall

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// None of these lets a link, a device or a socket be made.
const (
	read   = ll.AccessFSReadFile | ll.AccessFSReadDir
	run    = ll.AccessFSReadFile | ll.AccessFSExecute
	fill   = ll.AccessFSWriteFile | ll.AccessFSTruncate
	keep   = read | fill | ll.AccessFSMakeReg | ll.AccessFSMakeDir | ll.AccessFSRemoveFile | ll.AccessFSRemoveDir
	create = ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSWriteFile | ll.AccessFSReadDir
	change = keep | ll.AccessFSRefer

	ofFiles = run | fill | ll.AccessFSResolveUnix // the rest apply to folders alone
)

// ABI returns the version of Landlock's interface, or why there is none.
func ABI() (int, error) {
	abi, err := ll.LandlockGetABIVersion()
	switch {
	case errors.Is(err, unix.ENOSYS):
		return 0, errors.New("the kernel has no Landlock, or a seccomp profile hides it")
	case errors.Is(err, unix.EOPNOTSUPP):
		return 0, errors.New("Landlock was not enabled when the kernel started")
	case err != nil:
		return 0, fmt.Errorf("a seccomp profile or the like refuses Landlock (%w)", err)
	}
	return abi, nil
}

// Raise confines all threads, and the processes that they start, for good.
func Raise(plan Plan) error {
	abi, err := ABI()
	if err != nil {
		return err
	}
	config, rules := fileRules(plan, abi)
	if abi >= abiSignals {
		config.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	if !plan.AnyHost {
		config.HandledAccessNet, rules = landlock.V11.HandledAccessNet, append(rules, portRules(plan.Hosts)...)
	}
	return restrict(config, rules)
}

// Narrow confines files further, within the wall that stands. It leaves signals
// as they are, so that child processes which have started can still be stopped.
func Narrow(plan Plan) error {
	abi, err := ABI()
	if err != nil {
		return err
	}
	return restrict(fileRules(plan, abi))
}

func restrict(config landlock.Config, rules []landlock.Rule) error {
	config = config.BestEffort()
	if config.Restrict(rules...) == nil {
		return nil
	}
	// The kernel takes no rule for what it never guards, such as the pipe behind /dev/stdin.
	err := config.Restrict(slices.DeleteFunc(rules, func(rule landlock.Rule) bool {
		trial, _, err := config.NewRulesetFD(rule)
		_ = unix.Close(trial)
		return err != nil
	})...)
	if cause, ok := errors.AsType[unix.Errno](err); ok && cause != unix.E2BIG {
		return fmt.Errorf("a seccomp profile or the like refuses Landlock (%w)", cause)
	}
	return err
}

func fileRules(plan Plan, abi int) (config landlock.Config, rules []landlock.Rule) {
	// The first version forbids every move between folders, which a grant allows.
	if plan.AnyFile || abi < abiMoves && len(plan.Write) > 0 {
		return config, nil
	}
	config.HandledAccessFS = landlock.V11.HandledAccessFS
	allow := func(access landlock.AccessFSSet, paths ...string) {
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				rules = append(rules, landlock.PathAccess(access, path))
			} else if err == nil {
				rules = append(rules, landlock.PathAccess(access&ofFiles, path))
			}
		}
	}
	allow(read, plan.Read...)
	allow(fill, plan.Fill...)
	allow(keep, plan.Cache)
	if _, err := os.Stat(plan.Log); err == nil {
		allow(ll.AccessFSReadFile|ll.AccessFSWriteFile, plan.Log)
	} else if plan.Log != "" {
		allow(create, nearestFolder(plan.Log))
	}
	for _, path := range plan.Write {
		allow(change, Opening(path))
	}
	allow(run, programFiles()...)
	allow(read|fill, os.DevNull) // a child's stderr
	allow(read, zoneFiles()...)
	if plan.AnyHost || len(plan.Hosts) > 0 {
		allow(read, resolverFiles...)
		allow(ll.AccessFSResolveUnix, resolverSockets...)
		allow(read, certificateFiles()...)
	}
	return config, rules
}

// Opening returns what a wall must leave writable for a granted path. Landlock's rules hold for
// what exists, and not for names, so to make or replace the path takes the nearest folder above it.
func Opening(granted string) string {
	parent := filepath.Dir(granted)
	for !isReal(parent) {
		parent = filepath.Dir(parent)
	}
	if isReal(granted) && (parent == "/" || unix.Access(parent, unix.W_OK) != nil || isMount(granted)) {
		return granted // it stays where it is
	}
	return parent
}

func nearestFolder(path string) string {
	for {
		parent := filepath.Dir(path)
		if _, err := os.Stat(parent); err == nil || parent == path {
			return parent
		}
		path = parent
	}
}

// isReal keeps a link of the project's from leading a rule elsewhere.
func isReal(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && resolved == path || path == filepath.Dir(path)
}

func isMount(path string) bool {
	var info unix.Statx_t
	return unix.Statx(unix.AT_FDCWD, path, 0, 0, &info) == nil && info.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}
