package modules

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/internal/jstext"
)

type tokenKind uint8

const (
	tokenEnd    tokenKind = iota
	tokenName             // an identifier, keyword or number
	tokenString           // with its quotes; also a template without substitutions
	tokenMark             // punctuation
	tokenOther            // a regular expression, or the end of a template
)

type token struct {
	text string
	kind tokenKind
}

// value returns what a name or a string stands for.
func (t token) value() string {
	if t.kind == tokenString {
		return jstext.Unescape(strings.TrimSuffix(t.text[1:], t.text[:1]))
	}
	return jstext.Unescape(t.text)
}

// frame is an open bracket.
type frame struct {
	role       role
	template   bool // the bracket is a template's ${
	statement  bool // a statement follows its closing, so a slash there starts a regular expression
	inFunction bool
	loop       bool // the head of a for, where alone "of" is a keyword
	questions  int  // the lexer's, when the bracket opened
}

// lexer splits JavaScript into just enough tokens to find imports and exports.
// It makes one pass, accepts any bytes and leaves syntax errors to the engine.
type lexer struct {
	source    string
	start     int // of tok
	pos       int // just after tok
	tok, prev token
	property  bool // tok follows a dot
	frames    []frame
	closed    frame // the one that was closed last
	questions int   // how many ? in the present bracket still lack their :
	labelled  bool  // the latest : ended a label or a case
	iterates  bool  // the latest "of" was the keyword
}

func (l *lexer) is(text string) bool { return l.tok.text == text }

// accept moves past the given tokens for as long as they match.
func (l *lexer) accept(texts ...string) bool {
	for _, text := range texts {
		if !l.is(text) {
			return false
		}
		l.next()
	}
	return true
}

// followedBy reports whether one of the marks comes after tok.
func (l *lexer) followedBy(marks string) bool {
	rest := strings.TrimSpace(l.source[l.pos:min(l.pos+64, len(l.source))])
	return rest != "" && strings.Contains(marks, rest[:1])
}

func (l *lexer) top() frame {
	if len(l.frames) == 0 {
		return frame{}
	}
	return l.frames[len(l.frames)-1]
}

func (l *lexer) next() {
	afterProperty := l.property
	l.prev, l.property = l.tok, l.is(".")
	l.skipBlanks()
	l.start = l.pos
	kind := l.read(afterProperty)
	l.pos = min(l.pos, len(l.source))
	l.tok = token{l.source[l.start:l.pos], kind}
}

func (l *lexer) read(afterProperty bool) tokenKind {
	if l.pos >= len(l.source) {
		return tokenEnd
	}
	if l.readName(); l.pos > l.start {
		if strings.HasPrefix(l.source[l.pos:], ".") && strings.Trim(l.source[l.start:l.pos], "0123456789_") == "" {
			l.pos++
			l.readName()
		} else if l.source[l.start:l.pos] == "of" {
			l.iterates = l.top().loop && !l.property && !l.startsOperand(afterProperty)
		}
		return tokenName
	}
	c, rest := l.source[l.pos], l.source[l.pos+1:]
	l.pos++
	switch c {
	case '"', '\'':
		l.readQuoted(c)
		return tokenString
	case '`':
		return l.readTemplate(tokenString)
	case '/':
		if l.startsOperand(afterProperty) {
			l.readQuoted(c)
			return tokenOther
		}
	case '(', '[', '{':
		l.open(c, afterProperty)
	case ')', ']', '}':
		l.closed, l.frames = l.top(), l.frames[:max(len(l.frames)-1, 0)]
		if l.questions = l.closed.questions; l.closed.template {
			return l.readTemplate(tokenOther)
		}
	case '?':
		if strings.HasPrefix(rest, "?") {
			l.pos++
		} else if after, dot := strings.CutPrefix(rest, "."); !dot || after != "" && after[0] >= '0' && after[0] <= '9' {
			l.questions++
		}
	case ':':
		l.labelled = l.questions == 0 && (len(l.frames) == 0 || l.top().statement)
		l.questions = max(l.questions-1, 0)
	case '.':
		if strings.HasPrefix(rest, "..") {
			l.pos += 2
		}
	case '=', '+', '-':
		if rest != "" && (rest[0] == c || c == '=' && rest[0] == '>') {
			l.pos++
		}
	}
	return tokenMark
}

func (l *lexer) open(bracket byte, afterProperty bool) {
	opened := frame{inFunction: l.top().inFunction}
	switch before := l.prev.text; bracket {
	case '(':
		switch before {
		case "if", "for", "while", "with", "switch", "catch", "await":
			opened.statement, opened.loop = !afterProperty, before == "for" || before == "await"
		}
	case '{':
		opened.inFunction = opened.inFunction || before == "=>" || before == ")" && !l.closed.statement
		switch before {
		case "", ";", "{", "}", ")", "=>", "else", "do":
			opened.statement = true
		case ":":
			opened.statement = l.labelled
		default:
			opened.statement = l.prev.kind == tokenName && !l.startsOperand(afterProperty)
		}
	}
	l.push(opened)
}

func (l *lexer) push(opened frame) {
	opened.questions, l.questions = l.questions, 0
	l.frames = append(l.frames, opened)
}

// startsOperand reports whether an operand, not an operator, follows prev.
func (l *lexer) startsOperand(afterProperty bool) bool {
	switch l.prev.text {
	case ")", "}":
		return l.closed.statement
	case "]", "++", "--", ".":
		return false
	case "of":
		return l.iterates
	case "await", "break", "case", "continue", "debugger", "default", "delete", "do", "else", "in", "instanceof", "new", "return", "throw", "typeof", "void", "yield":
		return !afterProperty
	}
	return l.prev.kind == tokenMark || l.prev.kind == tokenEnd
}

func (l *lexer) skipBlanks() {
	for l.pos < len(l.source) {
		rest := l.source[l.pos:]
		switch c := rest[0]; {
		case c <= ' ':
			l.pos++
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(rest)
			if !isWideSpace(r) {
				return
			}
			l.pos += size
		case c != '/':
			return
		case strings.HasPrefix(rest, "//"):
			for l.pos < len(l.source) && l.source[l.pos] != '\n' && l.source[l.pos] != '\r' {
				l.pos++
			}
		case strings.HasPrefix(rest, "/*"):
			_, after, _ := strings.Cut(rest[2:], "*/")
			l.pos = len(l.source) - len(after)
		default:
			return
		}
	}
}

func isWideSpace(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func (l *lexer) readName() {
	for l.pos < len(l.source) {
		switch c := l.source[l.pos]; {
		case c|0x20 >= 'a' && c|0x20 <= 'z', c >= '0' && c <= '9', c == '_', c == '$', c == '#', c == '\\':
			l.pos++
		case c < utf8.RuneSelf:
			return
		default:
			r, size := utf8.DecodeRuneInString(l.source[l.pos:])
			if isWideSpace(r) {
				return
			}
			l.pos += size
		}
	}
}

// readQuoted reads the rest of a string or a regular expression. One that is
// not closed ends with its line, which confines a wrong guess about a slash.
func (l *lexer) readQuoted(quote byte) {
	for inClass := false; l.pos < len(l.source); {
		c := l.source[l.pos]
		l.pos++
		switch {
		case c == '\n', c == quote && !inClass:
			return
		case c == '\\' && strings.HasPrefix(l.source[l.pos:], "\r\n"):
			l.pos += 2
		case c == '\\':
			l.pos++
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		}
	}
}

// readTemplate reads up to a template's end, where it returns whole, or up to
// its next substitution.
func (l *lexer) readTemplate(whole tokenKind) tokenKind {
	for l.pos < len(l.source) {
		c := l.source[l.pos]
		l.pos++
		switch {
		case c == '`':
			return whole
		case c == '\\':
			l.pos++
		case c == '$' && strings.HasPrefix(l.source[l.pos:], "{"):
			l.pos++
			l.push(frame{template: true, inFunction: l.top().inFunction})
			return tokenMark
		}
	}
	return tokenOther
}
