package yamldoc_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/internal/yamldoc"
	"github.com/palisade-dev/palisade/loader/diag"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// Each JSON text is what js-yaml 4.4 and JSON.stringify make of the YAML.
func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"[yes, no, on, True, tRue, ~, NULL, '1', !!str 1, !!int '2']":        `["yes","no","on",true,"tRue",null,null,"1","1",2]`,
		"[010, 0o10, 0x1F, -0b11, +5, 1_000, 0x, 0x-1, 1e3, 1., .5, 1e999]":  `[10,8,31,-3,5,"1_000","0x","0x-1",1000,1,0.5,"1e999"]`,
		"[-.5, 1.2.3, 0x1p2, 1e, -, +.nan]":                                  `["-.5","1.2.3","0x1p2","1e","-","+.nan"]`,
		"- 2026-03-04\n- 2026-3-4\n- 2026-3-4 9:30:00.12345 -2\n- 12:30":     `["2026-03-04T00:00:00.000Z","2026-3-4","2026-03-04T11:30:00.123Z","12:30"]`,
		"{b: 1, 010: 2, ~: 3, true: 4, '<<': 5}":                             `{"10":2,"b":1,"null":3,"true":4,"<<":5}`,
		"- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {z: 0, <<: [*a, *b], x: 3}": `[{"x":1,"y":1},{"y":2,"z":2},{"z":0,"x":3,"y":1}]`,
		`["a\/b", "\ud83d\ude00", "\\/", 'a\/b', a\/b, '\ud83d']`:            `["a/b","😀","\\/","a\\/b","a\\/b","\\ud83d"]`,
		"a: |\n  x\u2028y\u0085z\n":                                          "{\"a\":\"x\u2028y\u0085z\\n\"}",
		"{a: Is it ok?, b: x ? y, c: [?z], ? d : 1}":                         `{"a":"Is it ok?","b":"x ? y","c":["?z"],"d":1}`,
		"a: b\n\t\n\t# c\nd: |\n  x":                                         `{"a":"b","d":"x\n"}`,
		"# c\n%YAML 1.2\n---\na:\n...\n":                                     `{"a":null}`,
	} {
		if root, err := yamldoc.Parse([]byte(text)); err != nil || root.Value.String() != want {
			t.Errorf("%q: got %v, %v, want %s", text, root.Value, err, want)
		}
	}
	if root, err := yamldoc.Parse([]byte("# nothing\n")); err != nil || root.Present() {
		t.Errorf("an empty file gave %v, %v", root.Value, err)
	}
}

func TestErrors(t *testing.T) {
	bomb, tower := "a0: &a0 [x]\n", "a0: &a0 []\n"
	for i := 1; i < 300; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		tower += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		"a: 1\nb: 2\na: 3":              "duplicated mapping key 'a' (3:1)",
		"1: a\n0x1: b":                  "duplicated mapping key '1' (2:1)",
		"a:\n  b: 1\n  c: 2\n d: 3":     "did not find expected key while parsing a block mapping that starts at line 1 (4:2)",
		"a: b: c":                       "an unquoted ': ' in a value (1:5)",
		"a:\n\tb: 1":                    "(2:1)",
		"a: 1\nb: 'open\nc: 2\n":        "a quoted text is never closed (2:4)",
		"a: 1\nword\nc: 2\n":            "could not find expected ':' (2:1)",
		"a: 1\nb: *gone":                "unknown anchor 'gone' referenced (2:4)",
		"a: 1\nb: x\x1b":                "control characters are not allowed (2:5)",
		"a: 1\nb: caf\xe9":              "not UTF-8 text; save it as UTF-8 (2:7)",
		"a\x00:\x00":                    "not UTF-8 text",
		"a: 1\n---\nb: 2":               "expected a single document in the stream, but found more (2:1)",
		"a: 1\n---\n[":                  "did not find expected node content",
		"a: &a [*a]":                    "alias *a is inside its own anchor (1:8)",
		"a: &a {<<: *a}":                "inside its own anchor",
		"# c\n%TAG !a! b\n---\nx":       "%TAG directives are not supported (2:1)",
		"a: \U0010FFF4":                 "are not allowed (1:4)",
		"<<: 1":                         "cannot merge mappings",
		"a: {{ name }}":                 "quote a value that starts with '{{' (1:5)",
		"a: !!js/function x":            "unknown tag !!js/function",
		"a: !mine [1]":                  "unknown tag !mine",
		"a: !!int x":                    "cannot read 'x' as !!int",
		"a: -.inf":                      "-.inf is not a number that JSON can hold (1:4)",
		bomb:                            "limit of 1000000 values",
		tower:                           "limit of 200 levels",
		strings.Repeat("[", 1<<20):      "exceeded max depth",
		strings.Repeat("- ", 201) + "x": "limit of 200 levels",
		strings.Repeat(" ", 16<<20+1):   "limit of 16 MiB",
		strings.Repeat("a,", 2<<20+1):   "limit of 2097152 of the characters",
		"- &a " + strings.Repeat("x", 1<<20) + strings.Repeat("\n- *a", 40): "limit of 32 MiB",
	} {
		if _, err := yamldoc.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestPositionsInAnyEncoding(t *testing.T) {
	const text = "base: &b\n  é: 1\nuse:\n  <<: *b\n  'list':\n    - |\n      x\n    - y\n"
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, crlf, "\uFEFF" + text, little, big} {
		root, err := yamldoc.Parse([]byte(saved))
		if want := `{"é":1,"list":["x\n","y"]}`; err != nil || root.Value.Get("use").String() != want {
			t.Fatalf("%q: got %v, %v", saved, root.Value, err)
		}
		for path, want := range map[string]diag.Position{
			"use.é":      {Line: 2, Column: 3, EndLine: 2, EndColumn: 4},
			"use.list":   {Line: 5, Column: 3, EndLine: 5, EndColumn: 9},
			"use.list.1": {Line: 8, Column: 7, EndLine: 8, EndColumn: 8},
			"use.absent": {Line: 3, Column: 1, EndLine: 3, EndColumn: 4},
		} {
			if got := root.At(strings.Split(path, ".")...).Position; got != want {
				t.Errorf("%q: %s is at %v, want %v", saved, path, got, want)
			}
		}
	}
}

func TestAnyTextGivesJSONOrAPlacedError(t *testing.T) {
	pieces := []string{"a", ": ", "- ", "\n", "  ", "[", "]", "{", "}", ",", "&a ", "*a", "<<", "'", `"`, `\/`, `\ud8`, "? ", "|", "#", "!", "!!map ", "---", "%", "1", "\t", "\r", "\u2028", "\uFEFF", "\x7f"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		root, err := yamldoc.Parse([]byte(text))
		if err == nil {
			_, err = jsonv.Parse(root.Value.String())
		} else if strings.HasSuffix(err.Error(), ")") {
			return
		}
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
	})
}
