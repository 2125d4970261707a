package model

import (
	"slices"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// ProviderUnsupported is the downgrade_reason of a provider with no strict mode.
const ProviderUnsupported = "provider_unsupported"

// The other reasons why strict mode was asked for and not used.
const (
	compatEndpoint     = "compat_endpoint"
	gateIneligible     = "gate_ineligible"
	apiRejectedSchema  = "api_rejected_schema"
	grammarUnavailable = "grammar_unavailable"
	serviceUnavailable = "service_unavailable"
	contextTools       = "unsupported_context_tools"
)

// planStrict decides which schemas the provider is asked to enforce: the
// answer's, or else each tool's. An obstacle rules them all out.
func (c *conversation) planStrict(rules func(survey) verdict, obstacle string) {
	if !c.Strict {
		return
	}
	c.strict = record.StructuredOutput{Requested: true, Provider: c.name, DowngradeReason: obstacle}
	switch {
	case c.Tools != nil:
		c.strict.DowngradeReason = contextTools
		var sent survey // limits are on the whole request
		for i, tool := range c.offers {
			if with := sent.with(tool.InputSchema); obstacle == "" && rules(with).refusals == nil {
				sent, c.offers[i].strict = with, true
			}
		}
	case obstacle == "":
		v := rules(survey{}.with(c.Schema()))
		if c.strict.Sent, c.strict.Caveats = v.refusals == nil, v.caveats; !c.strict.Sent {
			c.strict.DowngradeReason, c.strict.Caveats = gateIneligible, v.refusals
		}
	}
}

func (c *conversation) enforcing() bool {
	return c.strict.Sent || slices.ContainsFunc(c.offers, func(tool offer) bool { return tool.strict })
}

func (c *conversation) giveUpStrict(reason, apiMessage string) {
	if c.Tools == nil {
		c.strict.DowngradeReason = reason
	}
	c.strict.Sent, c.strict.APIMessage = false, apiMessage
	for i := range c.offers {
		c.offers[i].strict = false
	}
}

func (c *conversation) strictReport() *record.StructuredOutput {
	if !c.Strict {
		return nil
	}
	var tools []jsonv.Value
	for _, tool := range c.offers {
		tools = append(tools, jsonv.Object(text("name", tool.Name), jsonv.F("strict_sent", jsonv.Bool(tool.strict))))
	}
	if tools != nil {
		c.strict.ToolArgs = jsonv.Object(jsonv.F("tools", jsonv.Array(tools...)))
	}
	return &c.strict
}

// StrictTools tells a provider module which tools to have enforced, and the record
// what was decided. Its model is unknown, so the rules are Anthropic's, as in Realm.
func StrictTools(request Request, provider string, supported bool) (strict []bool, report *record.StructuredOutput) {
	c := &conversation{hosted: &hosted{name: provider}, Request: request, offers: offersOf(request.Tools.Tools)}
	obstacle := ProviderUnsupported
	if supported {
		obstacle = ""
	}
	c.planStrict(anthropicRules, obstacle)
	for _, tool := range c.offers {
		strict = append(strict, tool.strict)
	}
	return strict, c.strictReport()
}
