package jsonv

// Exceeds reports whether the value's JSON, escapes aside, is longer than limit, or else whether it is deeper than MaxDepth.
// It looks no further than that, since values share their parts and a small one can describe an enormous text.
func (v Value) Exceeds(limit int64) (tooLong, tooDeep bool) {
	m := meter{left: limit}
	fits := m.measure(v, 0)
	return m.left < 0, !fits && m.left >= 0
}

// meter counts down the bytes of a value's JSON, escapes aside.
type meter struct{ left int64 }

func (m *meter) measure(value Value, depth int) bool {
	switch value.Kind() {
	case KindString:
		m.left -= int64(len(value.Text()) + len(`""`))
	case KindArray, KindObject:
		if m.left--; depth == MaxDepth {
			return false
		}
		for _, item := range value.Items() {
			if m.left--; !m.measure(item, depth+1) {
				return false
			}
		}
		for _, field := range value.Fields() {
			if m.left -= int64(len(field.Key) + len(`"":,`)); !m.measure(field.Value, depth+1) {
				return false
			}
		}
	default:
		var buffer [32]byte
		m.left -= int64(len(value.AppendJSON(buffer[:0])))
	}
	return m.left >= 0
}
