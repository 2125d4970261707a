package testnode

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"
)

// Reference is a JavaScript function in a Node that stays running, for a fuzz target to compare with.
type Reference struct {
	questions *json.Encoder
	answers   *json.Decoder
}

// NewReference starts Node in folder, in UTC. The function may be async.
func NewReference(t testing.TB, folder, function string) *Reference {
	t.Helper()
	Require(t)
	node := exec.Command("node", "--no-warnings", "--experimental-vm-modules", "--no-addons", "-e",
		`readline.createInterface(process.stdin).on("line", async (line) => console.log(JSON.stringify(await (`+function+`)(...JSON.parse(line)) ?? null)))`)
	node.Dir, node.Env, node.Stderr = folder, append(os.Environ(), "TZ=UTC", "LC_ALL=en_US.UTF-8"), os.Stderr
	stdin, err := node.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := node.StdoutPipe()
	if err == nil {
		err = node.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = node.Process.Kill(), node.Wait() })
	return &Reference{json.NewEncoder(stdin), json.NewDecoder(stdout)}
}

// Call decodes the function's result into answer. Arguments travel as JSON, so texts must be UTF-8.
func (r *Reference) Call(t testing.TB, answer any, args ...any) {
	t.Helper()
	err := r.questions.Encode(args)
	if err == nil {
		err = r.answers.Decode(answer)
	}
	if err != nil {
		t.Fatalf("Node gave no answer: %v", err)
	}
}
