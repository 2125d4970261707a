package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/agent"
	"github.com/palisade-dev/palisade/internal/pool"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// unattended is how listen and worker drive runs that nobody is watching.
type unattended struct {
	app  *app
	name string // the command's
	// oneOfMany says that a run which this process cannot drive may suit another.
	oneOfMany bool

	code        *codeOptions
	models      *modelOptions
	maxRuns     int
	totalMemory policy.Size
	level       slog.Level
	log         *slog.Logger
}

func (a *app) addUnattendedFlags(cmd *cobra.Command) *unattended {
	u := &unattended{app: a, name: cmd.Name(), models: newModelOptions(), maxRuns: 32, totalMemory: 8 * policy.GiB}
	flags := cmd.Flags()
	flags.Var(countFlag{&u.maxRuns, 1}, "max-runs", "runs that are driven at once")
	flags.Var(&u.totalMemory, "max-total-memory", "memory for the code of all runs; each counts as --max-memory")
	flags.TextVar(&u.level, "log-level", slog.LevelInfo, "the least `level` to log: debug, info, warn or error")
	u.code = a.addCodeFlags(cmd)
	u.models.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "no-wait" {
			flags.AddFlag(flag)
		}
	})
	u.models.applyEnvFileFirst(cmd, u.code)
	return u
}

// slots is how many runs fit both limits, even if each uses all the memory that it may.
func (u *unattended) slots() (int, error) {
	perRun := u.code.Limits.Memory
	if u.models.module != "" {
		perRun *= 2 // the provider has a sandbox of its own
	}
	if u.totalMemory < perRun {
		return 0, fmt.Errorf("--max-total-memory (%s) has no room for one run, which may use %s. See --max-memory.", u.totalMemory, perRun)
	}
	return min(u.maxRuns, int(u.totalMemory/perRun)), nil
}

// load takes a rig whose project is open.
func (u *unattended) load(ctx context.Context, r *rig) (_ *pool.Code, err error) {
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	definition := r.runDefinition()
	j := job{agentOptions: agentOptions{models: new(*u.models)}, rig: r}
	if steps, certain := j.given.Unanswered(definition, record.New(), false); certain && r.run == nil && definition.Webhook != nil && j.models.module == "" && !j.models.namesModel() {
		return nil, fmt.Errorf("--model is required: step '%s' of workflow '%s' is an agent step. Nothing was started.", steps[0].Name, definition.ID)
	}
	if j.models.module != "" || j.models.namesModel() {
		if err := j.chooseModel(record.New()); err != nil {
			return nil, err
		}
	}
	if r.extensions != nil {
		r.makeEngine(u.observe)
	} else if err := r.loadCode(ctx, u.observe); err != nil {
		return nil, err
	}
	if missing := r.engine.MissingCode(); len(missing) > 0 && r.run == nil {
		return nil, fmt.Errorf("step '%s' of workflow '%s' can never run: %s", missing[0].Step, definition.ID, missing[0].Why)
	}
	if module, err := j.loadProvider(ctx); err != nil {
		return nil, err
	} else if module != nil {
		module.Close() // each run gets its own
	}
	console := agent.Console{Progress: io.Discard, ModelFlags: givenFlags(u.models.flags), Flags: u.app.repeatedFlags(u.code)}
	return &pool.Code{
		WorkflowID: definition.ID, DefinitionHash: record.HashDefinition(definition.Stored().AppendJSON(nil)),
		Engine: r.engine, Close: r.close,
		Drive: func(ctx context.Context, driver *engine.Driver) error { return u.drive(ctx, j, console, driver) },
	}, nil
}

// drive is realm agent's work on one run, but for the wait at a gate. It gets its own copies of j and console.
func (u *unattended) drive(ctx context.Context, j job, console agent.Console, driver *engine.Driver) error {
	runID := driver.Record().ID
	if driver.Drift() != nil {
		u.log.Warn(u.name+": the code has changed since the run last used it", "run_id", runID)
	}
	assisted := driver.Record().Trigger == record.TriggerMCP
	if assisted { // the assistant answers its agent steps
		j.model = nil
	}
	if j.model != nil && len(j.unanswered) > 0 {
		j.rig, j.model = new(*j.rig), new(*j.model)
		j.driver = driver
		if module, err := j.loadProvider(ctx); err != nil {
			return err
		} else if module != nil {
			defer module.Close()
			module.RunID = runID
		}
		j.model.Tools = j.toolServers()
		defer j.model.Tools.Close()
	}
	var problems strings.Builder
	console.Problems = &problems
	drive := agent.Drive{Definition: j.runDefinition(), Driver: driver, Model: j.model, NoWait: true, Yield: true, Console: &console}
	drive.Discarded = func(step string, why *engine.Error) {
		u.log.Warn(u.name+": a late result was refused", "run_id", runID, "step", step, "error", why.Message)
	}
	err := drive.Run(ctx)
	switch run := driver.Record(); {
	case errors.Is(err, agent.ErrAtGate):
		u.log.Info(u.name+": run waits at a gate", "run_id", runID, "step", run.PendingGate.Step, "gate_id", run.PendingGate.ID, "choices", run.PendingGate.Choices)
	case errors.Is(err, agent.ErrHeld):
		return u.held(ctx, j, run)
	case err != nil && !errors.Is(err, agent.ErrIncomplete):
		return err
	case run.Terminal && len(run.OwedFinalizers()) == 0:
		u.log.Info(u.name+": run ended", "run_id", runID, "phase", string(run.Phase))
	case ctx.Err() != nil:
		u.log.Warn(u.name+": run was cut off by the shutdown", "run_id", runID)
	default:
		return u.stuck(ctx, driver, j.model != nil, strings.TrimSpace(problems.String()))
	}
	return nil
}

// stuck tells the operator about a run that can go no further, unless its assistant or another worker can help.
func (u *unattended) stuck(ctx context.Context, driver *engine.Driver, hasModel bool, detail string) error {
	next, err := driver.Look(ctx)
	if err != nil {
		return err
	}
	unanswered := next.Need == engine.NeedAnswer && !hasModel
	ourOwn := slices.ContainsFunc(next.Obstacles, func(o engine.Obstacle) bool {
		return o.Check == engine.CheckPolicy || o.Check == engine.CheckCapability
	})
	switch run := driver.Record(); {
	case unanswered && run.Trigger == record.TriggerMCP:
		u.log.Debug(u.name+": run waits for its assistant", "run_id", run.ID, "step", next.Step)
	case u.oneOfMany && (unanswered || ourOwn):
		return errors.New(detail)
	default:
		u.log.Error(u.name+": run needs an operator", "run_id", run.ID, "detail", detail)
	}
	return nil
}

// held leaves a run to the driver that holds its step. If that is this process,
// the step's result could not be stored, and will never come.
func (u *unattended) held(ctx context.Context, j job, run *record.Run) error {
	self, err := j.runs.DriverID(ctx)
	if err != nil {
		return err
	}
	for step, claim := range run.Claims {
		if claim.Driver == self {
			command := u.app.repeatedFlags(nil).Command("run", "reclaim", run.ID, "--step", step, "--force")
			u.log.Error(u.name+": run needs an operator", "run_id", run.ID,
				"detail", "A step's result was not stored. If it is safe to run it again: "+command)
			return nil
		}
	}
	return pool.ErrLater
}

func (u *unattended) observe(event engine.Event) {
	if event.Err != nil {
		u.log.Warn(u.name+": step failed", "run_id", event.RunID, "step", event.Step.Name, "error", event.Err.Message, "retrying", event.Kind == engine.StepRetrying)
	}
}
