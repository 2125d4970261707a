package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/effectlog"
	"github.com/palisade-dev/palisade/internal/policyfile"
	"github.com/palisade-dev/palisade/sandbox/policy"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/postgres"
)

// policyOptions are the flags that say what a project may do, and where that is logged.
type policyOptions struct {
	granted       policy.Policy
	file, logPath string
	logLimit      policy.Size
	waivers       map[string]string
}

func (o *codeOptions) addPolicyFlags() {
	addGrantFlags(o.flags, &o.granted)
	once := func(into *string) *grantFlag {
		return &grantFlag{grant: func(path string) (_ string, err error) {
			if *into != "" {
				return "", errors.New("It can be given only once.")
			}
			*into, err = filepath.Abs(path)
			return *into, err
		}}
	}
	o.logLimit = effectlog.DefaultLimit
	o.flags.Var(once(&o.file), "policy", "the policy `file` (default $REALM_POLICY); flags add to its grants")
	o.flags.Var(once(&o.logPath), "effect-log", "append every effect to this `file` (default: effects.jsonl beside the store)")
	o.flags.Var(&o.logLimit, "max-effect-log", "size at which the effect log is full, and effects are refused")
}

// policyFile is empty if there is none.
func (o *policyOptions) policyFile() string { return cmp.Or(o.file, os.Getenv("REALM_POLICY")) }

// applyPolicy completes the loader's options from the flags and the policy file.
// It does so even if the file is at fault.
func (a *app) applyPolicy(o *codeOptions) (err error) {
	var file policyfile.File
	if path := o.policyFile(); path != "" {
		file, err = policyfile.Read(path)
		o.Reserved = append(o.Reserved, path)
	}
	o.Policy, o.Root = file.Policy.With(o.granted), cmp.Or(o.Root, file.Root)
	o.waivers = file.Waivers
	fromFile(o, "max-load-time", &o.Limits.LoadTime, file.Limits.LoadTime)
	fromFile(o, "max-cpu", &o.Limits.CPU, file.Limits.CPU)
	fromFile(o, "max-run-time", &o.Limits.RunTime, file.Limits.RunTime)
	fromFile(o, "max-memory", &o.Limits.Memory, file.Limits.Memory)
	fromFile(o, "max-output", &o.Limits.Output, file.Limits.Output)

	// A command that needs neither the store nor the log works without a place for them.
	storePath, unplaced := a.localStore()
	if unplaced == nil {
		o.Reserved = append(o.Reserved, store.Files(storePath)...)
	}
	if location := a.storeLocation(); postgres.IsURL(location) {
		variables, files := postgres.Credentials(location)
		o.ReservedVariables, o.Reserved = variables, append(o.Reserved, files...)
	}
	if o.logPath == "" && unplaced != nil {
		o.EffectLog = effectlog.Unplaced(errors.New("there is no store to put it beside"))
	} else {
		o.EffectLog = effectlog.New(cmp.Or(o.logPath, assemble.EffectLogBeside(storePath)), o.logLimit)
	}
	o.Notice = a.notice
	return err
}

// fromFile sets a limit as the policy file does, unless its flag was given.
func fromFile[T comparable](o *codeOptions, flag string, limit *T, stated T) {
	if !o.flags.Changed(flag) {
		*limit = cmp.Or(stated, *limit)
	}
}
