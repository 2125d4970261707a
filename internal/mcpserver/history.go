package mcpserver

import (
	"cmp"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/loader/workflow"
)

// stepHistory lists each step's attempts and answers. The plan is nil if it cannot be read.
func stepHistory(run *record.Run, p *plan) jsonv.Field {
	var order []string
	attempts, answers := map[string][]jsonv.Value{}, map[string][]jsonv.Value{}
	for i := range run.Evidence {
		entry := &run.Evidence[i]
		if attempts[entry.Step] == nil && answers[entry.Step] == nil {
			order = append(order, entry.Step)
		}
		if entry.Kind != record.KindGateResponse {
			attempts[entry.Step] = append(attempts[entry.Step], jsonv.Object(
				number("attempt", len(attempts[entry.Step])+1), text("status", string(entry.Status)), drivenBy(entry),
				optional("error", entry.Error), optional("error_code", entry.ErrorCode), attemptCost(entry, p)))
		} else if choice := entry.Input.Get("choice"); !choice.IsZero() { // an expiry that aborts chooses nothing
			answers[entry.Step] = append(answers[entry.Step], jsonv.Object(jsonv.F("choice", choice), answeredBy(entry)))
		}
	}
	steps := make([]jsonv.Field, len(order))
	for i, name := range order {
		steps[i] = nested(name, array("attempts", attempts[name]), some(array("answers", answers[name])))
	}
	return nested("steps", steps...)
}

func nobody(key, cause string) jsonv.Field {
	return nested(key, jsonv.F("by", jsonv.Null()), text("absent_cause", cause))
}

func drivenBy(entry *record.Evidence) jsonv.Field {
	if entry.DrivenBy.By == "" {
		return nobody("driven_by", "driver_not_recorded")
	}
	return recorded("driven_by", entry.DrivenBy)
}

func answeredBy(entry *record.Evidence) jsonv.Field {
	switch {
	case entry.Resolution != "":
		return nobody("answered_by", "settled_by_expiry")
	case entry.RespondedBy == "":
		return nobody("answered_by", "not_stated")
	}
	return nested("answered_by", text("by", entry.RespondedBy), text("by_source", "stated"))
}

func attemptCost(entry *record.Evidence, p *plan) jsonv.Field {
	switch {
	case entry.Diagnostics != nil && entry.Diagnostics.Cache != nil:
		cache := entry.Diagnostics.Cache
		return jsonv.F("cost", cost(cache.Requests).With(text("basis", cache.Basis), text("state", cache.State)))
	case entry.ToolCalls != nil:
		return text("cost_unrecorded", "tool_calling_step")
	}
	return when(p != nil && p.Step(entry.Step).Execution == workflow.Agent, text("cost_unrecorded", "not_driven_by_realm"))
}

// failureCosts has one item for each of the failed drives that the record keeps.
func failureCosts(failures *record.DriveFailures) jsonv.Field {
	var costs []jsonv.Value
	if failures != nil {
		for _, failure := range failures.Entries {
			costs = append(costs, jsonv.Object(text("at", failure.At.String()), text("step", failure.Step), text("error_class", failure.ErrorClass),
				when(len(failure.Usage) > 0, jsonv.F("cost", cost(failure.Usage)))))
		}
	}
	return some(array("drive_failure_costs", costs))
}

// cost sums each count over the requests that reported it, and leaves out one that none did.
func cost(requests []record.Usage) jsonv.Value {
	figure := func(key string, count func(record.Usage) *int64) jsonv.Field {
		var sum int64
		var reported, last int
		for i, request := range requests {
			if n := count(request); n != nil {
				sum, reported, last = sum+*n, reported+1, i
			}
		}
		return when(reported > 0, nested(key, jsonv.F("value", jsonv.Number(float64(sum))), number("reported", reported), number("of", len(requests)),
			when(reported == 1, number("only_request_index", last))))
	}
	return jsonv.Object(number("requests", len(requests)),
		figure("prompt", func(u record.Usage) *int64 { return u.Prompt }),
		figure("uncached_input", func(u record.Usage) *int64 { return u.Uncached }),
		figure("cache_read", func(u record.Usage) *int64 { return u.CacheRead }),
		figure("cache_write", func(u record.Usage) *int64 { return cmp.Or(u.CacheCreation, u.CacheWrite) }),
		figure("output", func(u record.Usage) *int64 { return u.Output }))
}
