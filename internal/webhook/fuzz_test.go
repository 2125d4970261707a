package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/palisade-dev/palisade/loader/workflow"
)

// A header passes only if it holds the body's signature, and that signature passes with whatever other entries stand before it.
func FuzzVerify(f *testing.F) {
	f.Add("t=1800000000, v1=00,v0=", []byte(`{"id":1}`))
	f.Add("sha256=", []byte{})
	f.Fuzz(func(t *testing.T, given string, body []byte) {
		const secret, sent = "kiln-7", 1800000000
		signed := func(prefix string) string {
			mac := hmac.New(sha256.New, []byte(secret))
			fmt.Fprintf(mac, "%s%s", prefix, body)
			return fmt.Sprintf("%x", mac.Sum(nil))
		}
		passes := func(mode, header string, now int64) bool {
			auth := workflow.WebhookAuth{Mode: mode, Header: "x-proof", Algorithm: "sha256", Encoding: "hex", MaxAgeSeconds: 300}
			return verify(auth, secret, http.Header{"X-Proof": {header}}, body, time.Unix(now, 0)) == nil
		}
		for mode, proof := range map[string]string{workflow.AuthSharedSecret: secret, workflow.AuthGitHub: "sha256=" + signed(""), workflow.AuthHMAC: signed("")} {
			for _, header := range []string{given, given + proof, proof + given} {
				if passes(mode, header, sent) != (header == proof) {
					t.Fatalf("%s: %q", mode, header)
				}
			}
		}
		stripe := fmt.Sprintf("%s,t=%d,v1=%s", given, sent, signed(fmt.Sprint(sent, ".")))
		if passes(workflow.AuthStripe, given, sent) || !passes(workflow.AuthStripe, stripe, sent) || passes(workflow.AuthStripe, stripe+","+given, sent+301) {
			t.Fatalf("stripe: %q", stripe)
		}
	})
}

// An event's ID is the one that encoding/json reads, and a long number keeps its digits.
func FuzzEventID(f *testing.F) {
	f.Add(`{"data":{"id":9007199254740993}}`)
	f.Add("\ufeff" + `{"data":{"id":1,"\u0069d":"ev-1"},"Data":[]}`)
	f.Fuzz(func(t *testing.T, body string) {
		e, err := newEvent(&workflow.Webhook{EventID: workflow.RequestPath{"body", "data", "id"}}, &http.Request{}, []byte(body))
		if err != nil || !utf8.ValidString(body) {
			return
		}
		decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(body, "\ufeff")))
		decoder.UseNumber()
		var value any
		if err := decoder.Decode(&value); err != nil {
			t.Fatal(err)
		}
		for _, key := range []string{"data", "id"} {
			fields, _ := value.(map[string]any)
			value = fields[key]
		}
		want, _ := value.(string)
		if number, ok := value.(json.Number); ok {
			exact, _ := number.Float64()
			got, _ := json.Number(e.id()).Float64()
			if want = number.String(); got == exact && exact < 1<<53 && exact > -1<<53 {
				return
			}
		}
		if e.id() != want && !strings.Contains(want, "\ufffd") {
			t.Fatalf("got %q, want %q", e.id(), want)
		}
	})
}
