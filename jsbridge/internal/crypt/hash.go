package crypt

import (
	"crypto"
	"crypto/hmac"
	_ "crypto/md5" // each of these registers a crypto.Hash
	_ "crypto/sha1"
	_ "crypto/sha256"
	"crypto/sha3"
	_ "crypto/sha512" // as above
	"encoding"
	"errors"
	"hash"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	_ "golang.org/x/crypto/blake2b" // so do these
	_ "golang.org/x/crypto/blake2s"
	_ "golang.org/x/crypto/ripemd160" //nolint:staticcheck // old, but Node offers it

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

var hashes = sync.OnceValue(func() map[string]crypto.Hash {
	return map[string]crypto.Hash{
		"md5": crypto.MD5, "sha1": crypto.SHA1, "ripemd160": crypto.RIPEMD160, "rmd160": crypto.RIPEMD160,
		"sha224": crypto.SHA224, "sha256": crypto.SHA256, "sha384": crypto.SHA384, "sha512": crypto.SHA512,
		"sha512-224": crypto.SHA512_224, "sha512-256": crypto.SHA512_256,
		"sha3-224": crypto.SHA3_224, "sha3-256": crypto.SHA3_256, "sha3-384": crypto.SHA3_384, "sha3-512": crypto.SHA3_512,
		"blake2b512": crypto.BLAKE2b_512, "blake2s256": crypto.BLAKE2s_256,
	}
})

// hashAliases turns OpenSSL's other spellings, such as RSA-SHA256 and SHA-512/256, into ours.
var hashAliases = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("rsa-", "", "withrsaencryption", "", "ssl3-", "", "sha2-", "sha", "sha-", "sha", "shake-", "shake", "ripemd-", "ripemd", "/", "-")
})

func canonicalHash(name string) string { return hashAliases().Replace(strings.ToLower(name)) }

func findHash(name string) (crypto.Hash, error) {
	if found, ok := hashes()[canonicalHash(name)]; ok {
		return found, nil
	}
	return 0, op.Throw("TypeError", "ERR_CRYPTO_INVALID_DIGEST", "Invalid digest: "+name)
}

func hashNames(op.Context, op.Args) (sandbox.Value, error) {
	names := slices.AppendSeq([]string{"shake128", "shake256", "RSA-SHA1", "RSA-SHA224", "RSA-SHA256", "RSA-SHA384", "RSA-SHA512"}, maps.Keys(hashes()))
	slices.Sort(names)
	return op.JSON(names)
}

// newDigest returns a hash.Hash or a *sha3.SHAKE, and its usual size. It is nil for an unknown name.
func newDigest(name string) (io.Writer, int) {
	switch name = canonicalHash(name); name {
	case "shake128":
		return sha3.NewSHAKE128(), 16
	case "shake256":
		return sha3.NewSHAKE256(), 32
	}
	if found, ok := hashes()[name]; ok {
		return found.New(), found.Size()
	}
	return nil, 0
}

// hashSize takes a name, and returns 0 if it is unknown.
func hashSize(_ op.Context, args op.Args) (sandbox.Value, error) {
	_, size := newDigest(args.String(0))
	return size, nil
}

// feed writes data that the guest gave into a hash.
func feed(c op.Context, digest io.Writer, data []byte) error {
	if err := op.RefusePlaceholder(c, "hashed or signed data", data); err != nil {
		return err
	}
	return inSlices(c, len(data), func(from, to int) { _, _ = digest.Write(data[from:to]) }) // a hash never fails
}

func sum(c op.Context, digest hash.Hash, data []byte) ([]byte, error) {
	if err := feed(c, digest, data); err != nil {
		return nil, err
	}
	return digest.Sum(nil), nil
}

// resume takes a name, the state so far if any, and more data.
func resume(c op.Context, args op.Args) (io.Writer, error) {
	digest, _ := newDigest(args.String(0))
	if digest == nil {
		return nil, errors.New("Digest method not supported")
	}
	if restorer, ok := digest.(encoding.BinaryUnmarshaler); ok && args.Has(1) {
		if err := restorer.UnmarshalBinary(args.Bytes(1)); err != nil {
			return nil, err
		}
	}
	return digest, feed(c, digest, args.Data(2))
}

// absorb takes resume's arguments, and returns the new state.
func absorb(c op.Context, args op.Args) (sandbox.Value, error) {
	digest, err := resume(c, args)
	if err != nil {
		return nil, err
	}
	saver, ok := digest.(encoding.BinaryMarshaler)
	if !ok {
		return nil, errors.New("this hash takes its data in one piece")
	}
	return saver.MarshalBinary()
}

// digest takes resume's arguments, the size of a SHAKE's output, and an encoding.
func digest(c op.Context, args op.Args) (sandbox.Value, error) {
	finished, err := resume(c, args)
	if err != nil {
		return nil, err
	}
	shake, ok := finished.(*sha3.SHAKE)
	if !ok {
		return encoded(finished.(hash.Hash).Sum(nil), args.String(4)), nil
	}
	if err := checkSize(c, args.Int(3)); err != nil {
		return nil, err
	}
	output := make([]byte, args.Int(3))
	err = inSlices(c, len(output), func(from, to int) { _, _ = shake.Read(output[from:to]) })
	return encoded(output, args.String(4)), err
}

// newHMAC hashes a long key itself, as HMAC would, so that the work can be stopped.
func newHMAC(c op.Context, algorithm crypto.Hash, key []byte) (hash.Hash, error) {
	if digest := algorithm.New(); len(key) > digest.BlockSize() {
		if err := inSlices(c, len(key), func(from, to int) { digest.Write(key[from:to]) }); err != nil {
			return nil, err
		}
		key = digest.Sum(nil)
	}
	return hmac.New(algorithm.New, key), nil
}

// authenticate takes a hash's name, a key, data and an encoding.
func authenticate(c op.Context, args op.Args) (sandbox.Value, error) {
	algorithm, err := findHash(args.String(0))
	if err != nil {
		return nil, err
	}
	key := args.Data(1)
	data := args.Data(2)
	key, err = op.SigningKey(c, key)
	if err != nil {
		return nil, err
	}
	mac, err := newHMAC(c, algorithm, key)
	if err != nil {
		return nil, err
	}
	result, err := sum(c, mac, data)
	return encoded(result, args.String(3)), err
}
