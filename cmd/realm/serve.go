package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/palisade-dev/palisade/internal/httpserve"
	"github.com/palisade-dev/palisade/internal/mcphttp"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/store/postgres"
)

const tokenVariable = "REALM_SERVE_TOKEN"

type serveOptions struct {
	tools       *mcpOptions
	http        httpserve.Options
	access      mcphttp.Access
	logRequests bool
}

func (a *app) serveCommand() *cobra.Command {
	var opts serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the MCP tools over HTTP",
		Long: `Serve the MCP tools over Streamable HTTP, for the registered workflows.
Clients send the value of REALM_SERVE_TOKEN as a bearer token.
With a PostgreSQL store it runs no code, and leaves that to realm worker.`,
		Example: `  realm serve --dev
  REALM_SERVE_TOKEN=… realm serve --host 0.0.0.0 --tls-cert cert.pem --tls-key key.pem`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), &opts) },
	}
	flags := cmd.Flags()
	opts.http.AddFlags(flags, 3001)
	flags.BoolVar(&opts.access.NoToken, "dev", false, "ask for no token, and listen on loopback only")
	flags.StringArrayVar(&opts.access.Hosts, "accept-host", nil, "a `name` by which clients reach the server, such as a proxy's; repeats")
	flags.StringArrayVar(&opts.access.Origins, "accept-origin", nil, "a web `origin` that may call; repeats")
	flags.BoolVar(&opts.logRequests, "log-requests", false, "log every request, not only refused ones")
	opts.tools = a.addMCPFlags(cmd)
	opts.tools.workerWait, opts.tools.maxQueued = 30*time.Second, defaultMaxQueued
	flags.Var(countFlag{&opts.tools.maxQueued, 0}, "max-queued", "with PostgreSQL, runs of a workflow that may wait for a worker; then a start is refused")
	flags.Var((*durationFlag)(&opts.tools.workerWait), "worker-wait", "with PostgreSQL, the time that a call waits for workers before it replies that the run is queued")
	return cmd
}

func (a *app) serve(ctx context.Context, opts *serveOptions) error {
	access := opts.access
	access.Token = strings.TrimSpace(os.Getenv(tokenVariable))
	if access.Token == "" && !access.NoToken {
		return errors.New(tokenVariable + " is not set.\nSet it to a long random value, or pass --dev to serve this machine alone with no token.")
	}
	if err := checkAccepted(access); err != nil {
		return err
	}
	level := slog.LevelInfo
	if opts.logRequests {
		level = slog.LevelDebug
	}
	opts.http.MaxBody = mcp.DefaultMaxLineLength // as on stdin; no body is read before its token is checked
	opts.http.Log, opts.http.LoopbackOnly = httpserve.NewLogger(a.stderr, level), access.NoToken

	ctx, stop := interruptible(ctx)
	defer stop()
	if err := a.handOverToWorkers(ctx, opts.tools); err != nil {
		return err
	}
	a.limitShutdown(ctx, opts.http.Grace)
	a.outlastFullDisk(ctx, opts.http.Log)
	tools, err := a.newMCPServer("mcp-http", opts.tools)
	if err != nil {
		return err
	}
	server, err := httpserve.Listen(opts.http)
	if errors.Is(err, httpserve.ErrNotLoopback) {
		return fmt.Errorf("--dev listens on loopback only, and %s is not.\nLeave out --dev, and set %s.", opts.http.Host, tokenVariable)
	} else if err != nil {
		return err
	}
	defer server.Close()
	access.AnyHost = !server.Loopback() && len(access.Hosts) == 0
	access.Hosts = append(access.Hosts, opts.http.Host)

	if access.NoToken {
		safetext.Linef(a.stderr, "Warning: Running in dev mode — authentication is disabled. Every user of this machine can call the tools.")
	} else if !server.Loopback() && opts.http.CertFile == "" {
		safetext.Linef(a.stderr, "Warning: The token crosses the network in clear. Pass --tls-cert and --tls-key, or serve behind a proxy that has TLS.")
	}
	safetext.Linef(a.stdout, "Realm MCP server listening on %s/", server.URL())
	if !access.NoToken {
		safetext.Linef(a.stdout, "Authentication: Bearer token (%s)", tokenVariable)
	}
	handler := mcphttp.New(tools.MCP(), access)
	return server.Serve(ctx, handler, func(grace context.Context) {
		handler.WithdrawQuestions()
		tools.Shutdown(grace)
	})
}

// handOverToWorkers leaves all code to the workers, if the store has a queue for them.
func (a *app) handOverToWorkers(ctx context.Context, o *mcpOptions) error {
	runs, err := a.runs()
	if _, o.handOver = runs.(*postgres.Store); err != nil || !o.handOver {
		return err
	}
	if o.noExtensions || o.code.ExtensionsModule != "" {
		return errors.New("With PostgreSQL, workers choose what code runs, so serve takes neither --no-extensions nor --extensions-module.")
	}
	var unused []string
	o.code.flags.VisitAll(func(flag *pflag.Flag) {
		switch flag.Name {
		case "root", "allow-read", "max-output", "effect-log": // these bear on context files and answers
		default:
			if flag.Changed {
				unused = append(unused, "--"+flag.Name)
			}
		}
	})
	if len(unused) > 0 || os.Getenv("REALM_POLICY") != "" {
		safetext.Linef(a.stderr, "Warning: With PostgreSQL, code runs under each worker's own grants, limits and pin. Give %s to realm worker.",
			cmp.Or(strings.Join(unused, ", "), "REALM_POLICY"))
	}
	// A database that cannot be reached is told now, and not at the first call.
	_, err = runs.DriverID(ctx)
	return err
}

// checkAccepted refuses values that no request could match.
func checkAccepted(access mcphttp.Access) error {
	for _, host := range access.Hosts {
		if host == "" || strings.ContainsAny(host, "/*[") || strings.Count(host, ":") == 1 {
			return fmt.Errorf("--accept-host takes one name or address with no port, such as realm.example, not '%s'.", host)
		}
	}
	for _, origin := range access.Origins {
		if parsed, err := url.Parse(origin); err != nil || !strings.EqualFold(origin, parsed.Scheme+"://"+parsed.Host) {
			return fmt.Errorf("--accept-origin takes a scheme and a host, such as https://app.example, not '%s'.", origin)
		}
	}
	return nil
}
