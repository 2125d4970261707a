package modules

// This file finds the names that an ES module can import from a CommonJS one:
// every form that Node recognises, and a few more.

// requireCall reads require("x").
func (s *scanner) requireCall() (string, bool) {
	if !s.accept("require") {
		return "", false
	}
	return s.literalArgument(Require)
}

func (s *scanner) rememberRequired(specifier string) {
	if s.required == nil {
		s.required = map[string]string{}
	}
	s.required[s.assigned] = specifier
	s.assigned = ""
}

// forwardRequire reads require("x") at a place where x's names become this file's.
func (s *scanner) forwardRequire() {
	if specifier, ok := s.requireCall(); ok {
		s.commonJS.forward = append(s.commonJS.forward, request{specifier, Require})
	}
}

func (s *scanner) exportName(name token) {
	s.commonJS.names = append(s.commonJS.names, name.value())
}

func (s *scanner) acceptExports() bool {
	return s.accept("exports") || s.accept("module", ".", "exports")
}

// exportsUse reads what follows exports or module.exports.
func (s *scanner) exportsUse(viaModule bool) {
	switch {
	case s.accept("."), s.accept("[") && s.tok.kind == tokenString:
		name := s.tok
		if s.next(); name.kind == tokenString {
			s.accept("]")
		}
		if s.is("=") {
			s.setsExports = true
			s.exportName(name)
		}
	case viaModule && s.accept("="):
		s.setsExports = true
		s.exportObject()
		s.forwardRequire()
	}
}

// exportObject marks the object that opens at tok, if one does, as the exports.
func (s *scanner) exportObject() {
	if s.is("{") {
		s.frames[len(s.frames)-1].role = roleExports
		s.next()
	}
}

// exportKey reads a key of the exported object.
func (s *scanner) exportKey() {
	key := s.tok
	s.next()
	switch key.text {
	case "...":
		s.forwardRequire()
		return
	case "get", "set", "async", "*":
		// Node exports these words too, having taken them for keys.
		if key.kind == tokenName {
			s.exportName(key)
		}
		s.accept("*")
		key = s.tok
	}
	if key.kind == tokenName || key.kind == tokenString {
		s.exportName(key)
	}
}

// helperCall moves past a name, and reads the call if it is one through which
// TypeScript, Babel or esbuild define exports.
func (s *scanner) helperCall() {
	name, atTop := s.tok.text, len(s.frames) == 0
	switch s.next(); name {
	case "defineProperty": // Object.defineProperty(exports, "a", …)
		if s.accept("(") && s.acceptExports() && s.accept(",") && s.tok.kind == tokenString {
			s.exportName(s.tok)
		}
	case "__exportStar", "__export", "__reExport":
		s.accept(")") // (0, tslib.__exportStar)(…)
		if !s.accept("(") {
			return
		}
		if s.tok.kind == tokenName && !s.is("require") { // the object to fill
			if s.next(); !s.accept(",") {
				return
			}
			s.exportObject()
		}
		s.forwardRequire()
	case "__toCommonJS":
		s.exportName(token{"__esModule", tokenName})
	case "keys": // Object.keys(_a).forEach(…), where _a = require("a")
		if !atTop || !s.accept("(") {
			return
		}
		if specifier, ok := s.required[s.tok.text]; ok && s.accept(s.tok.text, ")", ".", "forEach") {
			s.commonJS.forward = append(s.commonJS.forward, request{specifier, Require})
		}
	}
}
