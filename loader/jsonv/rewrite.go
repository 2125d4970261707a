package jsonv

// Rewrite returns a copy in which every string has passed through text, and every key through key, unless that is nil.
func (v Value) Rewrite(text, key func(string) string) Value {
	switch v.Kind() {
	case KindString:
		return String(text(v.Text()))
	case KindArray:
		items := make([]Value, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = item.Rewrite(text, key)
		}
		return Array(items...)
	case KindObject:
		fields := make([]Field, len(v.Fields()))
		for i, field := range v.Fields() {
			if key != nil {
				field.Key = key(field.Key)
			}
			fields[i] = F(field.Key, field.Value.Rewrite(text, key))
		}
		return Object(fields...)
	}
	return v
}
