package main

import (
	"context"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/jsbridge"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/sandbox"
)

// bareHost gives a guest nothing, and never stops it.
type bareHost struct{ sandbox.Host }

func (bareHost) Poll() error    { return nil }
func (bareHost) Now() time.Time { return time.Now() }

func load(folder string) *jsbridge.Extensions {
	project := must(loader.Load(context.Background(), folder+"/workflow.yaml", loader.Options{}))
	return must(jsbridge.Load(context.Background(), project, jsbridge.Options{}))
}

func callWork(session engine.Session) engine.HandlerResult {
	result, _, err := session.CallHandler(context.Background(), engine.HandlerCall{Handler: "work"})
	check(err)
	return result
}
