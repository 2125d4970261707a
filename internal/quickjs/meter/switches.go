package meter

import "slices"

// fewCases is the most cases of a switch that are tested one by one.
const fewCases = 4

// unrollSmallSwitches turns them into comparisons. wazero makes an indirect jump of every one.
func (m *module) unrollSmallSwitches() {
	for index := range m.functions {
		selector := -1
		m.functions[index].replace(func(f *function, in instruction) []byte {
			if in.opcode != opBrTable {
				return in.bytes
			}
			targets := in.targets()
			otherwise := targets[len(targets)-1]
			if cases := slices.DeleteFunc(slices.Clone(targets), func(target int) bool { return target == otherwise }); len(cases) > fewCases {
				return in.bytes
			}
			if selector < 0 {
				selector = m.addLocal(f, i32)
			}
			code := encode(opLocalSet, selector)
			for value, target := range targets {
				if target != otherwise {
					code = encode(code, opLocalGet, selector, i32Const(value), opI32Eq, opBrIf, target)
				}
			}
			return encode(code, opBr, otherwise)
		})
	}
}
