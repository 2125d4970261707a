package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/httpserve"
	"github.com/palisade-dev/palisade/internal/mcpserver"
	"github.com/palisade-dev/palisade/internal/pool"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/store/postgres"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the registered workflows to an assistant, over stdio",
		Long: `Serve the registered workflows to an assistant, as MCP tools on stdin and stdout.
It stops at the end of input or on SIGTERM, once the calls under way have finished.`,
		Example: `  realm mcp --allow-net api.shop.example`,
		Args:    arguments(),
	}
	options := a.addMCPFlags(cmd)
	grace := 10 * time.Second
	cmd.Flags().Var((*durationFlag)(&grace), "shutdown-timeout", "time for calls to finish when stopping; their steps are then interrupted")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		server, err := a.newMCPServer("mcp-stdio", options)
		if err != nil {
			return err
		}
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		a.outlastFullDisk(ctx, httpserve.NewLogger(a.stderr, slog.LevelInfo))
		return server.ServeStream(ctx, os.Stdin, a.stdout, grace)
	}
	return cmd
}

// mcpOptions are the flags of the MCP server, on any transport.
type mcpOptions struct {
	code         *codeOptions
	noExtensions bool
	gateAnswers  gateAnswersFlag
	maxCreated   int
	// handOver leaves all code to workers, for which a call waits workerWait.
	handOver   bool
	workerWait time.Duration
	maxQueued  int
}

func (a *app) addMCPFlags(cmd *cobra.Command) *mcpOptions {
	o := &mcpOptions{code: a.addCodeFlags(cmd).withOverride(cmd), gateAnswers: "asked", maxCreated: 10_000}
	cmd.Flags().BoolVar(&o.noExtensions, "no-extensions", false, "load no code and no realm.yaml; a step that needs them is blocked")
	cmd.Flags().Var(&o.gateAnswers, "gate-answers", "'asked' has the person confirm in the client; 'relayed' takes the assistant's word")
	cmd.Flags().Var(countFlag{&o.maxCreated, 0}, "max-created-workflows", "workflows that create_workflow may add to the store")
	cmd.MarkFlagsMutuallyExclusive("no-extensions", "extensions-module")
	acceptProject(cmd)
	return o
}

type gateAnswersFlag string

func (f *gateAnswersFlag) Set(text string) error {
	if text != "asked" && text != "relayed" {
		return errors.New("It must be asked or relayed.")
	}
	*f = gateAnswersFlag(text)
	return nil
}

func (f *gateAnswersFlag) String() string { return string(*f) }
func (*gateAnswersFlag) Type() string     { return "mode" }

// newMCPServer takes the transport's name, for claims and evidence. The caller shuts the server down.
func (a *app) newMCPServer(channel string, o *mcpOptions) (*mcpserver.Server, error) {
	blank, err := a.newRig(channel, o.code)
	if err != nil {
		return nil, err
	}
	nonce := os.Getenv("REALM_REQUIRE_WRITER_NONCE")
	respondFlags := a.storeFlags()
	if !o.handOver {
		respondFlags = append(respondFlags, o.code.given()...)
	}
	config := mcpserver.Config{
		Runs: blank.runs, Program: blank.program, Limits: o.code.Limits, Version: version,
		Load: func(ctx context.Context, definition []byte, run *record.Run) (*engine.Engine, func(), error) {
			own := *blank
			err := own.loadDefinition(ctx, definition, run, o)
			if err != nil {
				own.close()
			}
			return own.engine, own.close, err
		},
		HandOver: o.handOver, WorkerWait: o.workerWait, MaxCreated: o.maxCreated,
		Pinned:       len(o.code.Policy.Pin) > 0,
		RelayGates:   o.gateAnswers == "relayed",
		RequireNonce: nonce != "" && nonce != "0" && nonce != "false",
		RespondFlags: respondFlags,
		Log:          func(text string) { safetext.Hanging(a.stderr, "[realm] ", "  ", text) },
	}
	if database, ok := blank.runs.(*postgres.Store); ok && o.handOver {
		config.Admit, config.Wake = pool.NewFront(database, o.maxQueued).Admit, database.Wake
	}
	return mcpserver.New(config), nil
}

// loadDefinition makes the engine of a stored definition, for a run of it or, if that is nil, for new ones.
func (r *rig) loadDefinition(ctx context.Context, definition []byte, run *record.Run, o *mcpOptions) (err error) {
	if run != nil {
		err = r.openRun(ctx, run)
	} else {
		r.project, err = assemble.OpenStored(definition, r.code.Options)
	}
	if err != nil {
		return err
	}
	if !o.noExtensions && !o.handOver {
		return r.loadCode(ctx, nil)
	}
	plan := r.project.Workflow
	config := engine.Config{Store: r.runs, Definition: plan, Limits: r.code.Limits, ReadFile: r.project.ReadFile, Program: r.program, HandOver: o.handOver}
	if !o.handOver {
		config.PolicyHash = r.project.Broker.PolicyHash()
	} else if _, err := os.Stat(plan.SourceDir); err != nil && len(plan.Context) > 0 {
		return fmt.Errorf("A run of '%s' reads its context files as it starts, so this server needs the project where it was registered: %w", plan.ID, err)
	}
	r.engine = engine.New(config)
	return nil
}
