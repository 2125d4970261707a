package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/assemble"
	"github.com/palisade-dev/palisade/internal/pool"
	"github.com/palisade-dev/palisade/internal/webhook"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// mount reads the workflows and loads their code. If any fails, nothing changes.
func (l *listener) mount(ctx context.Context) (mounted int, err error) {
	projects, routes, err := l.readRoutes()
	if err != nil {
		return 0, err
	}
	var codes []*pool.Code
	for _, project := range projects {
		code, err := l.prepare(ctx, project)
		if err != nil {
			for _, code := range codes {
				code.Close()
			}
			return 0, fmt.Errorf("listen startup failed: %w", err)
		}
		codes = append(codes, code)
	}
	l.pool.Mount(codes)
	l.handler.Mount(routes)
	for _, project := range projects {
		id, hook := project.Workflow.ID, project.Workflow.Webhook
		if hook.Auth.Mode == workflow.AuthNone {
			l.app.notice(fmt.Sprintf("listen: workflow '%s' uses auth.mode 'none' — webhook verification is DISABLED for path '%s'.", id, hook.Path))
		}
		l.log.Info("listen: mounted", "workflow", id, "path", hook.Path, "mode", hook.Auth.Mode)
	}
	return len(projects), nil
}

func (l *listener) prepare(ctx context.Context, project *loader.Project) (*pool.Code, error) {
	r, err := l.app.newRig(l.name, l.code)
	if err != nil {
		return nil, err
	}
	r.project = project
	if _, drives := l.pool.(*pool.Pool); drives {
		return l.load(ctx, r)
	}
	starter := engine.New(engine.Config{Store: r.runs, Definition: project.Workflow, Limits: l.code.Limits, ReadFile: project.ReadFile})
	return &pool.Code{WorkflowID: project.Workflow.ID, Engine: starter, Close: r.close}, nil
}

// readRoutes takes every trigger's secret before any code runs.
func (l *listener) readRoutes() (projects []*loader.Project, routes map[string]webhook.Route, err error) {
	routes = map[string]webhook.Route{}
	files := map[string]string{}
	for _, path := range l.paths {
		project, err := openWorkflow(path, l.code)
		if err != nil {
			return nil, nil, fmt.Errorf("failed to load workflow '%s': %w", assemble.WorkflowFile(path), err)
		}
		l.app.warn(project.Workflow.Diagnostics)
		id, hook := project.Workflow.ID, project.Workflow.Webhook
		if hook == nil {
			l.log.Info("listen: workflow has no trigger block — not mounted", "workflow", id)
			continue
		}
		if earlier, taken := routes[hook.Path]; taken {
			return nil, nil, fmt.Errorf("listen: path collision on '%s' — workflow '%s' conflicts with '%s'", hook.Path, id, earlier.WorkflowID)
		}
		if earlier, taken := files[id]; taken {
			return nil, nil, fmt.Errorf("listen: '%s' and '%s' both have the id '%s', so they would share their events' IDs", earlier, path, id)
		}
		secret, err := l.secrets.Take(hook.Auth.SecretFrom)
		if err != nil {
			return nil, nil, fmt.Errorf("listen: workflow '%s' references secret env var '%s' %w", id, hook.Auth.SecretFrom, err)
		}
		projects, files[id] = append(projects, project), path
		routes[hook.Path] = webhook.Route{WorkflowID: id, Hook: hook, Secret: secret}
	}
	if len(projects) == 0 {
		return nil, nil, errors.New("no workflows with a trigger: block to mount.")
	}
	return projects, routes, l.secrets.HideGranted()
}

// loadStored loads the definition of a run that started before a change to its workflow.
func (l *listener) loadStored(ctx context.Context, runID string) (*pool.Code, error) {
	r, err := l.app.newRig(l.name, l.code)
	if err != nil {
		return nil, err
	}
	run, err := engine.ReadRun(ctx, r.runs, runID)
	if err != nil {
		return nil, err
	}
	if err := r.openRun(ctx, run); err != nil {
		return nil, err
	}
	return l.load(ctx, r)
}
