package meter

import "slices"

// function is an import (no code) or a defined function.
type function struct {
	name      string // of an import
	signature int
	locals    []localGroup
	code      []byte
}

func (f function) has(wanted func(instruction) bool) bool {
	return slices.ContainsFunc(slices.Collect(instructions(f.code)), wanted)
}

// replace puts other code in place of each instruction.
func (f *function) replace(by func(*function, instruction) []byte) {
	var code []byte
	for in := range instructions(f.code) {
		code = append(code, by(f, in)...)
	}
	f.code = code
}

type localGroup struct {
	count int
	kind  byte
}

type signature struct{ params, results string }

// module is the part of a wasm module that the rewrite reads or changes.
type module struct {
	signatures   []signature
	functions    []function // by index, imports first
	exports      map[string]int
	table        []int // functions, from slot 1
	memory       []byte
	stackPointer int
	dataStart    int
	data         []byte // all segments, with the gaps between them zeroed
}

func decode(wasm []byte) *module {
	sections := map[byte][]byte{}
	r := &reader{data: wasm}
	for r.expect([]byte(header)...); !r.done(); {
		id := r.byte()
		sections[id] = r.sized()
	}

	m := &module{memory: sections[sectionMemory], exports: map[string]int{}}
	m.signatures = readVector(sections[sectionType], func(r *reader) signature {
		r.expect(functype)
		return signature{string(r.sized()), string(r.sized())}
	})
	m.functions = readVector(sections[sectionImport], func(r *reader) function {
		_, name := r.sized(), r.sized()
		r.expect(kindFunction)
		return function{name: string(name), signature: r.number()}
	})
	bodies := readVector(sections[sectionCode], (*reader).sized)
	for i, signature := range readVector(sections[sectionFunction], (*reader).number) {
		m.functions = append(m.functions, decodeFunction(signature, bodies[i]))
	}
	readVector(sections[sectionExport], func(r *reader) any {
		if name, kind, index := r.sized(), r.byte(), r.number(); kind == kindFunction {
			m.exports[string(name)] = index
		}
		return nil
	})

	globals := &reader{data: sections[sectionGlobal]}
	globals.expect(1, i32, 1)
	m.stackPointer = globals.constant()

	elements := &reader{data: sections[sectionElement]}
	elements.expect(1, 0, opI32Const, 1, opEnd)
	m.table = readVector(elements.data[elements.at:], (*reader).number)

	readVector(sections[sectionData], func(r *reader) any {
		r.expect(0)
		offset := r.constant()
		if m.data == nil {
			m.dataStart = offset
		}
		gap := make([]byte, offset-m.dataStart-len(m.data))
		m.data = append(append(m.data, gap...), r.sized()...)
		return nil
	})
	return m
}

func decodeFunction(signature int, body []byte) function {
	f := function{signature: signature}
	r := &reader{data: body}
	for range r.number() {
		f.locals = append(f.locals, localGroup{r.number(), r.byte()})
	}
	f.code = body[r.at:]
	return f
}

// add appends a function and returns its index.
func (m *module) add(f function, s signature) int {
	if f.signature = slices.Index(m.signatures, s); f.signature < 0 {
		f.signature = len(m.signatures)
		m.signatures = append(m.signatures, s)
	}
	m.functions = append(m.functions, f)
	return len(m.functions) - 1
}

// addLocal gives a function one more local and returns its index.
func (m *module) addLocal(f *function, kind byte) int {
	index := len(m.signatures[f.signature].params)
	for _, group := range f.locals {
		index += group.count
	}
	f.locals = append(f.locals, localGroup{1, kind})
	return index
}

// reachable lists the functions that the table and the exports lead to, imports first.
func (m *module) reachable() []int {
	seen := make([]bool, len(m.functions))
	var visit func(index int)
	visit = func(index int) {
		if seen[index] {
			return
		}
		seen[index] = true
		for in := range instructions(m.functions[index].code) {
			if in.opcode == opCall {
				visit(in.operand)
			}
		}
	}
	for _, index := range m.table {
		visit(index)
	}
	for _, index := range m.exports {
		visit(index)
	}
	var imported, defined []int
	for index, f := range m.functions {
		if seen[index] && f.code == nil {
			imported = append(imported, index)
		} else if seen[index] {
			defined = append(defined, index)
		}
	}
	return append(imported, defined...)
}
