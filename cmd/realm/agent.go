package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/agent"
	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/report"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

type agentOptions struct {
	workflow, runID, params string
	paramsFile, key         string
	answers                 []string
	models                  *modelOptions
	json, register          bool
	code                    *codeOptions
}

func (a *app) agentCommand() *cobra.Command {
	opts := agentOptions{models: newModelOptions()}
	cmd := &cobra.Command{
		Use:   "agent (--workflow PATH | --run-id ID)",
		Short: "Start or continue a run, and drive it to its end",
		Long: `Start or continue a run, and drive it to its end. A model answers the agent steps
that --answer does not; its key is OPENAI_API_KEY or ANTHROPIC_API_KEY. At a gate
the command waits. It exits 0 only if the run completes.`,
		Example: `  realm agent --workflow examples/refund --answer 'assess={"risk":"low","amount":20}'
  realm agent --workflow intake --params '{"lot":"L-7"}' --env-file keys.env --model claude-sonnet-4-6
  realm agent --workflow intake --params-file lot.json --idempotency-key L-7 --model gpt-5 --no-wait --json
  realm agent --run-id 0c6f4b1e-52d7-4a39-8e10-7b9d2f3a6c45 --answer 'grade={"grade":"B"}'`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			a.holdOnFullDisk(ctx)
			return a.agent(ctx, opts)
		},
	}
	flags := cmd.Flags()
	flags.Var(nonEmpty(&opts.workflow), "workflow", "start a run of the workflow at this `path`")
	flags.Var(nonEmpty(&opts.runID), "run-id", "continue the run with this `id`")
	flags.StringVar(&opts.params, "params", "{}", "the new run's params, as a `JSON` object")
	flags.Var(nonEmpty(&opts.paramsFile), "params-file", "read the params from this JSON `file`")
	flags.Var(nonEmpty(&opts.key), "idempotency-key", "start a run unless one has this `key`; then continue that one, or report its end")
	flags.StringArrayVar(&opts.answers, "answer", nil, "answer an agent step, as `STEP=JSON`; may be repeated")
	flags.BoolVar(&opts.json, "json", false, "print only the run record on stdout, and progress on stderr")
	flags.BoolVar(&opts.register, "register", false, "also register the workflow")
	opts.code = a.addCodeFlags(cmd).withOverride(cmd)
	flags.BoolVar(&opts.code.record, "record", false, "also store the replies, files, clock and randomness that code gets, for 'run reproduce'")
	flags.AddFlagSet(opts.models.flags)
	acceptProject(cmd)
	acceptNonce(cmd)
	opts.models.applyEnvFileFirst(cmd, opts.code)
	return cmd
}

// job is a checked request to drive a run.
type job struct {
	agentOptions
	*rig
	params jsonv.Value
	given  agent.Answers
	// model is nil unless it may be asked about these steps.
	model      *agent.Model
	unanswered []*workflow.Step
}

func (opts agentOptions) check() error {
	switch {
	case opts.workflow == "" && opts.runID == "":
		return errors.New("one of --workflow or --run-id is required")
	case opts.workflow != "" && opts.runID != "":
		return errors.New("--workflow and --run-id are mutually exclusive")
	case opts.runID != "" && opts.params != "{}":
		return errors.New("--params cannot be used with --run-id; a run keeps the params that it started with")
	case opts.runID != "" && opts.paramsFile != "":
		return errors.New("--params-file cannot be used with --run-id; a run keeps the params that it started with")
	case opts.paramsFile != "" && opts.params != "{}":
		return errors.New("--params and --params-file are mutually exclusive")
	case opts.runID != "" && opts.key != "":
		return errors.New("--idempotency-key cannot be used with --run-id; each of them names the run")
	case opts.runID != "" && opts.register:
		return errors.New("--register cannot be used with --run-id; a run keeps the workflow that it started with")
	}
	return opts.models.check()
}

// prepare makes every check that needs none of the project's code.
func (a *app) prepare(ctx context.Context, opts agentOptions) (j job, err error) {
	if err := opts.check(); err != nil {
		return j, err
	}
	j.agentOptions = opts
	if j.rig, err = a.newRig("agent", opts.code); err != nil {
		return j, err
	}
	if j.given, err = parseAnswers(opts.answers); err != nil {
		return j, err
	}
	// A missing model is told before bad params, though only the workflow says whether one is needed.
	var badParams error
	j.params, badParams = opts.readParams()
	if opts.runID != "" {
		err = j.openUnfinished(ctx)
	} else {
		err = j.openWorkflow(opts.workflow, j.params)
	}
	if err = cmp.Or(badParams, err); j.project == nil {
		return j, err
	}
	if err := j.given.Check(j.project.Workflow); err != nil {
		return j, err
	}
	run, unread := j.runSoFar(ctx)
	if unread != nil {
		return j, unread
	}
	err = cmp.Or(j.chooseModel(run), err)
	return j, err
}

func (opts agentOptions) readParams() (jsonv.Value, error) {
	if opts.paramsFile == "" {
		return parseObject("--params", opts.params)
	}
	text, err := readNamedFile("--params-file", opts.paramsFile, opts.code.Limits.Output)
	if err != nil {
		return jsonv.Value{}, err
	}
	return parseObject("--params-file "+opts.paramsFile, text)
}

// runSoFar returns the run that the command will continue, or an empty one.
func (j job) runSoFar(ctx context.Context) (*record.Run, error) {
	if j.key == "" {
		return cmp.Or(j.run, record.New()), nil
	}
	id, err := j.runs.KeyOwner(ctx, j.project.Workflow.ID, j.key)
	if id == "" {
		return record.New(), err
	}
	return j.findRun(ctx, id)
}

// openUnfinished opens a run that has work left.
func (j job) openUnfinished(ctx context.Context) error {
	run, err := j.findRun(ctx, j.runID)
	if err != nil {
		return err
	}
	if j.rig.code.record && !run.Recorded {
		return fmt.Errorf("Run %s was started without --record, and a run is recorded whole or not at all.", run.ID)
	}
	if run.Terminal && run.SealedBy.Arm != record.ArmExtensionsLoadFailure && len(run.OwedFinalizers()) == 0 {
		return fmt.Errorf("Run %s is already in terminal state: %s.", run.ID, safetext.Line(report.Cause(run)))
	}
	return j.openRun(ctx, run)
}

func (a *app) agent(ctx context.Context, opts agentOptions) error {
	j, err := a.prepare(ctx, opts)
	if err != nil {
		return err
	}
	defer j.close()
	console := &agent.Console{
		Progress: a.stdout, Problems: a.stderr,
		Status: a.status, ModelFlags: givenFlags(opts.models.flags),
		Flags: a.repeatedFlags(opts.code), Answers: j.given,
	}
	if j.json {
		console.Progress = a.stderr
	}

	err = j.loadCode(ctx, console.Observe)
	if failed, ok := errors.AsType[*assemble.LoadError](err); ok && j.runID != "" && ctx.Err() == nil {
		_, err = engine.FailLoad(ctx, j.runs, j.runID)
		return errors.Join(failed.Cause, err)
	} else if err != nil {
		return err
	}
	module, err := j.loadProvider(ctx)
	if err != nil {
		return err
	} else if module != nil {
		defer module.Close()
	}
	if j.register {
		if err := a.register(ctx, j.project.Workflow, console.Progress); err != nil {
			return err
		}
	}
	if err := j.begin(ctx, console); err != nil {
		return err
	}
	if module != nil {
		module.RunID = j.driver.Record().ID
	}
	if j.model != nil {
		j.model.Tools = j.toolServers()
		defer j.model.Tools.Close()
	}
	console.MissingCode(j.driver.Record(), j.engine.MissingCode())

	drive := agent.Drive{Definition: j.project.Workflow, Driver: j.driver, Answers: j.given, Model: j.model, NoWait: j.models.noWait, Console: console}
	err = drive.Run(ctx)
	if j.json && (err == nil || errors.Is(err, agent.ErrIncomplete)) {
		if err := report.JSON(a.stdout, examine(ctx, j.runs, j.driver.Record())); err != nil {
			return err
		}
	}
	return err
}

func (j job) begin(ctx context.Context, console *agent.Console) error {
	if j.key != "" {
		_, err := j.startOnce(ctx, engine.StartOptions{Params: j.params, IdempotencyKey: j.key, Recorded: j.rig.code.record}, console.Observe)
		return err
	}
	if j.runID == "" {
		return j.start(ctx, engine.StartOptions{Params: j.params, Recorded: j.rig.code.record})
	}
	if err := j.attach(ctx); err != nil {
		return err
	}
	return j.driver.Reopen(ctx)
}
