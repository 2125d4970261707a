// Package report renders run records for people and for programs. Text from a
// project never starts a line of its own; the writer must see to the rest.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// JSON writes value as one indented document.
func JSON(w io.Writer, value any) error {
	document, ok := value.(jsonv.Value)
	if !ok {
		text, err := json.Marshal(value)
		if err != nil {
			return err
		}
		if err := document.UnmarshalJSON(text); err != nil {
			return err
		}
	}
	return document.WriteIndented(w)
}

// Stack writes the frames of a failure in a project's code.
func Stack(w io.Writer, indent string, frames []string) {
	for _, frame := range frames {
		safetext.Linef(w, "%sat %s", indent, strings.TrimPrefix(strings.TrimSpace(frame), "at "))
	}
}

// Cut returns the first limit characters of text, and "…" if there were more.
func Cut(text string, limit int) string {
	for at := range text {
		if limit--; limit < 0 {
			return text[:at] + "…"
		}
	}
	return text
}

// Cause says why a run ended, without a full stop.
func Cause(run *record.Run) string {
	return strings.TrimSuffix(cmp.Or(run.Reason, string(run.Phase)), ".")
}

func workflowName(id string, version float64) string {
	return id + " v" + jsonv.FormatNumber(version)
}

func names(list []string) string {
	if len(list) == 0 {
		return "(none)"
	}
	return strings.Join(list, ", ")
}

// age gives a duration in its two largest units.
func age(d time.Duration) string {
	seconds := max(int(d.Seconds()), 0)
	minutes, hours := seconds/60, seconds/3600
	switch {
	case hours >= 24:
		return fmt.Sprintf("%dd %dh", hours/24, hours%24)
	case hours > 0:
		return fmt.Sprintf("%dh %dm", hours, minutes%60)
	case minutes > 0:
		return fmt.Sprintf("%dm", minutes)
	}
	return fmt.Sprintf("%ds", seconds)
}
