package record

import (
	"slices"
	"time"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// Gate is a question that a run waits on. It is frozen when it opens.
type Gate struct {
	ID                 string      `json:"gate_id"`
	Step               string      `json:"step_name"`
	Preview            jsonv.Value `json:"preview"`
	Choices            []string    `json:"choices"`
	OpenedAt           Time        `json:"opened_at"`
	Owner              string      `json:"owner,omitempty"`
	Message            string      `json:"resolved_message,omitempty"`
	ResolutionMessages jsonv.Value `json:"resolution_messages,omitzero"`
	ExpiresAt          Time        `json:"expires_at,omitzero"`
	OnExpiry           string      `json:"on_expiry,omitempty"`
	DefaultChoice      string      `json:"default_choice,omitempty"`
	ReminderSeconds    int         `json:"reminder_seconds,omitempty"`
	ReminderMax        int         `json:"reminder_max,omitempty"`
}

// Expired reports whether the gate's time has run out.
func (g *Gate) Expired(now time.Time) bool {
	return !g.ExpiresAt.IsZero() && !now.Before(g.ExpiresAt.Time)
}

// Due reports whether the gate has expired, and says what happens then.
func (g *Gate) Due(now time.Time) bool { return g.OnExpiry != "" && g.Expired(now) }

// Gated reports whether a step has done its work and waits at a gate, open or queued.
func (r *Run) Gated(step string) bool {
	return r.PendingGate != nil && r.PendingGate.Step == step ||
		slices.ContainsFunc(r.QueuedGates, func(g Gate) bool { return g.Step == step })
}

func (r *Run) dropGate(id string) {
	if r.PendingGate != nil && r.PendingGate.ID == id {
		r.PendingGate = nil
	}
	r.QueuedGates = slices.DeleteFunc(r.QueuedGates, func(g Gate) bool { return g.ID == id })
}
