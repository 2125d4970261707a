package manifest

import (
	"bytes"
	"encoding/json"
	"maps"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/palisade-dev/palisade/internal/testnode"
	_ "github.com/palisade-dev/palisade/internal/testseed"
)

var dotenvCases = map[string]map[string]string{
	"A=1\r\nB = two words  \r\n":          {"A": "1", "B": "two words"},
	"# note\nexport A=x # note\nB=a#b":    {"A": "x", "B": "a"},
	"A='a # b'\nB=\"x\\ny\"\nC='x\\ny'":   {"A": "a # b", "B": "x\ny", "C": `x\ny`},
	"KEY=\"-----BEGIN\nab=\n-----\"\nB=2": {"KEY": "-----BEGIN\nab=\n-----", "B": "2"},
	"A=\nB=1\nB=2\nnot a line\nC: 3":      {"A": "", "B": "2", "C": "3"},
	"A=\"open\nB={\"k\":\"v\"}\nC=$B=":    {"A": `"open`, "B": `{"k":"v"}`, "C": "$B="},
}

func TestDotenv(t *testing.T) {
	for text, want := range dotenvCases {
		if got := ParseDotenv(text); !maps.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestDotenvAgreesWithNpm(t *testing.T) {
	const folder = "../../testdata/packages"
	testnode.Require(t)
	testnode.RequireInstalled(t, folder+"/node_modules/dotenv")
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"\nA=", "\nB=", "\r\nC = ", "\nexport D=", "export", "E", "=", ":", ": ", " ", "\t", "\u00a0", "\n", "\r", "#", `"`, "'", "`", `\`, `\n`, "x", "é",
	}), 3, 24)
	var texts []string
	for seed := range 20_000 {
		texts = append(texts, strings.Join(pieces.Example(seed), ""))
	}
	input, _ := json.Marshal(texts)
	node := exec.Command("node", "-p", `JSON.stringify(JSON.parse(fs.readFileSync(0)).map(text => require("dotenv").parse(text)))`)
	node.Dir, node.Stdin = folder, bytes.NewReader(input)
	output, err := node.Output()
	var parsed []map[string]string
	if err != nil || json.Unmarshal(output, &parsed) != nil || len(parsed) != len(texts) {
		t.Fatalf("node failed: %v", err)
	}
	for i, text := range texts {
		if got := ParseDotenv(text); !maps.Equal(got, parsed[i]) {
			t.Errorf("%q gives %q, and on Node %q", text, got, parsed[i])
		}
	}
}
