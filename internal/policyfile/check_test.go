package policyfile

import (
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

func TestCheckCoversTheProvider(t *testing.T) {
	var host, variable policy.Policy
	host.Provider.Net, variable.Provider.Env = []string{"https://api.example/v1"}, []string{"KEY=value"}
	for field, p := range map[string]policy.Policy{"Policy.Provider.Net": host, "Policy.Provider.Env": variable} {
		if _, err := Check(p); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
