package crypt

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	stdpbkdf2 "crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/palisade-dev/palisade/internal/testseed"
	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// plainGuest has no secrets, and all the time that it needs.
type plainGuest struct{ op.Context }

func (plainGuest) Limits() policy.Limits         { return policy.Limits{Memory: policy.MiB} }
func (plainGuest) MemoryUsed() policy.Size       { return 0 }
func (plainGuest) Poll() error                   { return nil }
func (plainGuest) FindPlaceholder([]byte) []byte { return nil }
func (plainGuest) Caller() string                { return "" }
func (plainGuest) Random(p []byte)               { _, _ = rand.Read(p) }

func (plainGuest) Compute(work func() (sandbox.Value, error)) (sandbox.Value, error) { return work() }

func someBytes(t *rapid.T, least, most int) []byte {
	return rapid.SliceOfN(rapid.Byte(), least, most).Draw(t, "bytes")
}

func bytesFrom(t *rapid.T, name string, args ...sandbox.Value) []byte {
	value, err := Operations()[name](plainGuest{}, args)
	if err != nil {
		t.Fatal(err)
	}
	return value.([]byte)
}

func TestGCMInPiecesIsGCM(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, nonce, text, extra := someBytes(t, 16, 16), someBytes(t, 1, 20), someBytes(t, 0, 99), someBytes(t, 0, 9)
		cut := rapid.IntRange(0, len(text)).Draw(t, "cut")
		got := slices.Concat(
			bytesFrom(t, "crypt.cipher", "gcm", key, nonce, text[:cut]),
			bytesFrom(t, "crypt.cipher", "gcm", key, nonce, text[cut:], false, float64(cut)),
			bytesFrom(t, "crypt.tag", "gcm", key, nonce, text, extra))
		block, _ := aes.NewCipher(key)
		gcm, _ := cipher.NewGCMWithNonceSize(block, len(nonce))
		if want := gcm.Seal(nil, nonce, text, extra); !bytes.Equal(got, want) {
			t.Fatalf("got %x, want %x", got, want)
		}
	})
}

func TestPBKDF2IsTheStandardOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password, salt := someBytes(t, 0, 99), someBytes(t, 0, 20)
		length, rounds := rapid.IntRange(1, 99).Draw(t, "length"), rapid.IntRange(1, 9).Draw(t, "rounds")
		want, _ := stdpbkdf2.Key(sha256.New, string(password), salt, rounds, length)
		if got := bytesFrom(t, "crypt.pbkdf2", password, salt, float64(length), "sha256", float64(rounds)); !bytes.Equal(got, want) {
			t.Fatalf("got %x, want %x", got, want)
		}
	})
}

func TestNoArgumentsCauseAPanic(t *testing.T) {
	k, err := parseScalar("P-256", []byte{1})
	if err != nil {
		t.Fatal(err)
	}
	block, _ := k.marshal("pkcs8")
	argument := rapid.SampledFrom([]sandbox.Value{
		nil, true, -1.0, 0.0, 2.0, 17.0, []byte{}, make([]byte, 8), make([]byte, 12), make([]byte, 16), make([]byte, 32), block.Bytes, pemText(block),
		"sha256", "shake128", "blake2b512", "gcm", "ctr", "cbc", "ecb", chacha, "rsa", "P-256", "ed25519", "raw", "compressed", "scalar", "jwk", "der", "pkcs8", "pkcs1",
		`{"kty":"RSA","n":"AA","e":"AA","d":"AA"}`, `{"kty":"OKP","crv":"Ed25519"}`, "publicDecrypt",
	})
	names := slices.Sorted(maps.Keys(Operations()))
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOfN(argument, 7, 7).Draw(t, "args")
		for _, name := range names {
			_, _ = Operations()[name](plainGuest{}, args)
		}
	})
}
