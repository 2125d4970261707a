package meter

// shortenBulk sends every copy and fill of memory through a function that does one of up to
// 16 bytes by itself. wazero calls Go's memmove for any length, and a function that might do
// so saves the vector registers whenever it is entered.
func (m *module) shortenBulk() {
	const to, from, size, head, tail = 0, 1, 2, 3, 4
	get := func(local int) []byte { return encode(opLocalGet, local) }
	arguments, takesThree := encode(get(to), get(from), get(size)), signature{params: string([]byte{i32, i32, i32})}
	widths := []struct {
		bytes       int
		load, store byte
	}{{8, opI64Load, opI64Store}, {4, opI64Load32U, opI64Store32}, {2, opI64Load16U, opI64Store16}, {1, opI64Load8U, opI64Store8}}

	// Two words, which may overlap, cover from one to two words' length.
	var copies, fills []byte
	for _, width := range widths {
		rest := encode(get(size), i32Const(width.bytes), opI32Sub)
		ifFits := encode(rest, i32Const(width.bytes), opI32LeU, opIf, noResults)
		store := encode(get(to), get(head), width.store, 0, 0, get(to), rest, opI32Add, get(tail), width.store, 0, 0, opReturn, opEnd)
		load := encode(get(from), width.load, 0, 0, opLocalSet, head, get(from), rest, opI32Add, width.load, 0, 0, opLocalSet, tail)
		copies, fills = encode(copies, ifFits, load, store), encode(fills, ifFits, store)
	}
	everyByte := encode(opI64Const, 0x0101010101010101)
	fills = encode(get(from), i32Const(0xff), opI32And, opI64ExtendU, everyByte, opI64Mul, opLocalTee, head, opLocalSet, tail, fills)

	original := len(m.functions)
	add := func(short, operation []byte) int {
		long := m.add(function{code: encode(arguments, opPrefixed, operation, opEnd)}, takesThree)
		return m.add(function{locals: []localGroup{{2, i64}}, code: encode(short, arguments, opCall, long, opEnd)}, takesThree)
	}
	replacements := map[int]int{memoryCopy: add(copies, encode(memoryCopy, 0, 0)), memoryFill: add(fills, encode(memoryFill, 0))}
	for index := range original {
		m.functions[index].replace(func(_ *function, in instruction) []byte {
			if in.movesBulkMemory() {
				return encode(opCall, replacements[in.operand])
			}
			return in.bytes
		})
	}
}
