package httpserve

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
)

func (s *Server) limited(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if isHealthCheck(r) {
			JSON(w, http.StatusOK, map[string]string{"status": "ok"})
			return
		}
		http.MaxBytesHandler(next, s.opts.MaxBody).ServeHTTP(w, r)
	})
}

func isHealthCheck(r *http.Request) bool {
	return r.URL.Path == HealthPath && (r.Method == http.MethodGet || r.Method == http.MethodHead)
}

// ReadBody reads a request's body whole. On failure, status is the one to reply with: 413, 408 or 400.
func ReadBody(r *http.Request) (body []byte, status int) {
	body, err := io.ReadAll(r.Body)
	switch {
	case err == nil:
		return body, http.StatusOK
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, http.StatusRequestEntityTooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, http.StatusRequestTimeout
	}
	return nil, http.StatusBadRequest
}

// JSON replies with a value.
func JSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	body, _ := json.Marshal(value) // callers give only maps of plain values
	_, _ = w.Write(body)           // it fails only if the client has gone
}

// Refuse replies {"error": message}.
func Refuse(w http.ResponseWriter, status int, message string) {
	JSON(w, status, map[string]string{"error": message})
}
