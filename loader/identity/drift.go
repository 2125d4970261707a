package identity

import (
	"fmt"
	"slices"
)

// Status is what a drift check found for one thing.
type Status string

// The values of Status.
const (
	Same         Status = "same"
	Changed      Status = "differs"
	Missing      Status = "missing"
	Incomparable Status = "cannot_compare"
)

// Finding compares one recorded hash with the disk.
type Finding struct {
	Kind     string `json:"kind"` // module, manifest, tree or graph
	Path     string `json:"path,omitempty"`
	Status   Status `json:"status"`
	Recorded string `json:"recorded,omitempty"`
	Current  string `json:"current,omitempty"`
	Reason   string `json:"reason,omitempty"` // why it is Incomparable
}

// String returns the finding's line in a drift report.
func (f Finding) String() string {
	subject := f.Kind
	if f.Path != "" {
		subject += " " + f.Path
	}
	switch f.Status {
	case Changed:
		return fmt.Sprintf("%s: DIFFERS (recorded %s, current %s)", subject, f.Recorded, f.Current)
	case Missing:
		return subject + ": MISSING"
	case Incomparable:
		return fmt.Sprintf("%s: cannot compare (%s)", subject, f.Reason)
	}
	return subject + ": same"
}

// Drift is the result of a drift check.
type Drift []Finding

// Found reports whether anything could not be shown to be the same.
func (d Drift) Found() bool {
	return slices.ContainsFunc(d, func(f Finding) bool { return f.Status != Same })
}
