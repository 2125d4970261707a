// Package crypt is the host's half of node:crypto and Web Crypto.
//
// No operation keeps state: the guest holds keys and unfinished hashes as bytes,
// so nothing can leak. All run on the guest's time, even for asynchronous APIs,
// which is how they are charged to the attempt.
package crypt

import (
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"fmt"

	"github.com/google/uuid"

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// Operations returns the operations whose names start with "crypt.".
func Operations() op.Table {
	return op.Table{
		"crypt.random": random,
		"crypt.uuid":   randomUUID,
		"crypt.equal":  equal,

		"crypt.hashes":   hashNames,
		"crypt.hashSize": hashSize,
		"crypt.absorb":   absorb,
		"crypt.digest":   digest,
		"crypt.hmac":     authenticate,

		"crypt.pbkdf2": derivePBKDF2,
		"crypt.hkdf":   deriveHKDF,
		"crypt.scrypt": deriveScrypt,

		"crypt.cipher":  applyCipher,
		"crypt.tag":     authenticationTag,
		"crypt.wrapKey": wrapKey,

		"crypt.generateKey": generateKey,
		"crypt.readKey":     readKey,
		"crypt.writeKey":    writeKey,
		"crypt.publicKey":   publicKey,

		"crypt.sign":   sign,
		"crypt.verify": verify,
		"crypt.rsa":    applyRSA,
		"crypt.agree":  agree,

		"crypt.certificate":         describeCertificate,
		"crypt.certificateSignedBy": certificateSignedBy,
	}
}

// ReadsInPlace reports whether an operation may be given the guest's own bytes.
// These read them once, keep nothing, and would take twice as long with a copy.
func ReadsInPlace(name string) bool { return name == "crypt.absorb" || name == "crypt.digest" }

// sliceSize is how much data is worked on between two polls. It is a whole number of any cipher's blocks.
const sliceSize = 256 << 10

// inSlices calls work with consecutive ranges of [0, length), while the attempt has time.
func inSlices(c op.Context, length int, work func(from, to int)) error {
	for from := 0; from < length; from += sliceSize {
		if from > 0 {
			if err := c.Poll(); err != nil {
				return err
			}
		}
		work(from, min(from+sliceSize, length))
	}
	return nil
}

// checkSize refuses a result that the guest could not hold.
func checkSize(c op.Context, size int) error {
	if size < 0 {
		return op.Throw("RangeError", "ERR_OUT_OF_RANGE", "A length cannot be negative")
	}
	if policy.Size(size) > c.Limits().Memory {
		return c.Limits().MemoryExceeded()
	}
	return nil
}

// encoded spares the commonest calls from loading Buffer. Other encodings are the guest's job.
func encoded(data []byte, encoding string) sandbox.Value {
	switch encoding {
	case "hex":
		return hex.EncodeToString(data)
	case "base64":
		return base64.StdEncoding.EncodeToString(data)
	case "base64url":
		return base64.RawURLEncoding.EncodeToString(data)
	}
	return data
}

func failure(code, message string) error { return op.Throw("Error", code, message) }

func unsupported(c op.Context, format string, args ...any) error {
	return op.Unsupported(c, fmt.Sprintf(format, args...))
}

func random(c op.Context, args op.Args) (sandbox.Value, error) {
	if err := checkSize(c, args.Int(0)); err != nil {
		return nil, err
	}
	data := make([]byte, args.Int(0))
	return data, inSlices(c, len(data), func(from, to int) { c.Random(data[from:to]) })
}

// randomness reads the guest's source of random bytes.
type randomness struct{ op.Context }

func (r randomness) Read(p []byte) (int, error) {
	r.Random(p)
	return len(p), nil
}

func randomUUID(c op.Context, _ op.Args) (sandbox.Value, error) {
	id, err := uuid.NewRandomFromReader(randomness{c})
	return id.String(), err
}

func equal(_ op.Context, args op.Args) (sandbox.Value, error) {
	return subtle.ConstantTimeCompare(args.Bytes(0), args.Bytes(1)) == 1, nil
}
