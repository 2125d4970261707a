package main

import (
	"context"
	"errors"
	"math"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/palisade-dev/palisade/internal/httpserve"
	"github.com/palisade-dev/palisade/internal/pool"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/internal/webhook"
	"github.com/palisade-dev/palisade/loader"
)

const defaultMaxQueued = 10_000

// listener is realm listen.
type listener struct {
	*unattended
	paths   []string
	http    httpserve.Options
	secrets webhook.Secrets

	maxBody, bodyMillis, maxRequests, maxQueued int

	pool    pool.Starter
	handler *webhook.Handler
}

func (a *app) listenCommand() *cobra.Command {
	l := &listener{maxBody: httpserve.DefaultMaxBody, bodyMillis: 5000, maxRequests: 256, maxQueued: defaultMaxQueued}
	cmd := &cobra.Command{
		Use:   "listen [PATH...]",
		Short: "Start and drive runs from webhooks",
		Long: `Mount each workflow that has a trigger block, and start a run for each request that
passes its checks. A request is acknowledged once its run is stored, and unfinished
runs continue after a restart. SIGHUP loads the workflows and their code again.
With a PostgreSQL store it runs no code, and leaves the runs to 'realm worker'.`,
		Example: `  realm listen parcels --allow-trigger-secret CARRIER_SECRET
  realm listen parcels intake --policy policy.yaml --env-file keys.env --model claude-sonnet-4-6`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if l.paths = args; len(args) == 0 {
				l.paths = []string{"."}
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			return l.run(ctx)
		},
	}
	flags := cmd.Flags()
	l.http.AddFlags(flags, 3000)
	flags.StringArrayVar(&l.secrets.Granted, "allow-trigger-secret", nil, "let a trigger's secret_from use the variable with this `name`; code cannot read it")
	flags.Var(countFlag{&l.maxBody, 1}, "max-body-bytes", "size of a request's body")
	flags.Var(countFlag{&l.bodyMillis, 1}, "body-timeout-ms", "time for a body to arrive")
	flags.Var(countFlag{&l.maxRequests, 1}, "max-concurrent", "verified requests in hand")
	flags.Var(countFlag{&l.maxQueued, 0}, "max-queued", "runs that may wait to be driven; then the reply is 503")
	// Event IDs are always kept with their runs, and gates always expire.
	for _, name := range []string{"dedup-store", "sweep-expired-gates"} {
		flags.String(name, "", "has no effect")
		flags.Lookup(name).Hidden = true
	}
	l.unattended = a.addUnattendedFlags(cmd)
	return cmd
}

func (l *listener) run(ctx context.Context) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	slots, err := l.slots()
	if err = errors.Join(err, l.models.check()); err != nil {
		return err
	}
	runs, err := l.app.runs()
	if err != nil {
		return err
	}
	l.app.limitShutdown(ctx, l.http.Grace)
	l.log = httpserve.NewLogger(l.app.stderr, l.level)
	l.app.outlastFullDisk(ctx, l.log)
	if queued, ok := runs.(pool.Queued); ok {
		l.pool, slots = pool.NewFront(queued, l.maxQueued), 0
		l.log.Info("listen: runs are left to 'realm worker', with its own grants, pin and model")
	} else {
		l.pool = pool.New(pool.Config{Store: runs, Log: l.log, Slots: slots, Queue: l.maxQueued, Load: l.loadStored})
	}
	defer l.pool.Stop(ctx)
	l.handler = webhook.NewHandler(l.pool, l.log, l.maxRequests, time.Duration(min(l.bodyMillis, math.MaxInt32))*time.Millisecond)
	l.secrets.Policy, l.secrets.Log = l.code.Policy, l.code.EffectLog
	l.code.vet = func(project *loader.Project) error { return l.secrets.RefuseShared(project.Secrets()) }
	mounted, err := l.mount(ctx)
	if err != nil {
		return err
	}
	// A store that cannot be written is told now, and not at the first delivery.
	if _, err := runs.DriverID(ctx); err != nil {
		return err
	}
	l.http.Log, l.http.MaxBody = l.log, int64(l.maxBody)
	server, err := httpserve.Listen(l.http)
	if err != nil {
		return err
	}
	defer server.Close()
	if !server.Loopback() && l.http.CertFile == "" {
		l.log.Warn("listen: binding to non-loopback host '" + l.http.Host + "' without TLS")
	}
	l.log.Info("listening", "url", server.URL(), "slots", slots)
	_, address, _ := strings.Cut(server.URL(), "://")
	safetext.Linef(l.app.stdout, "realm listen on %s — %d workflow(s) mounted", address, mounted)

	var background sync.WaitGroup
	defer background.Wait()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { l.pool.Watch(serving) })
	background.Go(func() { l.reloadOn(serving, hangups) })
	return server.Serve(serving, l.handler, l.pool.Stop)
}

func (l *listener) reloadOn(ctx context.Context, hangups <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangups:
		}
		if mounted, err := l.mount(ctx); err != nil {
			l.log.Error("listen: reload failed, and the old code stays", "error", err.Error())
		} else {
			l.log.Info("listen: reloaded", "mounted", mounted)
		}
	}
}
