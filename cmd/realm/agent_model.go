package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/agent"
	"github.com/palisade-dev/palisade/internal/model"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/internal/toolserver"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/loader/manifest"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const maxEnvFile = policy.MiB

// modelOptions are the flags of realm agent that a command to continue the run repeats.
type modelOptions struct {
	model.Config
	module, envFile  string
	repairs, timeout int
	noWait           bool
	granted          policy.ProviderGrants
	flags            *pflag.FlagSet
}

func newModelOptions() *modelOptions {
	o := &modelOptions{repairs: 2, flags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	o.flags.Var((*providerFlag)(&o.Provider), "provider", "`openai` or anthropic (default: the one whose key is set)")
	o.flags.StringVar(&o.Model, "model", "", "the `name` of the model that answers agent steps")
	o.flags.Var(nonEmpty(&o.BaseURL), "base-url", "the `URL` of a server that speaks OpenAI's protocol")
	o.flags.BoolVar(&o.StrictBaseURL, "strict-base-url", false, "say that this server enforces strict output")
	o.flags.Var(nonEmpty(&o.module), "provider-module", "answer agent steps with the LlmProvider in this `file`")
	o.flags.Var(listFlag(&o.granted.Net, policy.ParseHost), "provider-allow-net", "let the provider module alone reach this `host`; may be repeated")
	o.flags.Var(listFlag(&o.granted.Env, policy.ParseEnv), "provider-allow-env", "let it alone read the variable with this `name`; may be repeated")
	o.flags.Var(countFlag{&o.repairs, 0}, "schema-retries", "how many `times` to ask again for an answer that does not fit")
	o.flags.Var(countFlag{&o.timeout, 1}, "llm-timeout", "`seconds` for one request, unless the step sets its own (default 600)")
	o.flags.Var(nonEmpty(&o.envFile), "env-file", "take keys, base URLs and other variables that are not set from this `file`")
	o.flags.BoolVar(&o.noWait, "no-wait", false, "exit 3 at a gate, and leave the run open")
	return o
}

func (o *modelOptions) namesModel() bool { return o.Provider != "" || o.Model != "" || o.BaseURL != "" }

func (o *modelOptions) check() error {
	if o.module != "" && (o.namesModel() || o.StrictBaseURL) {
		return errors.New("--provider-module cannot be combined with --provider, --model, --base-url, or --strict-base-url")
	}
	return nil
}

func (o *modelOptions) applyEnvFileFirst(cmd *cobra.Command, code *codeOptions) {
	applyPolicy := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		// The file may name the policy or the store.
		if err := o.loadEnvFile(code, cmd.Flags()); err != nil {
			return err
		}
		code.granted.Provider = o.granted
		return applyPolicy(cmd, args)
	}
}

// loadEnvFile sets the file's variables, and keeps the project from reading it.
func (o *modelOptions) loadEnvFile(code *codeOptions, flags *pflag.FlagSet) error {
	if o.envFile == "" {
		return nil
	}
	text, err := readNamedFile("--env-file", o.envFile, maxEnvFile)
	if err != nil {
		return err
	}
	for name, value := range manifest.ParseDotenv(text) {
		if strings.TrimSpace(os.Getenv(name)) != "" {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("--env-file cannot set %s: %w", name, err)
		}
		// As flags, these reach the commands that we suggest, which read no such file.
		if flag := map[string]string{"REALM_STORE": "store", "REALM_POLICY": "policy"}[name]; flag != "" && value != "" && !flags.Changed(flag) {
			if err := flags.Set(flag, value); err != nil {
				return err
			}
		}
	}
	if filepath.Base(o.envFile) != ".env" { // which is hidden already, and may hold the manifest's secrets too
		code.Reserved = append(code.Reserved, o.envFile)
	}
	return nil
}

// chooseModel refuses a drive that will need a model and has none. It sends nothing.
func (j *job) chooseModel(run *record.Run) error {
	o := j.models
	if o.StrictBaseURL && o.BaseURL == "" {
		safetext.Linef(j.app.stderr, "⚠ --strict-base-url has no effect without --base-url.")
	}
	steps, certain := j.given.Unanswered(j.project.Workflow, run, o.noWait)
	byHand := len(j.given) > 0 // the operator may answer the rest under --run-id
	if o.module == "" && (len(steps) == 0 || (!certain || byHand) && !o.namesModel()) {
		return nil
	}
	j.unanswered = steps
	j.model = &agent.Model{Name: strings.TrimSpace(o.Model), Repairs: o.repairs, TimeoutSeconds: o.timeout, Hold: j.runs.HoldQuestion}
	if o.module != "" {
		return nil
	}
	o.MaxReply = j.rig.code.Limits.Output
	provider, err := model.New(o.Config)
	if j.model.Provider = provider; err == nil {
		return nil
	}
	without := ""
	if !o.namesModel() {
		without = fmt.Sprintf(" Step '%s' needs a model, or --answer %s.", safetext.Line(steps[0].Name), safetext.ShellWord(steps[0].Name+"={…}"))
	}
	if id := cmp.Or(j.runID, run.ID); id != "" {
		return fmt.Errorf("%w%s If run %s exists, it was not changed.", err, without, id)
	}
	return fmt.Errorf("%w%s Nothing was started.", err, without)
}

// loadProvider loads the provider module, if one was named. The caller closes it.
func (j job) loadProvider(ctx context.Context) (*jsbridge.Provider, error) {
	if j.models.module == "" {
		return nil, nil
	}
	provider, err := jsbridge.LoadProvider(ctx, j.project, j.models.module, jsbridge.Options{
		Limits: j.rig.code.Limits,
		Log:    func(line string) { safetext.Block(j.app.stderr, "[provider] ", line) },
		Notice: j.app.notice,
	})
	if err != nil {
		return nil, err
	}
	for _, step := range j.unanswered {
		if len(step.Tools) == 0 {
			continue
		}
		if err := provider.CheckTools(step.Name); err != nil {
			provider.Close()
			return nil, err
		}
	}
	j.model.Provider = provider.Model()
	return provider, nil
}

// toolServers returns the run's servers, which start on first use.
func (j job) toolServers() *toolserver.Servers {
	return &toolserver.Servers{
		Project: j.project, Limits: j.rig.code.Limits, RunID: j.driver.Record().ID,
		Log: func(server, line string) { safetext.Block(j.app.stderr, "[mcp "+safetext.Line(server)+"] ", line) },
	}
}

type providerFlag string

func (f *providerFlag) Set(text string) error {
	if text != model.OpenAI && text != model.Anthropic {
		return errors.New("Allowed choices are openai, anthropic.")
	}
	*f = providerFlag(text)
	return nil
}

func (f *providerFlag) String() string { return string(*f) }
func (*providerFlag) Type() string     { return "string" }
