package jsbridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/model"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

const (
	providerType     = "LlmProvider"
	maxReportedUsage = 1000
)

var errNoProvider = errors.New("provider module default export must be an instance extending LlmProvider.\n" +
	"Import LlmProvider from '@sensigo/realm-cli/agent', extend it, and write: export default new MyProvider()")

// Provider is a provider module in a sandbox of its own. It serves
// one run, and its effects reach a context from broker.Gather.
type Provider struct {
	// RunID names the run in the effect log.
	RunID string

	name    string // of its file
	session session
}

// LoadProvider loads the module at path under a project's policy and limits. It works out options.Cache itself.
func LoadProvider(ctx context.Context, project *loader.Project, path string, options Options) (*Provider, error) {
	var x *Extensions
	module, err := project.LoadProvider(ctx, path)
	if err == nil {
		options.Cache = string(module.Cache)
		x, err = Load(ctx, module, options)
	}
	if failed, ok := errors.AsType[*loader.ImportError](err); ok {
		err = failed.Err
	}
	switch {
	case errors.Is(err, errNoProvider):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("failed to import provider module '%s': %w", path, err)
	}
	return &Provider{name: path, session: session{extensions: x, setting: x.live}}, nil
}

// addProvider takes the guest's description of a provider module's default export.
func (e *exports) addProvider(declared, description string) error {
	var exported thing
	if json.Unmarshal([]byte(description), &exported) != nil || exported.Type != providerType {
		return errNoProvider
	}
	exported.Name = declared
	e.put(kindProvider, &exported)
	return nil
}

// Model returns the module as what answers a run's agent steps.
func (p *Provider) Model() model.Provider { return moduleModel{p} }

type moduleModel struct{ *Provider }

func (p moduleModel) Name() string { return "module:" + filepath.Base(p.name) }

func (p *Provider) described() *thing { return p.session.extensions.exports.find(kindProvider, p.name) }

// CheckTools returns an error unless the module can answer a step that has tools.
func (p *Provider) CheckTools(step string) error {
	if slices.Contains(p.described().Methods, "callStepWithTools") {
		return nil
	}
	return fmt.Errorf("Step '%s' has tools, but provider module '%s' does not support tool calling: it must extend ToolCapableLlmProvider.", step, p.name)
}

// Close frees the sandbox.
func (p *Provider) Close() {
	p.session.Close()
	p.session.extensions.Close()
}

func (p moduleModel) Ask(ctx context.Context, request model.Request) (model.Reply, error) {
	var reply model.Reply
	var strictTools []bool
	if request.Tools != nil {
		if err := p.CheckTools(request.Step); err != nil {
			return reply, err
		}
		strictTools, reply.Strict = model.StrictTools(request, p.Name(), p.described().StrictTools)
	}
	began := time.Now()
	ctx, q := newQuestion(ctx, request)
	defer q.close()
	p.session.runID = p.RunID
	t := &task{ctx: ctx, attempt: p.session.attemptAt(request.Step), question: q}
	result, _, _, err := p.session.call(t, kindProvider, p.name, describeRequest(request, strictTools))
	if err != nil {
		if q.explanation != "" {
			err = fmt.Errorf("%w\n%s", err, q.explanation)
		}
		return model.Reply{}, err
	}
	reply.Answer, reply.Usage = result.Get("output"), reportedUsage(result.Get("usage"), began)
	if request.Strict && request.Tools == nil {
		reply.Strict = reportedStrict(result.Get("meta"))
	}
	if reply.Answer.Kind() != jsonv.KindObject {
		return reply, fmt.Errorf("Provider '%s' must answer with an object, but its answer is %s", p.name, reply.Answer.Kind())
	}
	return reply, nil
}

// describeRequest uses the names that Realm gives a provider.
func describeRequest(request model.Request, strictTools []bool) jsonv.Value {
	millis := func(d time.Duration) jsonv.Value { return jsonv.Number(float64(d.Milliseconds())) }
	options := []jsonv.Field{
		jsonv.F("inputSchema", request.Schema()),
		jsonv.F("llmClock", jsonv.Object(jsonv.F("ceilingMs", millis(request.Timeout)), jsonv.F("declaredPerAttemptMs", millis(request.Timeout)))),
	}
	if request.Profile != "" {
		options = append(options, jsonv.F("agentProfileInstructions", jsonv.String(request.Profile)))
	}
	fields := []jsonv.Field{jsonv.F("prompt", jsonv.String(request.Prompt)), jsonv.F("strict", jsonv.Bool(request.Strict))}
	if box := request.Tools; box != nil {
		var tools []jsonv.Value
		for i, tool := range box.Tools {
			tools = append(tools, jsonv.Object(
				jsonv.F("id", jsonv.String(tool.ID())), jsonv.F("serverId", jsonv.String(tool.Server)), jsonv.F("name", jsonv.String(tool.Name)),
				jsonv.F("description", jsonv.String(tool.Description)), jsonv.F("inputSchema", tool.InputSchema),
			))
			if strictTools[i] {
				tools[i] = tools[i].With(jsonv.F("strict", jsonv.Bool(true)))
			}
		}
		fields = append(fields, jsonv.F("tools", jsonv.Array(tools...)))
		options = append(options,
			jsonv.F("validationInputSchema", request.InputSchema), jsonv.F("validationOutputSchema", request.OutputSchema),
			jsonv.F("maxToolCalls", jsonv.Int(box.MaxCalls)), jsonv.F("toolTimeoutMs", millis(box.Timeout)))
		if box.MaxFanOut > 0 {
			options = append(options, jsonv.F("maxFanOut", jsonv.Int(box.MaxFanOut)))
		}
	}
	return jsonv.Object(append(fields, jsonv.F("options", jsonv.Object(options...)))...)
}

// reportedUsage takes the counts that a module gives. A malformed item is no reason to lose a paid answer.
func reportedUsage(reported jsonv.Value, began time.Time) (usage []record.Usage) {
	items := reported.Items()
	for i, item := range items[:min(len(items), maxReportedUsage)] {
		one := record.Usage{Start: record.At(began)}
		if item.Kind() == jsonv.KindObject && json.Unmarshal(item.Without("cache_creation").AppendJSON(nil), &one) == nil {
			one.Index = i
			usage = append(usage, one)
		}
	}
	return usage
}

// reportedStrict returns what a module says of strict output, or nil if it says nothing.
func reportedStrict(meta jsonv.Value) *record.StructuredOutput {
	var strict record.StructuredOutput
	if text := meta.AppendJSON(nil); meta.IsNullish() || len(text) > maxMessage || json.Unmarshal(text, &strict) != nil {
		return nil
	}
	strict.Requested = true
	return &strict
}
