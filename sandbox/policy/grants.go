package policy

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var errEmpty = errors.New("It must not be empty.")

// ParsePath checks the grant of a file or folder, and makes it absolute. A
// relative one starts at folder, or at the working folder if that is empty.
func ParsePath(text, folder string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errEmpty
	}
	path := text
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	// Odd names are believed as far as they exist.
	existing := path
	for ; existing != filepath.Dir(existing); existing = filepath.Dir(existing) {
		if _, err := os.Lstat(existing); err == nil {
			break
		}
	}
	switch missing := path[len(existing):]; {
	case missing == "":
	case strings.Contains(missing, ","):
		return "", errors.New("Give one path at a time, with no comma between.")
	case strings.Contains(missing, "*"):
		return "", errors.New("Write a path without '*'. A folder covers all that lies under it.")
	case strings.HasPrefix(text, "~"), strings.Contains(missing, "$"):
		return "", errors.New("Write the path in full: '~' and variables are not expanded.")
	case strings.Contains(text, "://"):
		return "", errors.New("Write a path, not a URL.")
	}
	return path, nil
}

// WriteGrant returns what a refusal suggests for writing a path: the path, or its folder if
// ParsePath would take the name of a new file for a list, a pattern or a variable.
func WriteGrant(path string) string {
	if strings.ContainsAny(filepath.Base(path), ",*$") {
		return filepath.Dir(path)
	}
	return path
}

// ParseEnv checks the grant of an environment variable.
func ParseEnv(name string) (string, error) {
	switch {
	case name == "":
		return "", errEmpty
	case strings.Contains(name, "="):
		return "", errors.New("Write the variable's name alone. Its value comes from the environment.")
	case strings.ContainsAny(name, ",*$") || strings.ContainsFunc(name, unicode.IsSpace):
		return "", errors.New("Give one name at a time, with no comma, space, '$' or '*'.")
	}
	return name, nil
}

// AllowsEnv reports whether code may read a variable.
func (p Policy) AllowsEnv(name string) bool {
	return p.AllowAll || slices.ContainsFunc(p.Env, func(granted string) bool {
		return granted == name || runtime.GOOS == "windows" && strings.EqualFold(granted, name)
	})
}

// ParseSecretName checks the name of a secret.
func ParseSecretName(name string) (string, error) {
	if name == "" || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return "", errors.New("Give one secret's name, in capital letters, digits and '_', as in ${secret:NAME}.")
	}
	return name, nil
}

// The places of Secret.In.
const (
	InURL    = "url"
	InBody   = "body"
	InHeader = "header"
	InSign   = "sign"
)

// ParseCommand checks the grant of a command line.
func ParseCommand(line string) (string, error) {
	_, err := splitCommand(line)
	return line, err
}

// AllowsRun reports whether a tool server may be started with exactly these words.
func (p Policy) AllowsRun(command []string) bool {
	return p.AllowAll || slices.ContainsFunc(p.Run, func(line string) bool {
		words, err := splitCommand(line)
		return err == nil && slices.Equal(words, command)
	})
}

// JoinCommand returns the line that grants exactly these words.
func JoinCommand(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || word == "*" || strings.ContainsAny(word, `"'`) || strings.ContainsFunc(word, unicode.IsSpace) {
			quoted[i] = `"` + strings.ReplaceAll(word, `"`, `"'"'"`) + `"`
		}
	}
	return strings.Join(quoted, " ")
}

// splitCommand splits at spaces outside quotes. Nothing is expanded or escaped.
func splitCommand(line string) (words []string, err error) {
	var word strings.Builder
	var quote rune
	inWord, quoted, starred := false, false, false
	for _, character := range strings.Split(line+" ", "") { // which keeps the bytes of a path that is not UTF-8
		r, _ := utf8.DecodeRuneInString(character)
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote, inWord, quoted = r, true, true
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteString(character)
			inWord = true
		case inWord:
			starred = starred || !quoted && word.String() == "*"
			words, inWord, quoted = append(words, word.String()), false, false
			word.Reset()
		}
	}
	switch {
	case quote != 0:
		return nil, errors.New("A quote is not closed.")
	case len(words) == 0:
		return nil, errEmpty
	case starred:
		return nil, errors.New("Write the whole command line: a '*' does not stand for other words.")
	}
	return words, nil
}
