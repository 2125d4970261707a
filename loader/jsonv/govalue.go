package jsonv

import "encoding/json"

// From returns the value that encoding/json makes of v.
func From(v any) (Value, error) {
	if value, ok := v.(Value); ok {
		return value, nil
	}
	text, err := json.Marshal(v)
	if err != nil {
		return Value{}, err
	}
	return Parse(string(text))
}

// Decode stores the value in what into points to, as encoding/json does. A missing value counts as null.
func (v Value) Decode(into any) error { return json.Unmarshal(v.Or(Null()).AppendJSON(nil), into) }
