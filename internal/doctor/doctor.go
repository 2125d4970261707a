// Package doctor says which protections a host has, and what is wrong with its
// policy, store, effect log and cache. It changes nothing, and quotes no secret.
package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/palisade-dev/palisade/internal/cache"
	"github.com/palisade-dev/palisade/internal/wall"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
	"github.com/palisade-dev/palisade/store"
)

// Setup is what a command with the same flags and variables would work with.
type Setup struct {
	PolicyFile string // empty if there is none
	PolicyErr  error
	Policy     policy.Policy
	Root       string
	Limits     policy.Limits
	Store      store.Store
	StoreErr   error
	Log        string // empty if it has no place
	LogLimit   policy.Size
	Cache      cache.Dir
}

// Status grades a Finding.
type Status string

// The grades.
const (
	OK      Status = "ok"
	Warning Status = "warning" // a protection is missing or weak
	Problem Status = "problem" // commands will fail, or others can take them over
)

// Finding is the outcome of one check.
type Finding struct {
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Examine returns the findings, with those of each subject together.
func Examine(ctx context.Context, s Setup) []Finding {
	e := &exam{Setup: s}
	for _, part := range []struct {
		subject string
		check   func()
	}{
		{"engine", e.engine}, {"limits", e.limits}, {"wall", e.wall}, {"policy", e.policy},
		{"store", func() { e.store(ctx) }}, {"effect log", e.log}, {"cache", e.cache},
	} {
		e.subject = part.subject
		part.check()
	}
	return e.findings
}

type exam struct {
	Setup
	subject  string
	findings []Finding
}

func (e *exam) ok(format string, args ...any) { e.found(OK, fmt.Sprintf(format, args...), "") }

func (e *exam) found(status Status, message, fix string) {
	e.findings = append(e.findings, Finding{e.subject, status, message, fix})
}

func (e *exam) engine() {
	engine, err := sandbox.Shared()
	if err != nil {
		e.found(Problem, err.Error(), "Check the limits on this process's memory, or install realm again.")
		return
	}
	if mode := engine.Mode(); mode.Interpreted != nil {
		e.found(Warning, "The sandbox's engine is "+mode.String()+".", "Allow executable memory, or raise --max-load-time and --max-cpu. The sandbox is as strict either way.")
	} else {
		e.ok("The sandbox's engine is %s.", mode)
	}
}

func (e *exam) limits() {
	l := e.Limits
	e.ok("Load time %s, computing time %s, run time %s, memory %s, output %s.", l.LoadTime, l.CPU, l.RunTime, l.Memory, l.Output)
}

func (e *exam) wall() {
	mode, err := wall.ChosenMode()
	if err != nil {
		e.found(Problem, err.Error(), "Correct or unset "+wall.Variable+".")
		return
	}
	abi, err := wall.ABI()
	switch {
	case mode == wall.Off:
		e.found(Warning, wall.Variable+" is 'off', so the sandbox stands alone.", "Unset "+wall.Variable+".")
	case err != nil:
		status := Warning
		if mode == wall.Required {
			status = Problem
		}
		e.found(status, "There is no second wall: "+err.Error()+".", "Use Linux 5.13 or later, with landlock in its lsm= list and the landlock_* system calls allowed.")
	case e.Policy.AllowAll:
		e.found(Warning, fmt.Sprintf("Landlock ABI %d is there, but a grant of everything leaves it no files to confine.", abi), "Grant only what the project needs.")
	default:
		covered, open := wall.Coverage(abi)
		e.ok("Landlock ABI %d confines validate, test and review: %s.", abi, strings.Join(covered, ", "))
		if len(open) > 0 {
			e.found(Warning, "This kernel leaves open: "+strings.Join(open, ", ")+".", "Use a newer kernel, or run in a container that has no network.")
		}
		e.wallOpenings()
	}
}
