package meter

// The most bytes of code in a function that is inlined: one that calls others, and one that does not.
const (
	smallWrapper = 30
	smallLeaf    = 90
)

// inlineSmallFunctions copies small functions into their callers. The published engine is
// compiled for size, and wazero inlines nothing: each call checks the stack and saves registers.
func (m *module) inlineSmallFunctions() {
	m.inline(func(f function) bool { return len(f.code) <= smallWrapper })
	m.inline(func(f function) bool {
		return len(f.code) <= smallLeaf && !f.has(func(in instruction) bool { return in.opcode == opCall || in.opcode == opCallIndirect })
	})
}

func (m *module) inline(suits func(function) bool) {
	callees := map[int]function{}
	for index, f := range m.functions {
		// A loop would get no fuel inside the interpreter, and bulk operations are best kept apart.
		if f.code != nil && suits(f) && !f.has(func(in instruction) bool { return in.opcode == opLoop || in.movesBulkMemory() }) {
			callees[index] = f
		}
	}
	for index := range m.functions {
		copies := map[int][]byte{}
		m.functions[index].replace(func(f *function, in instruction) []byte {
			callee, inlined := callees[in.operand]
			if in.opcode != opCall || !inlined {
				return in.bytes
			}
			if copies[in.operand] == nil {
				copies[in.operand] = m.asBlockOf(f, callee)
			}
			return copies[in.operand]
		})
	}
}

// asBlockOf returns code that does in caller what a call of callee does, with new locals of the caller's.
func (m *module) asBlockOf(caller *function, callee function) (code []byte) {
	s := m.signatures[callee.signature]
	var locals []int
	for _, kind := range []byte(s.params) {
		locals = append(locals, m.addLocal(caller, kind))
		code = encode(opLocalSet, locals[len(locals)-1], code) // the last argument is on top
	}
	for _, group := range callee.locals {
		for range group.count {
			locals = append(locals, m.addLocal(caller, group.kind))
			code = encode(code, zero(group.kind), opLocalSet, locals[len(locals)-1])
		}
	}
	if s.results == "" {
		code = append(code, opBlock, noResults)
	} else {
		code = encode(code, opBlock, []byte(s.results))
	}
	depth := 0
	for in := range instructions(callee.code) {
		switch in.opcode {
		case opBlock, opIf:
			depth++
		case opEnd:
			depth--
		case opReturn:
			in.bytes = encode(opBr, depth)
		case opLocalGet, opLocalSet, opLocalTee:
			in.bytes = encode(in.opcode, locals[in.operand])
		}
		code = append(code, in.bytes...)
	}
	return code
}

func zero(kind byte) []byte {
	return map[byte][]byte{
		i32: {opI32Const, 0}, i64: {opI64Const, 0},
		f32: encode(opF32Const, make([]byte, 4)), f64: encode(opF64Const, make([]byte, 8)),
	}[kind]
}
