// Command embed runs a workflow whose steps are a TypeScript handler, a gate and a Go handler.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/palisade-dev/palisade"
	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/sandbox/policy"
	"github.com/palisade-dev/palisade/store"
)

// charge is the workflow's last step. Unlike the project's code, it is not sandboxed.
func charge(_ context.Context, call palisade.Call) (any, error) {
	var bill struct{ Total float64 }
	if err := call.Params.Decode(&bill); err != nil {
		return nil, err
	}
	return map[string]any{"charged": bill.Total}, nil
}

func order(ctx context.Context) error {
	runs := store.NewFile("data/runs.bolt", store.DefaultPatience)
	defer runs.Close()

	workflow, err := palisade.Load(ctx, "order", palisade.Options{
		Store:    runs,
		Policy:   policy.Policy{Env: []string{"VAT"}},
		Handlers: map[string]palisade.Handler{"charge": charge},
	})
	if err != nil {
		return err
	}
	defer workflow.Close()

	run, err := workflow.Start(ctx, map[string]any{"price": 25, "count": 4})
	if err != nil {
		return err
	}
	defer run.Close()

	for {
		next, err := run.Drive(ctx)
		if err != nil {
			return err
		}
		if next.Need != engine.NeedChoice {
			fmt.Println(run.Record().ID, run.Record().Phase, run.Output("charge"))
			return nil
		}
		gate := run.Record().PendingGate
		fmt.Println(gate.Message, "Yes.")
		if err := run.Respond(ctx, engine.Choice{GateID: gate.ID, Choice: "approve"}); err != nil {
			return err
		}
	}
}

func main() {
	if err := order(context.Background()); err != nil {
		log.Fatal(err)
	}
}
