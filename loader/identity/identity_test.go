package identity

import (
	"strings"
	"testing"
)

func TestDiffers(t *testing.T) {
	entry := func(change func(*Identity)) *Identity {
		e := &Identity{CapturedAt: "T", Modules: []Module{{Declared: "a"}, {Declared: "b"}}, Tree: Tree{Hash: "t"}, Graph: &Graph{Hash: "g"}}
		change(e)
		return e
	}
	base := entry(func(*Identity) {})
	if base.Differs(entry(func(e *Identity) {
		e.PID, e.CapturedAt, e.Signals.GitHead, e.Modules[0], e.Modules[1] = 1, "later", "x", e.Modules[1], e.Modules[0]
	})) {
		t.Error("time, process, signals and order were compared")
	}
	for i, change := range []func(*Identity){
		func(e *Identity) { e.Tree.Hash = "x" },
		func(e *Identity) { e.Graph.Hash = "x" },
		func(e *Identity) { e.Modules[0].EntryHash = "x" },
		func(e *Identity) { e.Modules[0].Declared = "x" },
		func(e *Identity) { e.OverrideActive = true },
		func(e *Identity) { e.Manifest = &Manifest{ContentHash: "x"} },
	} {
		if !base.Differs(entry(change)) {
			t.Errorf("change %d was missed", i)
		}
	}
	for want, change := range map[string]func(*Identity){
		"recorded tree_hash t (captured T), current tree_hash x (captured U). Advisory only":   func(e *Identity) { e.Tree.Hash, e.CapturedAt = "x", "U" },
		"recorded graph_hash g (captured T), current graph_hash x (captured T). Advisory only": func(e *Identity) { e.Graph.Hash = "x" },
	} {
		if got := DriftWarning(base, entry(change)); !strings.Contains(got, want) {
			t.Errorf("got %s", got)
		}
	}
}
