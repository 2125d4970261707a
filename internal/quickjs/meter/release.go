package meter

// firstCountedTag and the tags up to -1 mark values with a reference count.
const firstCountedTag = -9

// shortenRelease gives JS_FreeValue the fast paths that the C source has, and
// that compiling for size turned into two calls: a value with no count, and a
// count that stays above zero. The interpreter tests for the first in place.
func (m *module) shortenRelease() {
	const value, count, countAt = 1, 2, 4
	index := m.exports["JS_FreeValue"]
	release := &m.functions[index]
	isCounted := func(local int) []byte {
		return encode(opLocalGet, local, opI64Const, 32, opI64ShrU, opI32WrapI64, i32Const(firstCountedTag), opI32GeU)
	}
	address := encode(opLocalGet, value, opI32WrapI64, i32Const(countAt), opI32Sub)
	m.addLocal(release, i32)
	release.code = encode(
		isCounted(value), opI32Eqz, opBrIf, 0,
		address, opI32Load, 2, 0, opLocalTee, count, i32Const(1), opI32GtS, opIf, noResults,
		address, opLocalGet, count, i32Const(1), opI32Sub, opI32Store, 2, 0, opReturn,
		opEnd, release.code,
	)

	f := &m.functions[m.interpreter()]
	savedContext, savedValue := m.addLocal(f, i32), m.addLocal(f, i64)
	f.replace(func(_ *function, in instruction) []byte {
		if in.opcode == opCall && in.operand == index {
			return encode(
				opLocalSet, savedValue, opLocalSet, savedContext, isCounted(savedValue),
				opIf, noResults, opLocalGet, savedContext, opLocalGet, savedValue, in.bytes, opEnd,
			)
		}
		return in.bytes
	})
}
