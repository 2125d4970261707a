package observe

import (
	"context"
	"errors"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

const (
	// Lists come back empty once a call has asked for one path this often, so that paging ends.
	fullPages   = 2
	maxRequests = 500 // of one call
)

var errKeptAsking = errors.New("kept making requests, as if it waited for a reply that no stand-in gives")

// server answers every request of one call. It implements broker.StandIn.
type server struct {
	maker  maker // whose variant chooses among replies, as it does among inputs
	giveUp context.CancelCauseFunc

	mu       sync.Mutex
	asked    map[string]int
	requests int
}

// answering returns the context for one load or call.
func answering(ctx context.Context, replies maker) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	return broker.WithStandIn(ctx, &server{maker: replies, giveUp: cancel, asked: map[string]int{}}), func() { cancel(nil) }
}

func (s *server) Answer(request *http.Request, _ []byte) (*http.Response, time.Duration, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests++; s.requests > maxRequests {
		s.giveUp(errKeptAsking)
		return nil, 0, errKeptAsking
	}
	place := request.URL.Host + request.URL.Path
	s.asked[place]++
	contentType, body := "application/json", s.reply(request, s.asked[place] <= fullPages).String()
	if ending := strings.TrimPrefix(path.Ext(request.URL.Path), "."); isOneOf(ending, "csv xml html yaml") {
		contentType, body = "text/"+ending, textFor(ending, jsonv.Value{})
	}
	status := http.StatusOK
	if s.maker.choices.noteRequest(); s.maker.variant.failing {
		status = http.StatusInternalServerError
	}
	return broker.Reply(status, http.Header{"Content-Type": {contentType}}, body), time.Millisecond, nil
}

// reply has the members that most APIs have and those that the code reads, but none that tells of a failure or a next page.
func (s *server) reply(request *http.Request, full bool) jsonv.Value {
	m, hint := s.maker, s.maker.hints.of("reply")
	if !full {
		m.variant = variant{} // so that code which polls sees the reply change
	}
	empty, _ := m.boolean("reply[]").AsBool()
	full = full && !empty
	reply := m.fill("reply", sampleRecord().With(
		jsonv.F("ok", jsonv.Bool(true)), jsonv.F("success", jsonv.Bool(true)), jsonv.F("status", m.text("reply.status", "status", "ok")),
		jsonv.F("access_token", jsonv.String(sampleText)), jsonv.F("token", jsonv.String(sampleText)), jsonv.F("expires_in", jsonv.Int(3600)),
	), hint)
	for _, name := range []string{"items", "results", "data"} {
		reply = reply.With(jsonv.F(name, reply.Get(name).Or(jsonv.Array(sampleRecord()))))
	}
	for _, field := range reply.Fields() {
		switch {
		case wordsOf(field.Key).has("error errors next more cursor"):
			reply = reply.Without(field.Key)
		case field.Value.Kind() == jsonv.KindArray && !full:
			reply = reply.With(jsonv.F(field.Key, jsonv.Array()))
		case strings.HasPrefix(field.Value.Text(), "https://"+inputHost):
			reply = reply.With(jsonv.F(field.Key, jsonv.String(request.URL.Scheme+"://"+request.URL.Host+"/sample")))
		}
	}
	list := jsonv.Array()
	if full {
		list = jsonv.Array(reply)
	}
	return s.maker.choose("reply", []jsonv.Value{reply, reply, list, jsonv.Object()}) // the second has the other booleans and empty lists
}
