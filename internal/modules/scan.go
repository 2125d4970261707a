package modules

import "strings"

// syntax is what a scan learns about a file.
type syntax struct {
	edges  []Edge
	edgeAt map[request]int

	// What rules out CommonJS, as Node sees it.
	importsESM, exportsESM, importMeta, topLevelAwait, redeclaresWrapper bool

	esm, commonJS exportSet
	setsExports   bool // assigns to exports or module.exports

	// Which of CommonJS's own names occur, and which the top level declares.
	mentioned, declared wrapperNames

	clauses       []clause        // import … from and export … from
	exportsLocals map[string]bool // the a of each export { a as b }
}

// exportSet holds a file's export names, perhaps with a few too many, and the
// imports whose names it passes on.
type exportSet struct {
	names   []string
	forward []request
}

func (s *syntax) needsESM() bool {
	return s.importsESM || s.exportsESM || s.importMeta || s.topLevelAwait || s.redeclaresWrapper
}

// wrapperNames is a set of the names that CommonJS gives each file.
type wrapperNames uint8

const (
	nameRequire wrapperNames = 1 << iota
	nameModule
	nameExports
	nameFilename
	nameDirname
)

func wrapperName(name string) wrapperNames {
	switch name {
	case "require":
		return nameRequire
	case "module":
		return nameModule
	case "exports":
		return nameExports
	case "__filename":
		return nameFilename
	case "__dirname":
		return nameDirname
	}
	return 0
}

// role says what the names directly inside a bracket are.
type role uint8

const (
	roleNone    role = iota
	roleExports      // the keys of an object that becomes module.exports
	rolePattern      // the names that a top-level declaration binds
)

type scanner struct {
	lexer
	*syntax

	line, lineAt int // the line on which offset lineAt lies
	lineStart    int
	declaration  string            // const, let or var, within such a top-level statement
	exporting    bool              // that statement began with export
	maybeAsync   bool              // an await here may belong to an arrow function
	assigned     string            // the name before the last =
	required     map[string]string // variable -> what was required into it
}

// scan finds a file's imports and exports. It stops early once the file has more
// imports than a whole graph may.
func scan(source string) *syntax {
	s := scanner{lexer: lexer{source: source}, syntax: &syntax{}, line: 1}
	for s.next(); s.tok.kind != tokenEnd && len(s.edges) <= maxImports; {
		s.step()
	}
	return s.syntax
}

// step moves past at least one token.
func (s *scanner) step() {
	inside := s.top()
	if inside.role == roleExports && (s.prev.text == "{" || s.prev.text == ",") {
		s.exportKey()
		return
	}
	if s.tok.kind == tokenName {
		s.name(inside)
		return
	}
	switch s.tok.text {
	case "=":
		s.assigned = s.prev.text
	case ";":
		if len(s.frames) == 0 {
			s.declaration, s.exporting, s.maybeAsync = "", false, false
		}
	case "{", "[":
		if depth := len(s.frames) - 1; s.declaration != "" && s.binds(depth) {
			s.frames[depth].role = rolePattern
		}
	}
	s.next()
}

// binds reports whether tok, at the given depth, stands where the current
// declaration expects a name or a pattern.
func (s *scanner) binds(depth int) bool {
	if depth > 0 {
		return s.frames[depth-1].role == rolePattern && s.prev.text != "=" && s.prev.kind == tokenMark
	}
	return s.prev.text == s.declaration || s.prev.text == ","
}

func (s *scanner) name(inside frame) {
	name, before, atTop := s.tok, s.prev.text, len(s.frames) == 0
	if s.property {
		s.helperCall()
		return
	}
	bound := s.declaration != "" && s.binds(len(s.frames))
	if bound && s.exporting {
		s.esm.names = append(s.esm.names, name.value())
	}
	if own := wrapperName(name.text); own != 0 {
		bound = bound && s.followedBy("=,;}]")
		if !s.followedBy(":") || before == "?" { // else it is a key
			s.mentioned |= own
		}
		if bound || atTop && (before == "function" || before == "class") {
			s.declared |= own
			s.redeclaresWrapper = s.redeclaresWrapper || bound && s.declaration != "var" || before == "class"
			s.next()
			return
		}
	}

	switch name.text {
	case "import":
		s.importKeyword(atTop)
	case "export":
		start := s.start
		if s.next(); atTop {
			s.exportStatement(start)
		}
	case "require":
		if specifier, ok := s.requireCall(); ok && !inside.inFunction {
			s.rememberRequired(specifier)
		}
	case "module", "exports":
		if viaModule := s.is("module"); s.acceptExports() {
			s.exportsUse(viaModule)
		}
	case "const", "let", "var":
		if atTop {
			s.declaration, s.exporting, s.maybeAsync = name.text, before == "export", false
		}
		s.next()
	case "async":
		s.next()
		s.maybeAsync = s.maybeAsync || !inside.inFunction && !s.is("function")
	case "await":
		s.next()
		hasOperand := s.tok.kind == tokenName && !s.is("in") && !s.is("instanceof") || s.tok.kind == tokenString || before == "for"
		s.topLevelAwait = s.topLevelAwait || hasOperand && !inside.inFunction && !s.maybeAsync
	default:
		s.helperCall()
	}
}

// literalArgument reads ("x") or ("x", … and records the edge.
func (s *scanner) literalArgument(kind Kind) (string, bool) {
	if !s.accept("(") || s.tok.kind != tokenString {
		return "", false
	}
	specifier, at := s.tok.value(), s.start
	if s.next(); !s.is(")") && !s.is(",") {
		return "", false
	}
	s.addEdge(specifier, kind, at)
	return specifier, true
}

func (s *scanner) addEdge(specifier string, kind Kind, at int) {
	key := request{specifier, kind}
	if _, seen := s.edgeAt[key]; seen {
		return
	}
	if s.edgeAt == nil {
		s.edgeAt = map[request]int{}
	}
	passed := s.source[s.lineAt:at]
	if lines := strings.Count(passed, "\n"); lines > 0 {
		s.line, s.lineStart = s.line+lines, s.lineAt+strings.LastIndexByte(passed, '\n')+1
	}
	s.lineAt = at
	s.edgeAt[key] = len(s.edges)
	s.edges = append(s.edges, Edge{Specifier: specifier, Kind: kind, Line: s.line, column: at - s.lineStart + 1})
}
