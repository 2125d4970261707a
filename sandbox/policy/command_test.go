package policy_test

import (
	"testing"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func TestASuggestedGrantAllowsItsCommand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a é'\"\\\t\n$*"))), 1, 4).Draw(t, "words")
		if line := policy.JoinCommand(words); !(policy.Policy{Run: []string{line}}).AllowsRun(words) {
			t.Fatalf("%s does not allow %q", line, words)
		}
	})
}
