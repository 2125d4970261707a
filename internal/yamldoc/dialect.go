package yamldoc

import (
	"regexp"
	"strings"
	"sync"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// yaml.v3 reads YAML 1.1, where three more characters end a line, '?' ends a
// word inside brackets, and JSON's escapes \/ and \ud83d are errors. These
// private-use characters stand in for them while it parses, one for one, so
// that columns stay right.
const (
	maskedBackslash = "\U0010FFF0"
	maskedNextLine  = "\U0010FFF1"
	maskedLine      = "\U0010FFF2"
	maskedParagraph = "\U0010FFF3"
	maskedQuestion  = "\U0010FFF4"
	// maskPrefix is the bytes that they all begin with.
	maskPrefix = "\xf4\x8f\xbf"
)

var (
	masker = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer(`\\`, `\\`, `\/`, maskedBackslash+"/", `\ud`, maskedBackslash+"ud", `\uD`, maskedBackslash+"uD",
			"\u0085", maskedNextLine, "\u2028", maskedLine, "\u2029", maskedParagraph)
	})
	unmasker = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer(maskedBackslash, `\`, maskedQuestion, "?",
			maskedNextLine, "\u0085", maskedLine, "\u2028", maskedParagraph, "\u2029")
	})
	maskedEscapes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(maskedBackslash + `/|(?:` + maskedBackslash + `u[[:xdigit:]]{4})+`)
	})
	tagDirective = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\r\n\x{FEFF}])%TAG`) })
)

// adapt rewrites text so that yaml.v3 reads it as js-yaml would.
func adapt(text string) (string, error) {
	if i := strings.Index(text, maskPrefix); i >= 0 {
		return "", &Error{positionAfter(text[:i]), "the characters U+10FFC0 to U+10FFFF are not allowed"}
	}
	// yaml.v3 takes quadratic time over these, and copies a prefix for each use.
	if strings.Contains(text, "%TAG") {
		if at := tagDirective().FindStringIndex(text); at != nil {
			return "", &Error{positionAfter(text[:at[1]-len("%TAG")]), "%TAG directives are not supported"}
		}
	}
	var out strings.Builder
	out.Grow(len(text) + 1)
	for line := range strings.Lines(masker().Replace(text)) {
		content := strings.TrimLeft(line, " \t")
		switch {
		case line[0] == '\t' && (content == "" || strings.IndexByte("#\r\n", content[0]) >= 0):
			line = content // a tab may indent a comment or an empty line
		case strings.HasPrefix(line, "%YAML 1.2"):
			line = strings.Replace(line, "1.2", "1.1", 1)
		}
		writeMaskingQuestions(&out, line)
	}
	// A block scalar ends in a line break even if the file does not.
	if !strings.HasSuffix(text, "\n") {
		out.WriteByte('\n')
	}
	return out.String(), nil
}

// writeMaskingQuestions masks each '?' that cannot be the mark of an explicit key.
func writeMaskingQuestions(out *strings.Builder, line string) {
	for {
		before, after, found := strings.Cut(line, "?")
		out.WriteString(before)
		if !found {
			return
		}
		before = strings.TrimRight(before, " \t")
		startsNode := before == "" || strings.IndexByte("[{,-:", before[len(before)-1]) >= 0
		if startsNode && (after == "" || after[0] <= ' ') {
			out.WriteByte('?')
		} else {
			out.WriteString(maskedQuestion)
		}
		line = after
	}
}

// unmask takes the stand-ins out of one scalar. Only double quotes give escapes a meaning.
func unmask(text string, doubleQuoted bool) string {
	if !strings.Contains(text, maskPrefix) {
		return text
	}
	if doubleQuoted {
		text = maskedEscapes().ReplaceAllStringFunc(text, decodeEscapes)
	}
	return unmasker().Replace(text)
}

func decodeEscapes(escapes string) string {
	text, _ := jsonv.Parse(`"` + strings.ReplaceAll(escapes, maskedBackslash, `\`) + `"`) // the pattern matched only JSON's escapes
	return text.Text()
}
