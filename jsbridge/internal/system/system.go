// Package system is the host's half of process and module.
package system

import (
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

// Operations returns the operations whose names start with "system.".
func Operations() op.Table {
	return op.Table{
		"system.getenv":     getenv,
		"system.envNames":   answer(broker.VariableNames),
		"system.cwd":        answer(broker.WorkingFolder),
		"system.memoryUsed": func(c op.Context, _ op.Args) (sandbox.Value, error) { return float64(c.MemoryUsed()), nil },
		"system.builtins":   func(op.Context, op.Args) (sandbox.Value, error) { return op.JSON(modules.NodeModules()) },
		"system.isBuiltin": func(_ op.Context, args op.Args) (sandbox.Value, error) {
			return modules.IsNodeModule(args.String(0)), nil
		},
	}
}

func answer(question broker.Question) op.Func {
	return func(c op.Context, _ op.Args) (sandbox.Value, error) { return c.Ask(question), nil }
}

func getenv(c op.Context, args op.Args) (sandbox.Value, error) {
	if name := args.String(0); c.Ask(broker.HasVariable(name)) != "" {
		if value, granted := c.Effects().Getenv(name); granted {
			return value, nil
		}
	}
	return nil, nil
}
