package native

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/palisade-dev/palisade/internal/quickjs"
)

func TestCommittedCodeIsNotStale(t *testing.T) {
	version, err := exec.Command("go", "list", "-m", "-f", "{{.Version}}{{.Replace}}", WazeroModule).Output()
	if err != nil {
		t.Fatal(err)
	}
	version = bytes.TrimSuffix(version, []byte("<nil>\n"))
	want := fmt.Appendf(Label(quickjs.Wasm), "WAZEVO%c%s", len(version), version)
	for _, file := range []string{"amd64.bin", "arm64.bin"} {
		if code, err := os.ReadFile(file); err != nil || !bytes.HasPrefix(code, want) {
			t.Errorf("%s does not start with %q (%v); run make generate", file, want, err)
		}
	}
	if _, _, err := Load(t.Context(), wazero.NewRuntimeConfig(), quickjs.Wasm); err != nil {
		t.Error(err)
	}
}

func TestCodeThatDoesNotSuitIsNotLoaded(t *testing.T) {
	original, label := builtIn, Label(quickjs.Wasm)
	t.Cleanup(func() { builtIn = original })
	entry := original[len(label):]
	for name, c := range map[string]struct {
		code, wasm []byte
		config     wazero.RuntimeConfig
	}{
		"another wasm":    {original, slices.Concat(quickjs.Wasm, []byte{0, 1, 0}), wazero.NewRuntimeConfig()},
		"another format":  {slices.Concat(label, []byte("X"), entry[1:]), quickjs.Wasm, wazero.NewRuntimeConfig()},
		"cut short":       {original[:len(original)/2], quickjs.Wasm, wazero.NewRuntimeConfig()},
		"the interpreter": {original, quickjs.Wasm, wazero.NewRuntimeConfigInterpreter()},
	} {
		builtIn = c.code
		if _, _, err := Load(t.Context(), c.config, c.wasm); !errors.Is(err, ErrUnsuited) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
