package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/pool"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// follow gives the workers time to bring the run to its next need, and adds to a
// reply what they did. Seen is how much evidence the run had before the call.
func (c *call) follow(s *seat, reply engine.Reply, seen int) engine.Reply {
	if !s.plan.handsOver || s.stranded() || reply.Status != engine.StatusOK {
		return reply
	}
	ctx, cancel := context.WithTimeout(c.waiting, c.config.WorkerWait)
	defer cancel()
	defer context.AfterFunc(c.accepting, cancel)()
	return s.driver.Await(ctx, reply, seen)
}

// admit refuses a new run while too many wait for the workers. A key that is taken needs no room.
func (c *call) admit(workflowID, key string) error {
	if err := c.config.Admit(c.life, workflowID); !errors.Is(err, pool.ErrFull) {
		return err
	}
	if owner, err := c.config.Runs.KeyOwner(c.life, workflowID, key); err != nil || owner != "" {
		return err
	}
	return refuse(engine.CodeLimitExceeded, "wait_and_proceed",
		"Too many runs of '%s' are waiting for a worker (--max-queued). Nothing was created; try again later.", workflowID)
}

// earlierFailures tells of steps that may have failed while no call was waiting.
func earlierFailures(driver *engine.Driver, ran []string) (warnings []string) {
	untold := make(map[string]bool, len(driver.Record().Failed))
	for _, step := range driver.Record().Failed {
		untold[step] = true
	}
	for _, step := range ran {
		delete(untold, step)
	}
	for _, step := range driver.Record().Failed {
		if untold[step] {
			warnings = append(warnings, fmt.Sprintf("Step '%s' failed earlier: %s", step, driver.Failure(step)))
		}
	}
	return warnings
}

// stranded reports whether neither this server nor a worker takes the run's auto steps.
func (s *seat) stranded() bool { return s.plan.handsOver && s.driver.Record().Trigger == "" }

func (c *call) strandedHint() string {
	command := strings.Join(slices.Concat([]string{"realm run advance", c.runID}, c.config.RespondFlags), " ")
	return fmt.Sprintf("Run '%s' was not started for workers, and this server runs no code. "+
		"It goes on in the process that started it, or when a person gives the run's grants to: %s", c.runID, command)
}

// pending says who has the engine's work, if it is not done and is not this server's. The rest belongs in the envelope.
func (c *call) pending(s *seat, reply engine.Reply) (hint string, fields []jsonv.Field) {
	if !s.plan.handsOver || !s.driver.Busy() {
		return "", nil
	}
	if s.stranded() {
		return c.strandedHint(), nil
	}
	hint = "The run is queued, and no worker has taken it yet. If that lasts, the operator should check that `realm worker` runs for this workflow, and read its log."
	for _, held := range s.driver.Holdings() {
		if !held.Gated && !held.Stale() {
			hint = fmt.Sprintf("A worker is still running '%s'.", held.Step)
		}
	}
	if s.driver.Leased(reply.Next.Step) {
		hint = fmt.Sprintf("A worker is still running '%s'.", reply.Next.Step)
	}
	fields = []jsonv.Field{flag("queued", true)}
	if reply.Status == engine.StatusOK {
		fields = append(fields, text("agent_action", "wait_and_proceed"), number("retry_after", 1))
	}
	return hint + " Call advance_run to wait for it.", fields
}
