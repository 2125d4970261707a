package crypt

import (
	"crypto"
	"crypto/hkdf"
	"crypto/subtle"
	"encoding/binary"
	"slices"
	"strconv"

	"golang.org/x/crypto/scrypt"

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	// maxScryptCost bounds N × r × p, since scrypt cannot be stopped. OWASP's advice comes to 1<<20.
	maxScryptCost = 1 << 22
	// maxDerivationInput bounds what is hashed again for each block of a derived key.
	maxDerivationInput = 64 * policy.KiB
)

// derivationInputs returns the secret and the salt, which come first, after checking the key's length, which is third.
func derivationInputs(c op.Context, args op.Args) (secret, salt []byte, err error) {
	secret, salt = args.Data(0), args.Data(1)
	if policy.Size(max(len(secret), len(salt))) > maxDerivationInput {
		return nil, nil, &policy.LimitError{Limit: "password and salt size", Value: maxDerivationInput.String()}
	}
	if err := op.RefusePlaceholder(c, "key derivation", secret, salt); err != nil {
		return nil, nil, err
	}
	return secret, salt, checkSize(c, args.Int(2))
}

// derivePBKDF2 takes a password, a salt, a length, a hash's name and the rounds.
func derivePBKDF2(c op.Context, args op.Args) (sandbox.Value, error) {
	password, salt, err := derivationInputs(c, args)
	if err != nil {
		return nil, err
	}
	algorithm, err := findHash(args.String(3))
	if err != nil {
		return nil, err
	}
	return pbkdf2(c, algorithm, password, salt, args.Int(4), args.Int(2))
}

// pbkdf2 is RFC 8018, section 5.2. The standard library's cannot be stopped.
func pbkdf2(c op.Context, algorithm crypto.Hash, password, salt []byte, rounds, length int) ([]byte, error) {
	mac, err := newHMAC(c, algorithm, password)
	if err != nil {
		return nil, err
	}
	var key []byte
	for index := uint32(1); len(key) < length; index++ {
		block, link := make([]byte, mac.Size()), binary.BigEndian.AppendUint32(slices.Clone(salt), index)
		for round := range max(rounds, 1) {
			if round%1024 == 0 {
				if err := c.Poll(); err != nil {
					return nil, err
				}
			}
			mac.Reset()
			mac.Write(link)
			link = mac.Sum(link[:0])
			subtle.XORBytes(block, block, link)
		}
		key = append(key, block...)
	}
	return key[:length], nil
}

// deriveHKDF takes a key, a salt, a length, a hash's name and the context.
func deriveHKDF(c op.Context, args op.Args) (sandbox.Value, error) {
	secret, salt, err := derivationInputs(c, args)
	if err != nil {
		return nil, err
	}
	algorithm, err := findHash(args.String(3))
	if err != nil {
		return nil, err
	}
	info := args.Data(4)
	if len(info) > 1024 {
		return nil, op.Throw("RangeError", "ERR_OUT_OF_RANGE", `The value of "info" is out of range. It must not contain more than 1024 bytes.`)
	}
	if args.Int(2) > 255*algorithm.Size() {
		return nil, op.Throw("RangeError", "ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length")
	}
	if err := op.RefusePlaceholder(c, "key derivation", info); err != nil {
		return nil, err
	}
	return hkdf.Key(algorithm.New, secret, salt, string(info), args.Int(2))
}

// deriveScrypt takes a password, a salt, a length, N, r, p and the caller's own bound on memory.
func deriveScrypt(c op.Context, args op.Args) (sandbox.Value, error) {
	password, salt, err := derivationInputs(c, args)
	if err != nil {
		return nil, err
	}
	length, n, r, p := args.Int(2), args.Int(3), args.Int(4), args.Int(5)
	blocks := float64(r) * float64(p) // floats, since the products may overflow
	memory := 128 * (blocks + float64(r)*float64(n+2))
	if n < 2 || n&(n-1) != 0 || r < 1 || p < 1 || memory > args.Number(6) {
		return nil, op.Throw("RangeError", "ERR_CRYPTO_INVALID_SCRYPT_PARAMS", "Invalid scrypt params: N must be a power of two, and 128 * N * r must fit in maxmem")
	}
	if memory > float64(c.Limits().Memory-c.MemoryUsed()) {
		return nil, c.Limits().MemoryExceeded()
	}
	// Each block also hashes the salt, and is hashed for each part of the key.
	if blocks*float64(n+length/32+len(salt)/32) > maxScryptCost+maxScryptCost/16 {
		return nil, &policy.LimitError{Limit: "scrypt cost (N × r × p)", Value: strconv.Itoa(maxScryptCost)}
	}
	if length == 0 {
		return []byte{}, nil // on which the library panics
	}
	password, salt = slices.Clone(password), slices.Clone(salt)
	return c.Compute(func() (sandbox.Value, error) { return scrypt.Key(password, salt, n, r, p, length) })
}
