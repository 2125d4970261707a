package broker

import (
	"net/url"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// Redact masks every secret's value in text, revealed or not, plain or encoded.
func (b *Broker) Redact(text string) string {
	if set := b.secrets.current(); set != nil {
		return set.forRecords().text(text)
	}
	return text
}

// RedactJSON applies Redact to every string and key of a value.
func (b *Broker) RedactJSON(value jsonv.Value) jsonv.Value {
	if set := b.secrets.current(); set != nil {
		return set.forRecords().json(value)
	}
	return value
}

// RedactOutput is RedactJSON for a step's output. Later steps get the mask in place of their data,
// so the operator is told.
func (b *Broker) RedactOutput(value jsonv.Value) jsonv.Value {
	set := b.secrets.current()
	if set == nil {
		return value
	}
	mask := func(text string) string { return set.forRecords().mask(text, b.showMasked) }
	return value.Rewrite(mask, mask)
}

func (b *Broker) showMasked(s *secret) {
	if _, told := b.shown.masked.LoadOrStore(s.name, true); !told && b.config.Notice != nil {
		b.config.Notice("[realm] A result holds the value of the secret " + s.name + ", so the record and later steps have " + redacted +
			" in its place. If it is only a setting, write it in realm.yaml itself.")
	}
}

// Masker returns a Redact that masks the given values too, in all the same forms.
func (b *Broker) Masker(values ...string) func(text string) string {
	if len(values) == 0 {
		return b.Redact
	}
	more := newScrubber()
	for _, value := range values {
		s := &secret{value: value}
		if address, err := url.Parse(value); err == nil && address.Host != "" {
			s.url = address
		}
		more.addValue(s, redacted)
	}
	return func(text string) string { return more.text(b.Redact(text)) }
}
