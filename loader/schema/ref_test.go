package schema_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/palisade-dev/palisade/internal/testtree"
	"github.com/palisade-dev/palisade/loader/schema"
)

// The other schema is there for the taking, so only a refusal shows that it was not fetched.
func TestOtherSchemasAreNeverFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("%s was fetched", r.URL)
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	folder := testtree.New(t, testtree.Files{"s.json": "{}"})
	for _, base := range []string{server.URL, "file://" + folder} {
		for _, form := range []string{
			`{"$ref":"BASE/s.json"}`, `{"$id":"BASE/own.json","items":{"$ref":"s.json#"}}`, `{"anyOf":[true,{"$ref":"BASE/s.json"}],"not":{"$ref":"BASE/s.json"}}`, `{"$schema":"BASE/s.json"}`,
		} {
			if _, err := schema.Compile(parse(t, strings.ReplaceAll(form, "BASE", base))); err == nil || !strings.Contains(err.Error(), "s.json") {
				t.Errorf("%s at %s: got %v", form, base, err)
			}
		}
	}
}
