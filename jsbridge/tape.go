package jsbridge

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
)

// tape stands between a guest and the world: a recorder notes what passes, and
// a player answers in the world's place, so that nothing reaches the broker.
type tape interface {
	now(actual time.Time) time.Time
	elapsed(actual time.Duration) time.Duration
	random(world engine.World, p []byte)
	zone(g *guest) *time.Location
	// effect and compute answer the operations that isEffect and isKeyed select.
	effect(g *guest, name string, args op.Args) (sandbox.Value, error)
	compute(g *guest, name string, args op.Args) (sandbox.Value, error)
	secrets() map[string]string
}

const (
	masked = "[redacted]"
	// builtinCall is a step's call of a built-in adapter, which no guest makes.
	builtinCall = "adapter"
	// firstEffectID keeps the handles and work of effects apart from those that a replayed guest makes for itself.
	firstEffectID = firstIDAfterLoad + 1<<29
	maxShown      = 16 << 10
)

func isEffect(name string) bool {
	switch name {
	case "fetch.send", "fetch.read", "fetch.readAll", "fetch.upload", "fetch.write", "fetch.end", "builtins.call",
		"system.getenv", "system.envNames", "system.cwd", "system.memoryUsed", "api.forbidden":
		return true
	}
	return strings.HasPrefix(name, "disk.")
}

// isKeyed selects what cannot be computed again without a secret or the system's own randomness.
func isKeyed(name string) bool {
	return name == "crypt.hmac" || name == "crypt.sign" || name == "crypt.rsa" || name == "crypt.generateKey"
}

// requestOf describes an operation's arguments, to be compared and shown.
func requestOf(name string, args op.Args, mask func(string) string) jsonv.Value {
	items := make([]jsonv.Value, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			items[i] = shortened(mask(arg))
		case []byte:
			text := mask(string(arg))
			if !utf8.ValidString(text) {
				text = "base64:" + base64.StdEncoding.EncodeToString([]byte(text))
			}
			items[i] = shortened(text)
		default:
			items[i] = scalar(arg).Or(jsonv.Null())
		}
	}
	if name != "fetch.send" || len(items) == 0 {
		return jsonv.Array(items...)
	}
	head, err := jsonv.Parse(mask(args.String(0)))
	if err != nil {
		return jsonv.Array(items...)
	}
	var fields, headers []jsonv.Field
	for key, value := range head.All() {
		if key = strings.ToLower(key); key != "headers" {
			fields = append(fields, jsonv.F(key, value))
			continue
		}
		values := map[string]string{}
		for pair := value.Items(); len(pair) >= 2; pair = pair[2:] {
			header := strings.ToLower(pair[0].Text())
			values[header] = strings.TrimPrefix(values[header]+", "+pair[1].Text(), ", ")
			// A credential is not needed to answer a request, so it is not kept.
			if header == "authorization" || header == "proxy-authorization" {
				values[header] = masked
			}
			headers = append(headers, jsonv.F(header, jsonv.String(values[header])))
		}
	}
	fields = append(fields, jsonv.F("headers", jsonv.Object(headers...)))
	if len(items) > 1 {
		fields = append(fields, jsonv.F("body", items[1]))
	}
	return jsonv.Object(fields...)
}

func shortened(text string) jsonv.Value {
	if len(text) > maxShown {
		text = fmt.Sprintf("%s… (%d bytes, sha256 %x)", safetext.Cut(text, maxShown, ""), len(text), sha256.Sum256([]byte(text)))
	}
	return jsonv.String(text)
}

func scalar(value sandbox.Value) (v jsonv.Value) {
	switch value := value.(type) {
	case bool:
		return jsonv.Bool(value)
	case int:
		return jsonv.Int(value)
	case float64:
		return jsonv.Number(value)
	}
	return v
}

func handlerOutcome(result engine.HandlerResult, err error) jsonv.Value {
	note := func(text *string) (v jsonv.Value) {
		if text == nil {
			return v
		}
		return jsonv.String(*text)
	}
	return outcomeOf(err, jsonv.F("output", result.Data), jsonv.F("warn", note(result.Warn)), jsonv.F("abort", note(result.Abort)))
}

func adapterOutcome(result engine.AdapterResult, err error) jsonv.Value {
	return outcomeOf(err, jsonv.F("output", result.Data), jsonv.F("status", result.Status))
}

func outcomeOf(err error, result ...jsonv.Field) jsonv.Value {
	if err == nil {
		return jsonv.Object(result...)
	}
	outcome := jsonv.Object(jsonv.F("error", jsonv.String(err.Error())))
	if coded, ok := errors.AsType[*engine.Error](err); ok {
		return outcome.With(jsonv.F("error_code", jsonv.String(coded.Code)), jsonv.F("retryable", jsonv.Bool(coded.Retryable)))
	}
	return outcome
}

func stoppedBy(ctx context.Context, err error) bool {
	return ctx.Err() != nil && errors.Is(err, context.Cause(ctx))
}

// builtinRequest returns what a built-in adapter is set up with, or nothing if the adapter is the project's.
func (x *Extensions) builtinRequest(name string) (request jsonv.Value) {
	adapter := x.findAdapter(name)
	if adapter == nil || adapter.builtin == nil {
		return request
	}
	return jsonv.Object(jsonv.F("use", jsonv.String(adapter.builtin.Catalog)), jsonv.F("config", adapter.builtin.Config))
}

// noteTurn tells a recorder what is about to wake the guest.
func (g *guest) noteTurn(turn record.Turn) {
	if r, recording := g.tape.(*recorder); recording && r.fits(entrySize) {
		r.Turns = append(r.Turns, turn)
	}
}
