package schema

import (
	"fmt"
	"slices"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// itemsFrom applies one subschema to every item from an index on.
func itemsFrom(first int, n *node) check {
	return func(v *validation, value jsonv.Value, at *place) bool {
		items := value.Items()
		return v.each(len(items)-first, func(i int) bool { return v.apply(n, items[first+i], at.item(first+i)) })
	}
}

func (c *compiler) items(s *site, argument jsonv.Value) check {
	if argument.Kind() != jsonv.KindArray {
		return itemsFrom(0, c.compile(s.scope.member("items")))
	}
	c.adviseOnTuple(s.scope, len(argument.Items()))
	tuple := c.compileList(s, s.scope.member)
	return func(v *validation, value jsonv.Value, at *place) bool {
		items := value.Items()
		return v.each(min(len(items), len(tuple)), func(i int) bool { return v.apply(tuple[i], items[i], at.item(i)) })
	}
}

func (c *compiler) additionalItems(s *site, argument jsonv.Value) check {
	tuple := s.scope.schema.Get("items")
	if tuple.Kind() != jsonv.KindArray {
		c.refuseStrictly(s.place(), `strict mode: "additionalItems" is ignored when "items" is not an array of schemas`)
	}
	length := len(tuple.Items())
	if !isFalse(argument) {
		return itemsFrom(length, c.compile(s.scope.member(s.keyword)))
	}
	message := fmt.Sprintf("must NOT have more than %d items", length)
	return func(v *validation, value jsonv.Value, at *place) bool {
		return len(value.Items()) <= length || v.fail(s, at, message, jsonv.F("limit", jsonv.Int(length)))
	}
}

func (c *compiler) contains(s *site, _ jsonv.Value) check {
	wanted := c.compile(s.scope.member("contains"))
	return func(v *validation, value jsonv.Value, at *place) bool {
		mark := len(v.findings)
		for i, item := range value.Items() {
			if v.try(wanted, item, at.item(i)) {
				v.findings = v.findings[:mark]
				return true
			}
		}
		if !v.trying {
			v.findings = v.findings[:mark] // here, unlike under anyOf, Ajv drops the reasons
		}
		return v.fail(s, at, "must contain at least 1 valid item(s)", jsonv.F("minContains", jsonv.Int(1)))
	}
}

func (c *compiler) uniqueItems(s *site, argument jsonv.Value) check {
	if !argument.Truthy() {
		return nil
	}
	// Ajv names a different pair when it knows that the items are scalars.
	types := c.declaredTypes(s.scope.member("items"))
	scalars := len(types) > 0 && !slices.Contains(types, "object") && !slices.Contains(types, "array")
	return func(v *validation, value jsonv.Value, at *place) bool {
		i, j := -1, -1
		seen := map[string]int{}
		for index, item := range value.Items() {
			v.spend(8)
			if scalars && !hasAnyType(item, types) {
				continue
			}
			id := v.identity(item)
			if earlier, repeated := seen[id]; repeated && !scalars {
				i, j = index, earlier
			} else if repeated && earlier > i {
				i, j = earlier, index
			}
			seen[id] = index
		}
		return i < 0 || v.fail(s, at, fmt.Sprintf("must NOT have duplicate items (items ## %d and %d are identical)", j, i),
			jsonv.F("i", jsonv.Int(i)), jsonv.F("j", jsonv.Int(j)))
	}
}
