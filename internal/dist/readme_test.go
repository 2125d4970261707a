package main

import (
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/palisade-dev/palisade/internal/testmodel"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// commandsIn returns each line of a page's code blocks, which must all be shell commands.
func commandsIn(t *testing.T, page string) (commands []string) {
	for i, part := range strings.Split(page, "```") {
		if i%2 == 0 {
			continue
		}
		lines, isShell := strings.CutPrefix(part, "sh\n")
		if !isShell {
			t.Fatalf("this block is not marked sh, so it would not be run:\n%s", part)
		}
		commands = append(commands, strings.Split(strings.TrimSpace(lines), "\n")...)
	}
	return commands
}

func TestEveryCommandOfTheREADMEInAFreshClone(t *testing.T) {
	t.Parallel()
	var asked atomic.Bool
	model := httptest.NewServer(&testmodel.Server{Answer: func(jsonv.Value) testmodel.Reply {
		asked.Store(true)
		return testmodel.Reply{Text: `{"risk":"low","amount":20}`}
	}})
	defer model.Close()

	sh := builder(t, clone(t))
	sh.env = append(sh.env, "MODEL=local-8b", "MODEL_URL="+model.URL+"/v1", "OPENAI_API_KEY="+testmodel.Key)
	runID := regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	for _, command := range commandsIn(t, read(sh.folder, "README.md")) {
		if strings.Contains(command, "--model") && !strings.Contains(command, `--base-url "$MODEL_URL"`) {
			t.Fatalf("this would ask a real provider: %s", command)
		}
		// This test is part of that command, which is therefore only planned.
		command = strings.Replace(command, "go test ", "go test -n ", 1)
		if id := runID.FindString(sh.run(command)); id != "" && strings.HasPrefix(command, "realm agent") {
			sh.set("RUN_ID", id)
		}
	}
	if !asked.Load() {
		t.Error("no command asked the model")
	}
	doesTheMainJob(t, strings.TrimSpace(sh.run(`echo "$GOBIN/realm"`)))
}
