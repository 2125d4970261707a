package modules

// clause is one statement that takes names from another module.
type clause struct {
	start, end int // from the keyword to the specifier's closing quote
	specifier  string
	reexport   bool
	bindings   []binding
}

// binding is one "name as alias". The name of a namespace is the token *.
type binding struct {
	name, alias token
}

func (s *scanner) importKeyword(atTop bool) {
	statement := clause{start: s.start}
	switch s.next(); {
	case s.is("("):
		s.literalArgument(Import)
		return
	case s.is("."):
		s.importMeta = s.accept(".", "meta") || s.importMeta
		return
	case !atTop:
		return
	}
	s.importsESM, s.declaration = true, ""
	if s.tok.kind == tokenName {
		statement.bindings = append(statement.bindings, binding{token{"default", tokenName}, s.tok})
		s.next()
		s.accept(",")
	}
	statement.bindings = append(statement.bindings, s.bindingList()...)
	for _, b := range statement.bindings {
		s.declared |= wrapperName(b.alias.text)
	}
	s.accept("from")
	s.finishClause(statement)
}

// exportStatement reads what follows the keyword export.
func (s *scanner) exportStatement(start int) {
	s.exportsESM, s.declaration = true, ""
	switch s.tok.text {
	case "default":
		s.esm.names = append(s.esm.names, "default")
	case "async", "function", "class":
		s.accept("async")
		s.next()
		s.accept("*")
		s.esm.names = append(s.esm.names, s.tok.value())
		s.declared |= wrapperName(s.tok.text)
	case "{", "*":
		s.exportList(start)
	}
}

func (s *scanner) exportList(start int) {
	statement := clause{start: start, reexport: true}
	star := s.is("*")
	statement.bindings = s.bindingList()
	for _, b := range statement.bindings {
		s.esm.names = append(s.esm.names, b.alias.value())
	}
	if !s.accept("from") {
		if s.exportsLocals == nil {
			s.exportsLocals = map[string]bool{}
		}
		for _, b := range statement.bindings {
			s.exportsLocals[b.name.text] = true
		}
		return
	}
	if star && len(statement.bindings) == 0 {
		s.esm.forward = append(s.esm.forward, request{s.tok.value(), Import})
	}
	s.finishClause(statement)
}

// bindingList reads "* as a", a lone "*", or "{a, b as c}".
func (s *scanner) bindingList() []binding {
	if star := s.tok; s.accept("*") {
		if !s.accept("as") {
			return nil
		}
		defer s.next()
		return []binding{{star, s.tok}}
	}
	if !s.accept("{") {
		return nil
	}
	var bindings []binding
	for s.tok.kind == tokenName || s.tok.kind == tokenString {
		b := binding{s.tok, s.tok}
		if s.next(); s.accept("as") {
			b.alias = s.tok
			s.next()
		}
		bindings = append(bindings, b)
		s.accept(",")
	}
	s.accept("}")
	return bindings
}

func (s *scanner) finishClause(statement clause) {
	if s.tok.kind != tokenString {
		return
	}
	statement.specifier, statement.end = s.tok.value(), s.pos
	s.addEdge(statement.specifier, Import, s.start)
	s.clauses = append(s.clauses, statement)
	s.next()
}
