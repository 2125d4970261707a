package engine_test

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/palisade-dev/palisade/engine/record"
)

// audit follows the stored facts and the calls of code, and asks the model whether each was allowed.
type audit struct {
	model
	t        *rapid.T
	dead     map[string]bool   // by process
	holders  map[string]string // of claims and leases, by step
	settlers map[string]string // by step
	calls    map[string]int    // under the present claim, by step
	gate     *record.Gate
	stop     record.Phase // set once a step has settled that ends the run
	owed     []*modelStep
}

func newAudit(t *rapid.T, steps []*modelStep) *audit {
	return &audit{
		model: model{steps: steps}, t: t,
		dead: map[string]bool{}, holders: map[string]string{}, settlers: map[string]string{}, calls: map[string]int{},
	}
}

func (a *audit) require(holds bool, fault ...any) {
	a.t.Helper()
	if !holds {
		a.t.Fatalf("%v, in the run %s", fault, outline(&a.run))
	}
}

// called returns the attempt's number.
func (a *audit) called(by *process, s *modelStep) int {
	a.require(a.holders[s.name] == by.id && !by.handsOver, s.name, "runs without a claim on disk, or was not handed over")
	a.calls[s.name]++
	return a.calls[s.name]
}

func (a *audit) stored(by *process, f record.Fact) {
	switch name := f.Step(); {
	case f.Claimed != nil:
		due, _ := a.judge(a.step(name))
		a.require(due && a.holders[name] == "", name, "is claimed, but not due")
		a.require(a.gate == nil && a.run.Phase == "" && a.stop == "" && a.next("guard") == nil, name, "starts past a gate, a guard or the end")
		a.holders[name], a.calls[name] = by.id, 0
	case f.Finalizer != nil && f.Finalizer.LeaseDriver != "":
		a.require(len(a.owed) > 0 && a.owed[0].name == name, name, "is not the next finalizer")
		a.require(a.holders[name] == "" || a.dead[a.holders[name]], name, "is taken from a living process")
		a.holders[name], a.calls[name] = by.id, 0
	case f.Reset != "":
		if holder := a.holders[name]; holder != "" {
			a.require(a.dead[holder] && (a.step(name).idempotent || by.reclaiming), name, "is freed while it runs, or unasked")
		}
		delete(a.holders, name)
		a.reset(name)
	case f.Settled != nil:
		a.settlers[name] = by.id
		a.settled(a.step(name), f.Settled)
	case f.GateOpened != nil:
		a.require(a.gate == nil, "two gates are open")
		a.gate = f.GateOpened
	case a.gate != nil && f.GateClosed == a.gate.ID:
		a.gate = nil
	case f.Sealed != nil && a.run.Phase == "":
		if a.stop == "" {
			a.require(!slices.ContainsFunc(a.steps, func(s *modelStep) bool { return a.open(s) && s.execution != "finalizer" }), "it ends early")
			a.stop = a.verdict()
		}
		a.run.Phase = f.Sealed.SealedBy.Arm.Phase()
		a.require(a.run.Phase == a.stop && a.gate == nil, "it should end as", a.stop, "with no gate open")
		a.owed = a.finalizers()
	case f.Reopened:
		a.run.Phase, a.stop = "", ""
	}
}

func (a *audit) settled(s *modelStep, how *record.StepSettlement) {
	due, hopeless := a.judge(s)
	state, stop := a.fate(s)
	switch {
	case hopeless:
		a.require(how.State == record.Skipped, s.name, "should be skipped")
	case how.Skip != nil && how.Skip.Kind == record.SkipGateCancelled:
		a.require(a.stop == record.PhaseAborted, s.name, "loses its gate for no reason")
	case s.execution == "finalizer":
		a.require(how.State == state && a.calls[s.name] == 1, s.name, "should have run once, and be", state)
		a.owed = a.owed[1:]
	default:
		a.require(due && how.State == state && a.stop == "", s.name, "is", how.State, "but should be", state, "or is not due")
		if s.execution == "auto" && s.name != a.mended {
			a.require(a.calls[s.name] == min(s.stumbles+1, s.attempts), s.name, "was tried", a.calls[s.name], "times")
		}
		a.stop = stop
	}
	delete(a.holders, s.name)
	a.settle(s.name, how.State)
}
