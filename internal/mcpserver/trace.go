package mcpserver

import (
	"fmt"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// A writer may buffer no more than an answer's evidence keeps.
const (
	writerEntries, writerBytes = engine.MaxTraceEntries, engine.MaxTraceBytes
	stepEntries, stepBytes     = 4 * writerEntries, 4 * writerBytes
)

func (c *call) checkNonce() error {
	nonce, given := c.args.Get("writer_nonce").AsString()
	if nonce == "" && (given || c.config.RequireNonce) {
		return refuse(codeEmpty, engine.ActionProvideInput, "writer_nonce must be given, and not empty.")
	} else if why := safetext.NameProblem(nonce); given && why != "" {
		return refuse(engine.CodeInputSchema, engine.ActionProvideInput, "writer_nonce: %s.", why)
	}
	return nil
}

// adopt returns the buffered entries that are a writer's own or nobody's, and counts them.
func adopt(buffer []record.TraceBatch, nonce string) (entries []jsonv.Value, counts []jsonv.Field) {
	var own, anonymous, foreign int
	for _, batch := range buffer {
		switch batch.Writer {
		case "":
			anonymous += len(batch.Entries)
		case nonce:
			own += len(batch.Entries)
		default:
			foreign += len(batch.Entries)
			continue
		}
		entries = append(entries, batch.Entries...)
	}
	return entries, []jsonv.Field{number("adopted_own", own), number("adopted_anonymous", anonymous), number("preserved_foreign", foreign)}
}

// traceSize measures entries as evidence holds them, numbered.
func traceSize(entries []jsonv.Value) (size int) {
	for i, entry := range entries {
		size += len(entry.With(number("seq", i+1)).String()) + len(",")
	}
	return size
}

func (c *call) appendTrace() (reply jsonv.Value, err error) {
	if err := c.checkNonce(); err != nil {
		return reply, err
	}
	s, err := c.visit(c.runID)
	if err != nil {
		return reply, err
	}
	batch := record.TraceBatch{Step: c.arg("step_id"), Writer: c.arg("writer_nonce"), Entries: c.args.Get("entries").Items()}
	if step := s.plan.Step(batch.Step); step == nil {
		return reply, refuse(engine.CodeStepNotFound, engine.ActionReportToUser, "Step '%s' not found in workflow '%s'.", batch.Step, s.plan.ID)
	} else if step.Execution != workflow.Agent {
		return reply, notEligible("Step '%s' is not an agent step.", batch.Step)
	}
	err = s.driver.BufferTrace(c.life, batch, func(run *record.Run) (refusal *engine.Error) {
		reply, refusal = weigh(run, batch)
		return refusal
	})
	return reply, err
}

func notEligible(format string, args ...any) *engine.Error {
	return refuse("STATE_STEP_NOT_ELIGIBLE", engine.ActionReportToUser, format, args...)
}

// weigh returns the reply to buffering a batch, or why the run does not take it.
func weigh(run *record.Run, batch record.TraceBatch) (none jsonv.Value, refusal *engine.Error) {
	switch state := run.State(batch.Step); {
	case state == record.Completed:
		return none, notEligible("Step '%s' has already completed.", batch.Step)
	case state != record.NotStarted:
		return none, notEligible("Step '%s' takes no trace now: its state is '%s'.", batch.Step, state)
	case run.Terminal:
		return none, notEligible("Run '%s' has ended (%s).", run.ID, run.Phase)
	}
	buffer := run.TraceBuffers[batch.Step]
	mine, _ := adopt(buffer, batch.Writer)
	mine = append(mine, batch.Entries...)
	size, allEntries, allSize := traceSize(mine), len(batch.Entries), traceSize(batch.Entries)
	for _, earlier := range buffer {
		allEntries, allSize = allEntries+len(earlier.Entries), allSize+traceSize(earlier.Entries)
	}
	sizes := jsonv.Object(number("buffer_count", len(mine)), number("buffer_bytes", size),
		number("limit_count", writerEntries), number("limit_bytes", writerBytes),
		number("final_limit_entries", writerEntries), number("final_limit_bytes", writerBytes),
		number("file_count", allEntries), number("file_bytes", allSize), number("file_limit_count", stepEntries), number("file_limit_bytes", stepBytes))
	fill := max(float64(len(mine))/writerEntries, float64(size+1)/writerBytes, float64(allEntries)/stepEntries, float64(allSize)/stepBytes)
	if fill > 1 {
		return none, detailed(refuse("BUFFER_FULL", engine.ActionProvideInput,
			"The trace of step '%s' would pass its limit, so these entries were not stored.", batch.Step), sizes.Fields()...)
	}
	return jsonv.Object(text("status", "ok")).With(sizes.Fields()...).
		With(when(fill > 0.8, texts("warnings", []string{fmt.Sprintf("The trace buffer is %.0f%% full.", 100*fill)}))), nil
}
