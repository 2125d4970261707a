package webhook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/effectlog"
)

func TestTakingASecretIsLogged(t *testing.T) {
	t.Setenv("HOOK", "kiln-7-glaze")
	path := filepath.Join(t.TempDir(), "effects.jsonl")
	secrets := Secrets{Granted: []string{"HOOK"}, Log: effectlog.New(path, effectlog.DefaultLimit)}
	if value, err := secrets.Take("HOOK"); value != "kiln-7-glaze" || err != nil {
		t.Fatalf("got %q, %v", value, err)
	}
	if _, err := secrets.Take("OTHER"); err == nil {
		t.Error("a secret was taken without a grant")
	}
	content, _ := os.ReadFile(path)
	allowed, denied, _ := strings.Cut(string(content), "\n")
	for _, c := range [][2]string{{allowed, `"HOOK"`}, {allowed, `"allowed"`}, {denied, `"OTHER"`}, {denied, `"denied"`}} {
		if !strings.Contains(c[0], c[1]) || strings.Contains(c[0], "kiln") {
			t.Errorf("want %s and no value in %s", c[1], c[0])
		}
	}
}
