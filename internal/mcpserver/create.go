package mcpserver

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

const maxSlug = 40

func (c *call) createWorkflow() (none jsonv.Value, err error) {
	definition, err := draftWorkflow(c.args)
	if err != nil {
		return none, refuse(engine.CodeInputSchema, engine.ActionProvideInput, "%v", err)
	}
	metadata := c.args.Get("metadata")
	// Without a folder it has no project, and so no manifest, secrets or files.
	stored := definition.Stored().Without("source_dir", "source_file", "source_hash", "trust_root").
		With(text("origin", assistantOrigin), jsonv.F("model", metadata.Get("model")), jsonv.F("agent", metadata.Get("agent"))).AppendJSON(nil)
	p, err := c.catalog.parse(stored)
	if err != nil {
		return none, err
	}
	if kept, err := c.register(p); err != nil {
		return none, err
	} else if !bytes.Equal(kept, stored) {
		return none, refuse(engine.CodeTransitionDenied, engine.ActionProvideInput, "Another workflow is registered as '%s'. Give yours another name.", p.ID)
	}
	envelope, err := c.start(p, jsonv.Object())
	if err != nil {
		return none, err
	}
	var diagnostics []jsonv.Value
	for _, warning := range definition.Diagnostics.Warnings() {
		diagnostics, envelope = append(diagnostics, warning.JSON()), withWarnings(envelope, warning.Message)
	}
	return envelope.With(nested("data", text("workflow_id", p.ID)), array("diagnostics", diagnostics)), nil
}

// draftWorkflow gives a plan the checks of a workflow file.
func draftWorkflow(args jsonv.Value) (*workflow.Definition, error) {
	steps, err := draftSteps(args.Get("steps").Items())
	if err != nil {
		return nil, err
	}
	metadata := args.Get("metadata")
	name, task := metadata.Get("name").Text(), metadata.Get("task_description").Text()
	document := jsonv.Object(text("id", cmp.Or(slug(name), "dynamic")+"-"+args.Hash()[:16]), text("name", cmp.Or(name, "Dynamic Workflow")),
		number("version", 1), optional("description", metadata.Get("description").Text()),
		when(task != "", nested("protocol", text("quick_start", task))), nested("steps", steps...))
	const file = "plan.yaml"
	definition, err := workflow.Load(file, workflow.Options{ReadFile: func(path string) ([]byte, error) {
		if filepath.Base(path) != file {
			return nil, fs.ErrNotExist
		}
		return document.AppendJSON(nil), nil
	}})
	if invalid, ok := errors.AsType[*workflow.Error](err); ok {
		return nil, errors.New(strings.Join(invalid.Errors(), "\n"))
	}
	return definition, err
}

func draftSteps(given []jsonv.Value) (steps []jsonv.Field, err error) {
	if len(given) == 0 {
		return nil, errors.New("steps must hold at least one step")
	}
	places := map[string]int{}
	for i, step := range given {
		id := step.Get("id").Text()
		if _, taken := places[id]; taken {
			return nil, fmt.Errorf("Duplicate step id: '%s'", id)
		}
		places[id] = i
	}
	for i, step := range given {
		id := step.Get("id").Text()
		for _, dependency := range step.Get("depends_on").Items() {
			if place, known := places[dependency.Text()]; !known {
				return nil, fmt.Errorf("Step '%s': depends_on references unknown step '%s'", id, dependency.Text())
			} else if place >= i {
				return nil, fmt.Errorf("Step '%s': depends_on must reference a step that appears earlier in the list", id)
			}
		}
		steps = append(steps, jsonv.F(id, step.Without("id").With(text("execution", string(workflow.Agent)))))
	}
	return steps, nil
}

func slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	joined := strings.Join(words, "-")
	return strings.TrimSuffix(joined[:min(len(joined), maxSlug)], "-")
}
