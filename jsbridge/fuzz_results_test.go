package jsbridge

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// A value crosses unchanged in each direction. Returned or thrown in any shape, it costs at most its attempt.
func FuzzValuesAndResults(f *testing.F) {
	p := handlerProject(f, `import { WorkflowError } from "@sensigo/realm"; let calls = 0`, `
		calls++;
		switch (params.way) {
			case "in": return { data: JSON.stringify(params.value) };
			case "out": return { data: [JSON.parse(params.text)] };
			case "resource": return { data: [context.resources.step] };
			case "result": return params.value;
			case "thrown": throw params.value;
			case "error": throw Object.assign(new WorkflowError("m", {}), params.value);
		}
		return { data: calls }`)
	x := p.load()
	f.Add(`{"data":{"b":[1e21,-0,0.1,2147483648,"é\u0000\ud83d\ude00\ud83d"],"2":null,"__proto__":{"toJSON":1}},"warn":{"message":"w"},"abort":false}`)
	f.Add(`{"name":7,"message":{},"stack":["    at x"],"code":null,"retryable":"yes","details":[1],"retry_after":1e300,"origin":"badResult"}`)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := jsonv.Parse(text)
		if err != nil || !utf8.ValidString(text) || len(text) > jsonv.MaxDepth {
			return
		}
		s := x.NewSession("run")
		defer s.Close()
		listed := jsonv.Array(value).String()
		for _, c := range [][2]string{
			{"in", jsonv.String(value.String()).String()}, {"out", listed}, {"resource", listed}, {"result"}, {"thrown"}, {"error"}, {"count", "7"},
		} {
			params := jsonv.Object(jsonv.F("way", jsonv.String(c[0])), jsonv.F("value", value), jsonv.F("text", jsonv.String(text)))
			result, _, err := s.CallHandler(t.Context(), engine.HandlerCall{Handler: "h", Params: params, Resources: oneResult{value}})
			blamesUs := strings.Contains(fmt.Sprint(err), "the JavaScript ") && !strings.Contains(text, "JavaScript")
			if c[1] != "" && result.Data.String() != c[1] || blamesUs || err == nil && (c[0] == "thrown" || c[0] == "error") {
				t.Fatalf("%s: got %s, %v; want %s", c[0], result.Data, err, c[1])
			}
		}
	})
}

type oneResult struct{ value jsonv.Value }

func (r oneResult) Get(string) jsonv.Value { return r.value }
func (oneResult) Names() []string          { return []string{"step"} }

// A recording comes from anybody's export. Playing it ends, causes no fault, and makes no effect.
func FuzzRecordings(f *testing.F) {
	p := handlerProject(f, "const loaded = Date.now()", `
		const [reply] = await Promise.all([fetch("https://shop.example/", { method: "POST", body: "a" }), new Promise((done) => setTimeout(done, 1))]);
		return { data: [await reply.text(), loaded, Math.random(), performance.now(), new Date().getHours(), process.env.A] }`)
	limits := policy.DefaultLimits()
	limits.RunTime = 5 * time.Second
	x, err := Load(f.Context(), offlineProject(f, p.root, limits), Options{Record: true})
	if err != nil {
		f.Fatal(err)
	}
	_, report, err := p.session(x).CallHandler(broker.WithStandIn(f.Context(), echoServer{}), engine.HandlerCall{Handler: "h"})
	genuine, _ := json.Marshal(report.Recording)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(genuine)
	project := offlineProject(f, p.root, limits)
	f.Fuzz(func(t *testing.T, text []byte) {
		var was record.Recording
		if json.Unmarshal(text, &was) != nil {
			return
		}
		r := &Reproduction{Project: project, Options: Options{Limits: limits}}
		defer r.Close()
		difference, err := r.Attempt(broker.WithStandIn(t.Context(), noRequests{t}), &was, nil)
		said := fmt.Sprintf("%+v, %v", difference, err)
		if strings.Contains(said, "runtime error") || string(text) == string(genuine) && (difference != nil || err != nil) {
			t.Fatal(said)
		}
	})
}

type noRequests struct{ t *testing.T }

func (n noRequests) Answer(request *http.Request, body []byte) (*http.Response, time.Duration, error) {
	n.t.Errorf("a request for %s reached the broker", request.URL)
	return echoServer{}.Answer(request, body)
}
