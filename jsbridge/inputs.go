package jsbridge

import (
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
)

// This file serves what a handler fetches only when it reads it: earlier results, and large run params.

func (g *guest) getResource(args op.Args) (sandbox.Value, error) {
	if g.task.resources != nil {
		if value := g.task.resources.Get(args.String(0)); !value.IsZero() {
			return value, nil
		}
	}
	return nil, nil
}

func (g *guest) resourceNames(op.Args) (sandbox.Value, error) {
	names := []string{}
	if g.task.resources != nil {
		names = g.task.resources.Names()
	}
	return op.JSON(names)
}

func (g *guest) getParam(args op.Args) (sandbox.Value, error) {
	if value := g.runParams.Get(args.String(0)); !value.IsZero() {
		return value, nil
	}
	return nil, nil
}

func (g *guest) paramNames(op.Args) (sandbox.Value, error) {
	var names []string
	for name := range g.runParams.All() {
		names = append(names, name)
	}
	return sandbox.JSON(jsonv.Strings(names).String()), nil
}
