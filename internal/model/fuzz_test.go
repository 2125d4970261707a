package model

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// What is extracted is an object, and a reply that is one object gives that object.
func FuzzExtract(f *testing.F) {
	f.Add("<think>{\"a\":1}</think>A { here\n```json\n{\"a\":\"}\\\"\"}\n```\nNot {\"b\":2}.")
	f.Add(` {"a":{"a":"{"}} `)
	f.Fuzz(func(t *testing.T, text string) {
		got := extract(text, needsA)
		if !got.IsZero() && (got.Kind() != jsonv.KindObject || !strings.Contains(text, "{")) {
			t.Fatalf("got %s", got)
		}
		if whole, _ := jsonv.Parse(text); whole.Kind() == jsonv.KindObject && got.String() != whole.String() {
			t.Fatalf("got %s", got)
		}
	})
}

// Any reply gives an error, or a turn that can be sent back and recorded.
func FuzzReplies(f *testing.F) {
	f.Add(`{"usage":{"prompt_tokens":3,"completion_tokens":1e3},"choices":[{"finish_reason":"stop","message":{"content":"x","tool_calls":[{"id":"1","function":{"name":"f","arguments":"{}"}}]}}]}`)
	f.Add(`{"usage":{"input_tokens":3,"output_tokens":2,"cache_read_input_tokens":1},"stop_reason":"tool_use","content":[{"type":"text","text":"x"},{"type":"tool_use","id":"1","name":"f","input":{}}]}`)
	f.Add(`{"usage":{"prompt_tokens":1e999,"completion_tokens":-1,"input_tokens":1e300,"output_tokens":-1}}`)
	f.Fuzz(func(t *testing.T, text string) {
		reply, _ := jsonv.Parse(text)
		for _, read := range []func(jsonv.Value) (turn, error){openAI{}.read, anthropic{}.read} {
			got, err := read(reply)
			if usage, marshalErr := json.Marshal(got.usage); marshalErr != nil || strings.Contains(string(usage), ":-") {
				t.Fatalf("usage %s, %v", usage, marshalErr)
			}
			if err == nil && len(got.calls) > 0 && got.message.Get("role").Text() != "assistant" {
				t.Fatalf("calls without a message: %+v", got)
			}
		}
	})
}
