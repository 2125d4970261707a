package engine

import (
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// Outlook is what an open run could do next. Each list is in file order.
type Outlook struct {
	// Eligible are the auto and agent steps that can run.
	Eligible []string
	// Owed are the guards and auto steps that Advance would take, and Guards are those guards.
	Owed, Guards []string
	// Obstacles say why other steps that are due cannot run.
	Obstacles []Obstacle
}

// Survey works out a run's outlook without its code, so a handler or an adapter
// counts as missing only where the record says so.
func Survey(definition *workflow.Definition, run *record.Run) (outlook Outlook) {
	if run.Terminal || run.PendingGate != nil {
		return outlook
	}
	d := New(Config{Definition: definition}).restore(run)
	for _, step := range definition.Steps {
		n := &d.nodes[step.Index]
		block, blocked := run.CapabilityBlocks[step.Name]
		switch {
		case n.standing != ready:
		case step.Execution == workflow.Guard:
			outlook.Guards, outlook.Owed = append(outlook.Guards, step.Name), append(outlook.Owed, step.Name)
		case !d.admit(step) && n.obstacle.Check != CheckCapability:
			outlook.Obstacles = append(outlook.Obstacles, *n.obstacle)
		case blocked:
			outlook.Obstacles = append(outlook.Obstacles, lastLacked(step, block))
		default:
			if outlook.Eligible = append(outlook.Eligible, step.Name); step.Execution == workflow.Auto {
				outlook.Owed = append(outlook.Owed, step.Name)
			}
		}
	}
	return outlook
}

func lastLacked(step *workflow.Step, block record.CapabilityBlock) Obstacle {
	return Obstacle{
		Step: step.Name, Check: CheckCapability, Requirement: block.Requirement,
		Why: describe(block.Requirement) + " was not registered in the runner that last attempted it",
	}
}

// unstarted returns a driver that stores nothing, for a run as it was before its first step.
func (e *Engine) unstarted(run *record.Run) *Driver {
	d := e.newDriver(run.ID)
	d.observe(&record.Fact{Created: &run.Origin})
	for step, count := range run.Rejections {
		d.observe(&record.Fact{Rejected: &record.StepRejections{Step: step, Count: count}})
	}
	return d
}

// restore returns a driver that stores nothing, whose steps stand as a record has them.
func (e *Engine) restore(run *record.Run) *Driver {
	d := e.unstarted(run)
	for i := range run.Evidence {
		d.observe(&record.Fact{Evidence: &run.Evidence[i]})
	}
	for _, step := range e.plan.Steps {
		if state := run.State(step.Name); state != record.NotStarted {
			d.move(step, d.edit(step), state)
		}
	}
	for _, step := range e.plan.Steps {
		d.assess(step) // a when may read a step that was moved after its own dependencies
	}
	return d
}
