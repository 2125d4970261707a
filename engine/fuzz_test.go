package engine_test

import (
	"encoding/json"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// Any workflow that loads can be driven until it ends or says what it lacks, and its changes read back as the same run.
func FuzzRun(f *testing.F) {
	f.Add(`a: {description: d, execution: auto, handler: echo, input_map: {n: run.params.n, l: {$literal: [1, x]}}},
		g: {description: d, execution: guard, depends_on: [a], abort_unless: "a.n * 2 > size(a.l)"},
		b: {description: d, execution: agent, depends_on: [g], preconditions: [a.n == 5], prompt: "{{ context.resources.a.l | join }}", output_schema: {required: [n]}}`)
	f.Add(`a: {description: d, execution: auto, handler: fail, timeout_seconds: 1, retry: {max_attempts: 2, backoff: linear, base_delay_ms: 5}},
		b: {description: d, execution: auto, depends_on: [a], trigger_rule: one_failed, when: $settlement.a.failed == true, trust: human_confirmed, gate: {choices: [x, y], message: "{{ run.params.n | round: 1 }}"}},
		c: {description: d, execution: finalizer, handler: abort, on_outcome: [always]}`)
	f.Add(`a: {description: d, execution: agent, output_schema: {required: [z]}, validation_exhaustion: {mode: default, default_output: {z: 1}}},
		b: {description: d, execution: auto, handler: abort, depends_on: [a], input_schema: {type: object}}`)
	f.Fuzz(func(t *testing.T, steps string) {
		definition, err := workflow.Load("/p/workflow.yaml", workflow.Options{TrustRoot: "/p", ReadFile: func(path string) ([]byte, error) {
			if !strings.HasSuffix(path, "workflow.yaml") {
				return nil, fs.ErrNotExist
			}
			return []byte("{id: w, name: W, version: 1, steps: {" + steps + "}}"), nil
		}})
		if err != nil {
			return
		}
		runs, params := &memory{}, parse(`{"n":5}`)
		clock := &clock{now: time.Unix(1e9, 0), timers: map[*func()]time.Time{}}
		d, err := engine.New(engine.Config{Definition: definition, Store: runs, Extensions: newCode(), Clock: clock}).Start(t.Context(), engine.StartOptions{Params: params})
		if refusalCode(err) != "" {
			return
		}
		check(t, err)
		reply := engine.Reply{Next: engine.Next{Need: engine.NeedAdvance}}
		for calls := 0; reply.Next.Need != engine.NeedNothing && reply.Next.Need != engine.NeedRepair && calls < 200; calls++ {
			before := d.Record().Version
			switch gate := d.Record().PendingGate; reply.Next.Need {
			case engine.NeedAnswer:
				reply, err = d.Execute(t.Context(), reply.Next.Step, engine.Answer{Value: params})
			case engine.NeedChoice:
				reply, err = d.Respond(t.Context(), engine.Choice{GateID: gate.ID, Choice: gate.Choices[0]})
			default:
				if reply, err = d.Advance(t.Context()); d.Record().Version == before && (reply.Next.Need == engine.NeedAdvance || reply.Next.Need == engine.NeedWait) {
					t.Fatalf("it makes no progress: %+v", reply)
				}
			}
			check(t, err)
		}
		var changes []record.Change
		check(t, json.Unmarshal([]byte(marshal(runs.changes)), &changes))
		stored, err := record.Fold(changes)
		check(t, err)
		equal(t, "stored run", parse(marshal(stored)).String(), parse(marshal(d.Record())).String())
	})
}
