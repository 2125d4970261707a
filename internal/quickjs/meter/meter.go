// Package meter rewrites the published QuickJS wasm into the one we embed. The
// result can always be stopped, imports only our own host functions, holds no
// code that we never call, and starts with blank memory, so that a heap image
// can be mapped in.
package meter

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/quickjs"
)

// errnoBadFile is what the WASI calls that we leave out answer.
const errnoBadFile = 8

// The indexes, in the pinned wasm, of two functions that the host calls and that it does not export.
const (
	newObjectFromShape = 106
	allocateString     = 331
)

// Rewrite returns the wasm to embed. Without fuel the result is only of use for
// measuring what fuel costs.
func Rewrite(upstream []byte, withFuel bool) ([]byte, error) {
	if sum := sha256.Sum256(upstream); hex.EncodeToString(sum[:]) != quickjs.UpstreamSHA256 {
		return nil, fmt.Errorf("quickjs.wasm has SHA-256 %x, not the pinned %s", sum, quickjs.UpstreamSHA256)
	}
	m := decode(upstream)
	m.sealImports()
	m.dropTracing()
	m.foldDispatch()
	m.shortenRelease()
	m.allowPunctuationOutsideClasses()
	slots := m.addCallbacks()
	m.addReactionHook(m.table[slots[quickjs.CallbackBind]-1])
	m.unrollSmallSwitches()
	m.shortenBulk()
	m.inlineSmallFunctions()
	if withFuel {
		m.addFuel(m.table[slots[quickjs.CallbackPoll]-1])
	}
	m.exports["init_memory"] = m.add(function{code: encode(
		i32Const(m.dataStart), i32Const(0), i32Const(len(m.data)), opPrefixed, memoryInit, 0, 0, opEnd,
	)}, signature{})
	maps.Copy(m.exports, map[string]int{"js_alloc_string": allocateString, "JS_NewObjectFromShape": newObjectFromShape})
	maps.DeleteFunc(m.exports, func(name string, _ int) bool { return !slices.Contains(quickjs.ExportNames[:], name) })
	if len(m.exports) != len(quickjs.ExportNames) {
		return nil, fmt.Errorf("quickjs.wasm has only %d of the %d functions that we call", len(m.exports), len(quickjs.ExportNames))
	}
	return m.encode(slots), nil
}

// sealImports gives a body to each import that the host does not provide.
func (m *module) sealImports() {
	for i := range m.functions {
		switch f := &m.functions[i]; {
		case f.code != nil, f.name == quickjs.ImportClock, f.name == quickjs.ImportZoneOffset:
		case strings.HasPrefix(f.name, "host_"):
			f.code = encode(opUnreachable, opEnd)
		default:
			f.code = encode(i32Const(errnoBadFile), opEnd)
		}
	}
}

// addCallbacks imports the host's callbacks and puts them in the function
// table, which makes them C function pointers. It returns their slots.
func (m *module) addCallbacks() map[string]int {
	slots := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(quickjs.Callbacks)) {
		callback := quickjs.Callbacks[name]
		m.table = append(m.table, m.add(function{name: name}, signature{string(callback.Params), string(callback.Results)}))
		slots[name] = len(m.table)
	}
	return slots
}

func (m *module) encode(slots map[string]int) []byte {
	order := m.reachable()
	renumbered := map[int]int{}
	for to, from := range order {
		renumbered[from] = to
	}

	var types, imports, declared, bodies, elements [][]byte
	for _, s := range m.signatures {
		types = append(types, encode(functype, s.params, s.results))
	}
	for _, index := range order {
		if f := m.functions[index]; f.code == nil {
			imports = append(imports, encode(quickjs.HostModule, f.name, kindFunction, f.signature))
		} else {
			declared = append(declared, encode(f.signature))
			bodies = append(bodies, f.encode(renumbered))
		}
	}
	for _, index := range m.table {
		elements = append(elements, encode(renumbered[index]))
	}

	globals := [][]byte{
		globalStackPointer:  encode(i32, 1, i32Const(m.stackPointer), opEnd),
		globalFuel:          encode(i32, 1, i32Const(fuelPerPoll), opEnd),
		globalBindReactions: encode(i32, 1, i32Const(0), opEnd),
	}
	exports := [][]byte{
		encode("memory", kindMemory, 0),
		encode(quickjs.StackPointer, kindGlobal, globalStackPointer),
		encode(quickjs.BindReactions, kindGlobal, globalBindReactions),
	}
	for _, name := range slices.Sorted(maps.Keys(slots)) {
		exports = append(exports, encode(name, kindGlobal, len(globals)))
		globals = append(globals, encode(i32, 0, i32Const(slots[name]), opEnd))
	}
	for _, name := range quickjs.ExportNames {
		exports = append(exports, encode(name, kindFunction, renumbered[m.exports[name]]))
	}

	const passive = 1
	return slices.Concat([]byte(header),
		section(sectionType, vector(types)),
		section(sectionImport, vector(imports)),
		section(sectionFunction, vector(declared)),
		section(sectionTable, encode(1, funcref, 0, len(m.table)+1)),
		section(sectionMemory, m.memory),
		section(sectionGlobal, vector(globals)),
		section(sectionExport, vector(exports)),
		section(sectionElement, encode(1, 0, i32Const(1), opEnd, vector(elements))),
		section(sectionDataCount, encode(1)),
		section(sectionCode, vector(bodies)),
		section(sectionData, encode(1, passive, len(m.data), m.data)),
	)
}

func (f function) encode(renumbered map[int]int) []byte {
	body := encode(len(f.locals))
	for _, group := range f.locals {
		body = append(body, encode(group.count, group.kind)...)
	}
	for in := range instructions(f.code) {
		if in.opcode == opCall {
			in.bytes = encode(opCall, renumbered[in.operand])
		}
		body = append(body, in.bytes...)
	}
	return encode(len(body), body)
}
