// Package facts is the data of a review: what a project declares, what its code
// can reach and what it was seen to do.
//
// Facts are plain and comparable between machines. Lists are sorted. A path is
// relative to the trust root, with forward slashes; one outside the root is
// absolute, or starts with "~/" or "../". There are no times, run IDs or decoy
// values. Every string may be a hostile project's text, so each format escapes it.
package facts

import (
	"strconv"
	"strings"

	"github.com/palisade-dev/palisade/internal/safetext"
)

// Version is that of the JSON report.
const Version = 1

// LowerBound is the caveat that every format shows.
const LowerBound = "Observed behaviour is a lower bound: with other inputs, replies or dates the code may do more."

// Report is a whole review.
type Report struct {
	Version  int       `json:"version"`
	Project  Project   `json:"project"`
	Verdict  Verdict   `json:"verdict"`
	Findings []Finding `json:"findings"` // worst first, waived ones last
	Grants   []Grant   `json:"grants"`
	// Change is set under --baseline. Formats for people then show it in place of the rest.
	Change *Change `json:"change,omitempty"`
	// Policy is set under --policy.
	Policy       *PolicyCheck `json:"policy,omitempty"`
	Steps        []Step       `json:"steps"` // in the workflow's order
	Declared     Declared     `json:"declared"`
	Reachable    Reachable    `json:"reachable"`
	Observed     Observed     `json:"observed"`
	NotExercised []Gap        `json:"not_exercised"`
	Files        []File       `json:"files"`
	Packages     []Package    `json:"packages"`
}

// Project says what was reviewed.
type Project struct {
	Name string `json:"name"` // the workflow's id, or the extension file's name
	Kind string `json:"kind"` // "workflow" or "extension"
	Path string `json:"path"` // the workflow or extension file
	Root string `json:"root"` // the trust root, seen from that file's folder: ".", "../.."
	Pin  string `json:"pin"`  // as `realm hash` prints it; empty if taking it needs a grant
	// Dir is the trust root on this machine, for formats that link to files. It is never printed.
	Dir string `json:"-"`
}

// Verdict is the review in one line.
type Verdict struct {
	Failed  bool   `json:"failed"` // the command exits 1
	Summary string `json:"summary"`
}

// Location is a place in a project.
type Location struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (l Location) String() string {
	if l.Line == 0 {
		return l.File
	}
	return l.File + ":" + strconv.Itoa(l.Line)
}

// File is one of the project's own files that the review covers.
type File struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
}

// Package is an npm package that the code imports.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Dir     string `json:"dir"`
	Files   int    `json:"files"` // how many of its files are imported
	Hash    string `json:"hash"`  // of those files
}

// Gap is a part of the project that the review did not see run to its end.
type Gap struct {
	What   string `json:"what"` // "handler pay", "tool server git", "step triage"
	Reason string `json:"reason"`
}

// The kinds of grant that are no kind of effect.
const (
	GrantDotenv = "dotenv"
	GrantReveal = "reveal-secret"
)

// Grant is a permission that the project needs.
type Grant struct {
	Kind    string   `json:"kind"`  // net, env, read, write, dotenv, run, secret or reveal-secret
	Value   string   `json:"value"` // as the flag takes it; for a secret, NAME=HOST
	Reasons []string `json:"reasons"`
	// In lists a secret's places besides authentication headers: url, body, header or sign. One that only signs has no host.
	In []string `json:"in,omitempty"`
	// Unsafe is set when a high finding asked for it.
	Unsafe bool `json:"unsafe,omitempty"`
}

// IsPath reports whether the grant is of a file or folder.
func (g Grant) IsPath() bool {
	return g.Kind == KindRead || g.Kind == KindWrite || g.Kind == GrantDotenv
}

// Flag returns the grant as it is typed in a shell, in the trust root.
func (g Grant) Flag() string {
	if g.Kind == KindSecret && !strings.Contains(g.Value, "=") {
		if len(g.In) == 0 {
			return "# in a policy file: secrets." + g.Value + ".hosts: []"
		}
		return "# in a policy file: secrets." + g.Value + ".in: [" + strings.Join(g.In, ", ") + "]"
	}
	flag, value := "--allow-"+g.Kind, safetext.ShellWord(g.Value)
	if g.Kind == GrantReveal {
		flag = "--" + g.Kind
	}
	if rest, ok := strings.CutPrefix(g.Value, "~/"); ok && g.IsPath() {
		value = "~/" + safetext.ShellWord(rest)
	}
	return flag + " " + value
}

// PolicyCheck compares the project with the operator's policy.
type PolicyCheck struct {
	Missing       []Shortfall `json:"missing"`
	UnusedWaivers []string    `json:"unused_waivers"` // fingerprints that match no finding
}

// Shortfall is something that the project needs and the policy would refuse.
type Shortfall struct {
	Need     string   `json:"need"`
	Reason   string   `json:"reason"`
	Location Location `json:"location,omitzero"`
}

// Change is the difference from a baseline.
type Change struct {
	Differences []Difference `json:"differences"` // those that fail the review first
	Findings    []Finding    `json:"findings"`    // those that the baseline lacks
	Resolved    []Finding    `json:"resolved"`    // the baseline's that are gone
	Files       []Changed    `json:"files"`
	Packages    []Changed    `json:"packages"`
}

// Difference is one thing gained or lost.
type Difference struct {
	Kind     string   `json:"kind"` // host, method, path, variable, secret, flow, api, package, guard, gate, exercised and so on
	What     string   `json:"what"`
	Gained   bool     `json:"gained"`
	Fails    bool     `json:"fails"`
	Location Location `json:"location,omitzero"`
}

// Changed is a file or package that differs from the baseline's.
type Changed struct {
	Name   string `json:"name"`
	Status string `json:"status"`           // added, removed or changed
	Detail string `json:"detail,omitempty"` // "1.2.0 -> 1.3.0"
}
