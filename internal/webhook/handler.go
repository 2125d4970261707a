// Package webhook turns verified HTTP requests into runs.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"mime"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/httpserve"
	"github.com/palisade-dev/palisade/internal/pool"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const retryAfterSeconds = "1"

// Route is a mounted workflow.
type Route struct {
	WorkflowID string
	Hook       *workflow.Webhook
	Secret     string
}

// Handler answers deliveries. The server that calls it limits a body's size.
type Handler struct {
	runs        pool.Starter
	log         *slog.Logger
	inHand      chan struct{}
	bodyTimeout time.Duration
	routes      atomic.Pointer[map[string]Route]
}

// NewHandler returns a handler that works on at most maxConcurrent requests. Mount must be called before it serves.
func NewHandler(runs pool.Starter, log *slog.Logger, maxConcurrent int, bodyTimeout time.Duration) *Handler {
	return &Handler{runs: runs, log: log, inHand: make(chan struct{}, maxConcurrent), bodyTimeout: bodyTimeout}
}

// Mount replaces the routes, which are keyed by path.
func (h *Handler) Mount(routes map[string]Route) { h.routes.Store(&routes) }

type reply struct {
	status int
	fields []string // names and values by turns
}

func answer(status int, fields ...string) reply { return reply{status, fields} }

func forbidden() reply { return answer(http.StatusForbidden, "error", "forbidden") }

func busy() reply {
	return answer(http.StatusServiceUnavailable, "error", "busy", "status", "rejected")
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(h.bodyTimeout)) // it fails only on a closed connection
	result := h.receive(r)
	fields := map[string]string{}
	for i := 0; i < len(result.fields); i += 2 {
		fields[result.fields[i]] = result.fields[i+1]
	}
	switch result.status {
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", retryAfterSeconds)
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodPost)
	}
	httpserve.JSON(w, result.status, fields)
}

func (h *Handler) receive(r *http.Request) reply {
	if r.Method != http.MethodPost {
		return answer(http.StatusMethodNotAllowed, "error", "method_not_allowed")
	}
	route, mounted := (*h.routes.Load())[r.URL.Path]
	if !mounted {
		return forbidden()
	}
	// A place is taken only after verification, so that a stranger's slow body holds none.
	body, status := httpserve.ReadBody(r)
	if status != http.StatusOK {
		why := map[int]string{http.StatusRequestEntityTooLarge: "body_too_large", http.StatusRequestTimeout: "body_timeout"}
		return answer(status, "error", cmp.Or(why[status], "body_unreadable"))
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return answer(http.StatusUnsupportedMediaType, "error", "unsupported_media_type")
	}
	hook := route.Hook
	if err := verify(hook.Auth, route.Secret, r.Header, body, time.Now()); errors.Is(err, errRepeated) {
		h.log.Warn("webhook: duplicated security header", "path", hook.Path, "header", hook.Auth.Header)
		return forbidden()
	} else if err != nil {
		h.log.Warn("webhook: verification failed", "path", hook.Path, "mode", hook.Auth.Mode, "reason", err.Error())
		return forbidden()
	}
	select {
	case h.inHand <- struct{}{}:
		defer func() { <-h.inHand }()
	default:
		return busy()
	}
	e, err := newEvent(hook, r, body)
	if err != nil {
		return answer(http.StatusBadRequest, "error", "invalid_json")
	}
	return h.dispatch(r.Context(), route, e)
}

func (h *Handler) dispatch(ctx context.Context, route Route, e event) reply {
	path := route.Hook.Path
	if !e.passesFilter() {
		h.log.Info("webhook: filtered out", "path", path)
		return answer(http.StatusOK, "status", "ignored")
	}
	id, params := e.id(), e.params()
	if id == "" && route.Hook.RequireID {
		h.log.Warn("webhook: rejected dedup_id_unresolvable", "path", path)
		return answer(http.StatusBadRequest, "error", "dedup_id_unresolvable", "status", "rejected")
	} else if id == "" && route.Hook.EventID != nil {
		h.log.Warn("webhook: dedup id unresolvable, proceeding without dedup", "path", path, "id_from", strings.Join(route.Hook.EventID, "."))
	}
	if holds(jsonv.Array(params, jsonv.String(id)), route.Secret) {
		return h.invalid(path, "Invalid params for workflow '"+route.WorkflowID+"': they or the event's ID hold the trigger's secret")
	}
	runID, existed, err := h.runs.Start(ctx, route.WorkflowID, params, id)
	if refusal, ok := errors.AsType[*engine.Error](err); ok {
		return h.invalid(path, refusal.Message)
	}
	switch {
	case errors.Is(err, pool.ErrFull):
		return busy()
	case err != nil:
		h.log.Error("webhook: run creation failed", "path", path, "error", err.Error())
		return answer(http.StatusInternalServerError, "error", "run_creation_failed", "status", "failed")
	case existed:
		h.log.Info("webhook: deduplicated", "path", path, "run_id", runID)
		return answer(http.StatusOK, "status", "deduplicated")
	}
	h.log.Info("webhook: dispatched", "path", path, "run_id", runID)
	return answer(http.StatusAccepted, "run_id", runID, "status", "accepted")
}

func (h *Handler) invalid(path, message string) reply {
	h.log.Info("webhook: rejected params_invalid", "path", path, "reason", message)
	return answer(http.StatusBadRequest, "error", "params_invalid", "message", message, "status", "rejected")
}
